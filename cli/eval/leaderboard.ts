import { formatCount, formatPercent, formatUsd } from '../../lib/text.ts'
import { renderTable } from '../terminal/table.ts'
import type { Terminal } from '../terminal/terminal.ts'
import type { Score } from './score.ts'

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

export const renderLeaderboard = (ranked: readonly Score[], terminal: Terminal): string =>
  renderTable(
    HEADER,
    ranked.map((score, index) => [
      String(index + 1),
      score.name,
      cell(score.quality, formatPercent),
      score.qualityBasis ?? '-',
      cell(score.verifiedRate, formatPercent),
      cell(score.costPerSuccessUsd, formatUsd),
      cell(score.tokensPerSuccess, formatCount),
      cell(score.costUsd, formatUsd),
      formatCount(score.trials),
      score.source,
    ]),
    terminal,
  )
