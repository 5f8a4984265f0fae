import { resolvePath } from '../../../lib/command-guard/index.ts'
import { pathMatcher } from '../../../lib/match/paths.ts'
import type { SensitiveMatch } from '../../../lib/secrets/detect.ts'
import type { PolicyConfig } from '../config.ts'
import type { StringScan } from '../tools/scanner.ts'
import type { CallStep, Site } from '../tools/steps.ts'

/** With no file to read, these print only what they are given. */
const PASSES_ON =
  /^(?:cd|echo|head|tail|sort|uniq|grep|cut|tr|sed|awk|jq|nl|cat|wc|select-object|select-string)(?: [^$]*)?$/

/** `test/a.json:12:…`, as `grep` starts a line. */
const FILE_AT_LINE_START = /^([^\s:]{1,300}):/
const MAX_LINE = 4000

/** Tells whether a finding in a call's result comes from a file of `secrets.ignorePaths`, as far as the call shows. */
export function fromIgnoredFiles(
  { text, spans }: StringScan,
  steps: readonly CallStep[],
  { place, cwd }: Site,
  { secrets: { ignorePaths } }: PolicyConfig,
): (finding: SensitiveMatch) => boolean {
  if (ignorePaths.length === 0) return () => false
  const isIgnored = pathMatcher(ignorePaths, place)
  const sources = steps.filter((step) => step.effects.length > 0 || !PASSES_ON.test(step.text ?? ''))
  const usesOnlyIgnored = ({ effects }: CallStep) => effects.length > 0 && effects.every(({ path }) => isIgnored(path))
  if (sources.length > 0 && sources.every(usesOnlyIgnored)) return () => true

  // Findings come in order, as the spans do.
  let span = 0
  return ({ start }) => {
    while ((spans[span + 1]?.start ?? Infinity) <= start) span++
    const hit = spans[span]?.slot.parent?.value.path
    const before = text.slice(Math.max(0, start - MAX_LINE), start)
    const file =
      typeof hit === 'string' ? hit : FILE_AT_LINE_START.exec(before.slice(before.lastIndexOf('\n') + 1))?.[1]
    return file !== undefined && isIgnored(resolvePath(file, place, cwd))
  }
}
