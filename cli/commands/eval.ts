import { supremeDir } from '../../lib/store/locations.ts'
import { suggest } from '../../lib/text.ts'
import type { Invocation, Outcome } from '../command.ts'
import { CRITERIA, type GateFlag, gate } from '../eval/gate.ts'
import { renderLeaderboard } from '../eval/leaderboard.ts'
import { rank, scoreOf } from '../eval/score.ts'
import { scoreHome, scoreSource } from '../eval/sources.ts'
import { Failure } from '../os/failure.ts'
import { type Finding, hasFailure, renderFindings } from '../terminal/findings.ts'

function report(sources: string[], { home, terminal }: Invocation<'eval'>): Outcome {
  const state = supremeDir(home)
  const scored = sources.length > 0 ? sources.map((source) => scoreSource(source, state, false)) : [scoreHome(state)]
  const leaderboard = rank(scored.flatMap(({ scores }) => scores))
  const damagedLines = scored.reduce((sum, { damaged }) => sum + damaged, 0)
  const lines = [
    leaderboard.length > 0
      ? renderLeaderboard(leaderboard, terminal)
      : 'No runs found. The supreme and lab compositions record them.',
    ...(damagedLines > 0 ? [`Damaged lines skipped: ${damagedLines}.`] : []),
  ]
  return { exitCode: 0, text: lines.join('\n'), json: { leaderboard, damagedLines } }
}

function limitsIn(flags: Invocation<'eval'>['flags']): Partial<Record<GateFlag, number>> {
  const given = (Object.keys(CRITERIA) as GateFlag[]).filter((flag) => flags[flag] !== undefined)
  const bad = given.find(
    (flag) => !/^\d*\.?\d+$/.test(flags[flag] ?? '') || (flag.endsWith('-rate') && Number(flags[flag]) > 1),
  )
  if (bad)
    throw new Failure('usage', `--${bad} cannot be "${flags[bad]}".`, 'Give a plain number; a rate runs from 0 to 1.')
  return Object.fromEntries(given.map((flag) => [flag, Number(flags[flag])]))
}

function side(source: string, home: string) {
  const { scores, damaged } = scoreSource(source, supremeDir(home), true)
  const empty = { name: source, source, trials: 0, successRate: null, costUsd: null, tokens: null, latencyMs: null }
  const unread: Finding = {
    id: 'records',
    status: 'fail',
    detail: `${source} has lines that cannot be read: ${damaged}`,
    fix: 'Repair or remove those lines.',
  }
  return { score: scores[0] ?? scoreOf(empty), checks: damaged > 0 ? [unread] : [] }
}

function runGate(extra: string[], { flags, home, terminal }: Invocation<'eval'>): Outcome {
  if (!flags.base || !flags.candidate || extra.length > 0) {
    throw new Failure(
      'usage',
      '"eval gate" takes --base and --candidate.',
      'For example: eval gate --base main/run.json --candidate run.json',
    )
  }
  const limits = limitsIn(flags)
  const [base, candidate] = [side(flags.base, home), side(flags.candidate, home)]
  const checks = [...base.checks, ...candidate.checks, ...gate(base.score, candidate.score, limits)]
  const failed = hasFailure(checks)
  return {
    exitCode: failed ? 1 : 0,
    findings: checks,
    text: (shown) => `${renderFindings(shown, terminal)}\n\nGATE ${failed ? 'FAILED' : 'PASSED'}`,
    json: { base: base.score, candidate: candidate.score },
  }
}

export async function run(invocation: Invocation<'eval'>): Promise<Outcome> {
  const [action = '', ...rest] = invocation.operands
  if (action === 'report') return report(rest, invocation)
  if (action === 'gate') return runGate(rest, invocation)
  throw new Failure(
    'usage',
    action ? `Unknown action "${action}".` : 'Say what to do.',
    suggest(action, ['report', 'gate']),
  )
}
