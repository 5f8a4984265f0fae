import { supremeDir } from '../../lib/store/locations.ts'
import { formatCount, formatPercent, formatUsd } from '../../lib/text.ts'
import type { Invocation, Outcome } from '../command.ts'
import { renderTable } from '../terminal/table.ts'
import type { Terminal } from '../terminal/terminal.ts'
import { rank, type Score } from './score.ts'
import { scoreHome, scoreSource } from './sources.ts'

const HEADER = [
  '#',
  'Model',
  'Quality',
  'Measured by',
  'Verified',
  'Cost/success',
  'Tokens/success',
  'Cost',
  'Trials',
  'Source',
]

const cell = (value: number | null, format: (value: number) => string) => (value === null ? '-' : format(value))

function basisOf({ qualityBasis, checkedTrials, trials, successRate }: Score): string {
  if (!qualityBasis) return successRate === null ? '-' : `not checked, ${formatPercent(successRate)} completed`
  return checkedTrials < trials ? `${qualityBasis}, ${checkedTrials} of ${trials} trials` : qualityBasis
}

const renderLeaderboard = (ranked: readonly Score[], terminal: Terminal): string =>
  renderTable(
    HEADER,
    ranked.map((score, index) => [
      String(index + 1),
      score.name,
      cell(score.quality, formatPercent),
      basisOf(score),
      cell(score.verifiedRate, formatPercent),
      cell(score.costPerSuccessUsd, formatUsd),
      cell(score.tokensPerSuccess, formatCount),
      cell(score.costUsd, formatUsd),
      formatCount(score.trials),
      score.source,
    ]),
    terminal,
  )

export function runReport(sources: string[], { home, terminal }: Invocation<'eval'>): Outcome {
  const state = supremeDir(home)
  const scored = sources.length > 0 ? sources.map((source) => scoreSource(source, state, false)) : [scoreHome(state)]
  const leaderboard = rank(scored.flatMap(({ scores }) => scores))
  const damagedLines = scored.reduce((sum, { damaged }) => sum + damaged, 0)
  const noRuns = 'No runs found. The supreme and lab compositions record them.'
  const lines = [leaderboard.length > 0 ? renderLeaderboard(leaderboard, terminal) : noRuns]
  if (damagedLines > 0) lines.push(`Damaged lines skipped: ${damagedLines}.`)
  return { exitCode: 0, text: lines.join('\n'), json: { leaderboard, damagedLines } }
}
