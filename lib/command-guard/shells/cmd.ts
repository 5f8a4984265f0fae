import type { AnalysisState } from '../analysis-state.ts'
import { Call } from '../call.ts'
import { child } from '../paths/resolve.ts'
import { judgeCall } from '../programs/index.ts'
import type { Output, Scope, Values } from '../scope.ts'
import { unknown } from '../words.ts'

/** An operator, a bracket, a redirection, or a word with its quotes and `^` escapes. */
const TOKEN = /&&?|\|\|?|[()]|\d?>&\d|\d?>>?|<|(?:\^.|"[^"]*"?|[^\s&|()<>"^])+/g
const SEPARATOR = /^(?:&&?|\|\|?|[()]|else)$/i

const unquoted = (token: string): string => token.replace(/"([^"]*)"?|\^(.)/g, '$1$2')

/** Follows a cmd.exe command line or batch file, taking every branch. */
export function runCmd(state: AnalysisState, source: string, scope: Scope): Output {
  let output: Output
  for (const line of source.replaceAll('^\n', '').split('\n')) {
    if (/^[\s@]*(?:rem\b|:)/i.test(line)) continue
    // A whole line is expanded before any of it runs, so `set D=x & rd %D%` does not see `x`.
    const tokens = expand(state, line, /%([a-z_][\w()]*)(?::[^%]*)?%(?!%)/gi, scope).match(TOKEN) ?? []
    for (let at = 0, piped = false; at < tokens.length; ) {
      const start = commandStart(tokens, at, scope)
      let end = start
      while (end < tokens.length && !SEPARATOR.test(tokens[end] ?? '')) end++
      if (end > start) output = command(state, tokens.slice(start, end), scope, piped ? output : undefined)
      piped = tokens[end] === '|'
      at = end + 1
    }
  }
  return output
}

function expand(state: AnalysisState, text: string, pattern: RegExp, scope: Scope): string {
  return text.replace(pattern, (whole, name: string) => {
    const key = name.toUpperCase()
    const [value = unknown(whole)] = state.spend(key === 'CD' ? [scope.cwd] : (scope.get(key) ?? []))
    return scope.place.windows ? value.replace(/^[A-Z]:\/.*/, (path) => path.replaceAll('/', '\\')) : value
  })
}

/** Steps over `if …` and `for … do`, and gives a loop's variable its values. */
function commandStart(tokens: readonly string[], from: number, scope: Scope): number {
  let at = from
  const is = (pattern: RegExp): boolean => pattern.test(tokens[at] ?? '')
  for (;;) {
    if (is(/^@?if$/i)) {
      do at++
      while (is(/^(?:\/i|not)$/i))
      // The condition is `exist x`, `a==b` or `a equ b`.
      if (is(/^(?:exist|defined|errorlevel)$/i)) at += 2
      else at += is(/.==./) ? 1 : 3
    } else if (is(/^@?for$/i)) {
      const start = at
      while (at < tokens.length && !is(/^do$/i)) at++
      bindLoop(tokens.slice(start + 1, at++).map(unquoted), scope)
    } else if (is(/^@?call$/i)) at++
    else return at
  }
}

function bindLoop(header: readonly string[], scope: Scope): void {
  const at = header.findIndex((word) => /^%%?\w$/.test(word))
  const name = `%${header[at]?.at(-1)}`
  const switches = header.slice(0, at).map((word) => word.toLowerCase())
  const root = switches.includes('/r') ? header.slice(0, at).find((word) => !word.startsWith('/')) : undefined
  const items = header.slice(at + 3, -1).flatMap((item) => item.split(','))
  const values = items.filter(Boolean).map((item) => (root ? child(root, item) : item))
  scope.set(name, switches.includes('/f') ? [unknown(name)] : values)
}

function command(state: AnalysisState, tokens: readonly string[], scope: Scope, stdin: Output): Output {
  const values = (token = ''): Values => {
    const word = expand(state, unquoted(token), /!(\w+)!/g, scope)
    const [reference, letter] = /%%?(?:~[a-z]*)?(\w)(?!\w)/.exec(word) ?? []
    if (!reference) return [word]
    const items = scope.get(`%${letter}`) ?? [unknown(reference)]
    return state.spend(items.map((item) => word.replace(reference, () => item)))
  }
  const words: string[] = []
  const redirects: [operator: string, targets: Values][] = []
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] ?? ''
    if (/^(?:\d?>>?|<)$/.test(token)) redirects.push([token, values(tokens[++at])])
    else if (!/^\d?>&/.test(token)) for (const value of values(token)) words.push(value)
  }
  // Switches need no space before them, as in `rd/s/q`, and `cd..` needs none either.
  const [name = '', ...args] = words
  const [, builtin, attached] = /^@?(rd|rmdir|del|erase|cd)([/\\.].*)$/i.exec(name) ?? []
  const start = builtin && attached ? [builtin, attached] : [name.replace(/^@/, '')]
  const call = Call.add(state, 'cmd', [...start, ...args], scope, stdin)
  const output = name === '' ? undefined : judgeCall(call)
  for (const [operator, targets] of redirects) {
    const files = targets.filter((target) => !/^(?:nul|con)$/i.test(target))
    if (operator === '<') call.touch('read', files)
    else call.touch(operator.endsWith('>>') ? 'append' : 'write', files)
  }
  return output
}
