import { suggest } from '../../lib/text.ts'
import type { Invocation, Outcome } from '../command.ts'
import { runGate } from '../eval/gate.ts'
import { runReport } from '../eval/leaderboard.ts'
import { Failure } from '../os/failure.ts'

export async function run(invocation: Invocation<'eval'>): Promise<Outcome> {
  const [action = '', ...rest] = invocation.operands
  if (action === 'report') return runReport(rest, invocation)
  if (action === 'gate') return runGate(rest, invocation)
  const problem = action ? `Unknown action "${action}".` : 'Say what to do.'
  throw new Failure('usage', problem, suggest(action, ['report', 'gate']))
}
