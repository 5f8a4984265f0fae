type Line = readonly [mark: ' ' | '-' | '+', text: string]

const CONTEXT = 2
/** Past this many comparisons, the changed stretch is shown as replaced whole. */
const MAX_TABLE = 4_000_000

const marked = (mark: Line[0], lines: string[]) => lines.map((text): Line => [mark, text])

/** By longest common subsequence. */
function align(before: string[], after: string[]): Line[] {
  const width = after.length + 1
  if (before.length * width > MAX_TABLE) return [...marked('-', before), ...marked('+', after)]
  const table = new Uint32Array((before.length + 1) * width)
  const common = (i: number, j: number) => table[i * width + j] ?? 0
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      table[i * width + j] =
        before[i] === after[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1))
    }
  }
  const lines: Line[] = []
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    const isGone = j === after.length || (i < before.length && common(i + 1, j) >= common(i, j + 1))
    const mark = before[i] === after[j] ? ' ' : isGone ? '-' : '+'
    lines.push([mark, (mark === '+' ? after[j] : before[i]) as string])
    if (mark !== '+') i++
    if (mark !== '-') j++
  }
  return lines
}

/** A unified diff in one hunk, which suits a change to one block. Empty when the texts have the same lines. */
export function unifiedDiff(file: string, beforeText: string, afterText: string): string {
  const [before = [], after = []] = [beforeText, afterText].map((text) =>
    text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : [],
  )
  const shorter = Math.min(before.length, after.length)
  let head = 0
  while (head < shorter && before[head] === after[head]) head++
  if (head === before.length && head === after.length) return ''
  let tail = 0
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++
  const start = Math.max(0, head - CONTEXT)
  const [old = [], fresh = []] = [before, after].map((all) =>
    all.slice(start, all.length - Math.max(0, tail - CONTEXT)),
  )
  const range = ({ length }: string[]) => `${length > 0 ? start + 1 : start},${length}`
  const lines = align(old, fresh).map((line) => line.join(''))
  return [`--- ${file}`, `+++ ${file}`, `@@ -${range(old)} +${range(fresh)} @@`, ...lines].join('\n')
}
