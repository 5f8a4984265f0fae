import { type Shell, shellCall } from '../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../lib/dsh/tool-pipeline.ts'
import { commandLine } from '../../lib/operator/command-line.ts'
import { printable } from '../../lib/text.ts'
import { type Case, meets, readCases } from '../check/cases.ts'
import { isWindowsPath, placeFor } from '../check/place.ts'
import { policiesFor } from '../check/policy.ts'
import { type CallDecision, resultsUnder } from '../check/results.ts'
import type { Invocation, Outcome } from '../command.ts'
import { Failure } from '../os/failure.ts'
import type { Terminal } from '../terminal/terminal.ts'

const COLOURS = { allow: 'green', ask: 'yellow', deny: 'red' } as const

/** Several words have been through the user's shell, which took the quotes off those with a space. */
function commandOf(words: string[], shell: Shell): string {
  if (words.length === 1) return words.join('')
  const requote = (word: string) => commandLine([word], shell === 'bash' ? 'posix' : 'powershell').replace(/^& /, '')
  return words.map((word) => (/\s/.test(word) ? requote(word) : word)).join(' ')
}

function showOne(result: CallDecision, { paint }: Terminal): Outcome {
  const { decision, rule, reason, findings, monitored } = result
  const lines = [
    paint(COLOURS[decision], decision) + (rule ? printable(`  ${rule}`) : ''),
    printable(reason),
    findings.length > 0 && `Findings: ${findings.join(', ')}`,
    monitored && `Recorded, not stopped: ${monitored.join(', ')}`,
  ]
  return { exitCode: decision === 'allow' ? 0 : 1, text: lines.filter(Boolean).join('\n'), json: result }
}

function showMany(cases: Case[], judge: (call: ToolCall) => CallDecision, { progress }: Terminal): Outcome {
  const results = cases.map(({ line, call, expect }) => {
    const result = judge(call)
    if (expect === undefined) return result
    const ok = meets(result, expect)
    const got = Array.isArray(expect) ? result.findings : result.decision
    if (!ok) progress(`Line ${line}: expected ${JSON.stringify(expect)}, got ${JSON.stringify(got)}. ${result.reason}`)
    return { ...result, expect, ok }
  })
  const tests = results.filter((result) => 'ok' in result)
  const failed = tests.length > 0 ? tests.some(({ ok }) => !ok) : results.some(({ decision }) => decision !== 'allow')
  const text = printable(results.map((result) => JSON.stringify(result)).join('\n'))
  return { exitCode: failed ? 1 : 0, text, json: { results } }
}

export async function run(invocation: Invocation<'check'>): Promise<Outcome> {
  const { flags, operands, terminal } = invocation
  const hasCommand = operands.length > 0
  if (hasCommand === (flags.jsonl !== undefined))
    throw new Failure(
      'usage',
      'Give either one command or one file of calls.',
      'Put the command after "--", or pass --jsonl FILE.',
    )
  const place = placeFor(invocation)
  const shell = flags.shell ?? (isWindowsPath(place.workspace) ? 'pwsh' : 'bash')
  const judge = resultsUnder(policiesFor(invocation), place)
  return flags.jsonl === undefined
    ? showOne(judge(shellCall(shell, commandOf(operands, shell))), terminal)
    : showMany(readCases(flags.jsonl, shell), judge, terminal)
}
