import { join } from 'node:path'
import { recordFiles } from '../../../lib/store/jsonl.ts'
import { stateDir } from '../../../lib/store/locations.ts'
import { type RunRecord, readRuns, runsFolder } from '../../../lib/store/runs.ts'
import type { BenchmarkConfig } from '../../../plugins/benchmark/public.ts'
import type { Gate } from './gate.ts'

function runsOf(sessionId: string): RunRecord[] {
  const folder = runsFolder(stateDir())
  const runs: RunRecord[] = []
  for (const file of recordFiles(folder)) readRuns(join(folder, file), (run) => runs.push(run))
  return runs.filter((run) => run.sessionId === sessionId)
}

export const benchmarkGates: Gate<BenchmarkConfig>[] = [
  {
    id: 'run-record',
    proves: 'A turn is recorded with its usage, and a score with no verifier PASS is flagged',
    guarantee: 'memory',
    row: 'supreme-benchmark',
    control: 'none',
    async scenario(context) {
      const { agent } = await context.turn([{ usage: { inputTokens: 1, cacheReadTokens: 7, outputTokens: 1 } }])
      const [run] = runsOf(agent.id)
      if (!run) return { fired: true, seen: 'the turn left no run record' }
      return {
        fired: run.usageCached !== 7 || run.evidenceBacked,
        seen: `a run was recorded with ${run.usageCached} of 7 cached tokens and evidenceBacked ${run.evidenceBacked}`,
      }
    },
    sabotage: { unhooks: ['session/event'] },
  },
]
