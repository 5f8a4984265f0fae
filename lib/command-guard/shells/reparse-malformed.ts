import type { AnalysisState, ShellKind } from '../analysis-state.ts'
import { Call } from '../call.ts'
import { expandTilde } from '../paths/resolve.ts'
import { judgeCall } from '../programs/index.ts'
import type { Scope } from '../scope.ts'
import { unknown } from '../words.ts'

/**
 * A shell may run part of a malformed command, and may read it differently than we do.
 * So every stretch between separators is judged as a command too, whatever quotes it seemed to be in.
 */
export function reparseMalformed(state: AnalysisState, shell: ShellKind, source: string, scope: Scope): void {
  state.unclear = true
  const own = scope.fork()
  const expand = (word: string): string =>
    expandTilde(word, own.place.home).replace(
      /\$\{?(?:env:)?(\w+)\}?/gi,
      (text, name: string) => (own.get(name) ?? own.get(name.toUpperCase()))?.[0] ?? unknown(text),
    )
  for (const stretch of source.replace(/["'`]/g, '').split(/[\n;|&()]|(?<!\S)[{}](?!\S)/)) {
    const [command = '', ...redirects] = stretch.split(/(?<![->=])>(?!>)/)
    const words = command.split(/\s+/).filter(Boolean).map(expand)
    const start = words.findIndex((word) => !/^(?:if|then|elif|else|while|until|do|!|\w+=.*)$/.test(word))
    if (start < 0 && redirects.length === 0) continue
    const call = Call.add(state, shell, start < 0 ? [] : words.slice(start), own)
    judgeCall(call)
    const targets = redirects.map((target) => target.trim().split(/\s/, 1)[0] ?? '')
    call.touch('write', targets.map(expand))
  }
}
