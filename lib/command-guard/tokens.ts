// A command that prints a token, such as `gh auth token`, is stopped. The stop is lifted when the token is captured.
import type { AnalysisState } from './analysis-state.ts'
import type { Call } from './call.ts'
import type { Output, Values } from './scope.ts'
import { holdsToken, tokenOf, tokenSourcesIn } from './words.ts'

/** Stops a call until something captures its output, and returns that output. */
export function printsToken(call: Call, target: string, source = call.program): Values {
  const index = call.stops.length
  call.stop('read-credentials', target)
  call.state.printedTokens.push({ source, lift: () => call.stops.splice(index, 1) })
  return [tokenOf(source)]
}

/** Judges commands whose output goes into a word or a variable, and so is not shown. */
export function captured(state: AnalysisState, run: () => Output): Output {
  const before = state.printedTokens.length
  const output = run()
  const printed = state.printedTokens.splice(before)
  for (const { lift } of printed) lift()
  // A filter may have lost track of the token.
  return printed[0] && !holdsToken(output) ? [tokenOf(printed[0].source)] : output
}

const READS_TOKEN = /^--(?:password-stdin|with-token)$/

/** Follows a token through a call: `docker login --password-stdin` captures it, and `echo` prints it again. */
export function followToken(call: Call, output: Output): void {
  if (holdsToken(call.stdin)) {
    if (!call.wrapper && call.args.some((word) => READS_TOKEN.test(word))) call.state.printedTokens.pop()?.lift()
    return
  }
  if (call.wrapper || call.stops.length > 0) return
  const [source] = output?.flatMap(tokenSourcesIn) ?? []
  if (source) printsToken(call, tokenOf(source), source)
}
