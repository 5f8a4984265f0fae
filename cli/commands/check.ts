import { isOnWindows } from '../../lib/command-guard/index.ts'
import { shellCall } from '../../lib/dsh/tool-catalog.ts'
import { commandOf, placeFor, readCases } from '../check/cases.ts'
import { policiesFor } from '../check/policy.ts'
import { resultsUnder, showMany, showOne } from '../check/results.ts'
import type { Invocation, Outcome } from '../command.ts'
import { Failure } from '../os/failure.ts'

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
  const shell = flags.shell ?? (isOnWindows(place.workspace) ? 'pwsh' : 'bash')
  const judge = resultsUnder(policiesFor(invocation, place), place)
  return flags.jsonl === undefined
    ? showOne(await judge(shellCall(shell, commandOf(operands, shell))), terminal)
    : showMany(readCases(flags.jsonl, shell), judge, terminal)
}
