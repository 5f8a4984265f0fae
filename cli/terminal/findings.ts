import { printable } from '../../lib/text.ts'
import { getOrSet } from '../../lib/values.ts'
import type { Style, Terminal } from './terminal.ts'
import { columnsOf, wrap } from './wrap.ts'

export type Status = 'pass' | 'warn' | 'fail' | 'skip'

/** One safe change to a file. `summary` is its line in the plan, and no two repairs share one. */
export type Repair = { summary: string } & (
  | { file: string; rewrite(bytes: Buffer): Promise<string> }
  | { file: string; mode: number }
  | { moveAside: string[] }
  | { moves: [from: string, to: string][] }
)

/** One line of a command's report. */
export interface Finding {
  /** Stable across releases. */
  id: string
  status: Status
  /** What was seen; for a skip, the reason. */
  detail: string
  fix?: string
  profile?: string
  /** How long it took to find out. */
  ms?: number
  /** A pass that shows the mechanism at work, and not the user's own setting. */
  mechanismOnly?: boolean
  /** Left out where no change is safe without a person's judgement. */
  repair?: Repair
  /** A boot would only run into the same fault, so none is tried. */
  blocksBoot?: boolean
  /** The next real turn fails over it. Commands may grade a finding differently, but agree on this. */
  stopsTurn?: true
}

/** A finding before it is given the id of its check. */
export type Answer = Omit<Finding, 'id'>

export const pass = (detail: string): Answer => ({ status: 'pass', detail })
export const skip = (detail: string): Answer => ({ status: 'skip', detail })
export const warn = (detail: string, fix?: string, repair?: Repair): Answer => ({ status: 'warn', detail, fix, repair })
export const fail = (detail: string, fix?: string, repair?: Repair): Answer => ({ status: 'fail', detail, fix, repair })

export const stopping = (answer: Answer): Answer => ({ ...answer, stopsTurn: true })

/** A failure that would stop dsh from booting. */
export const blocker = (detail: string, fix: string, repair?: Repair): Answer => ({
  ...stopping(fail(detail, fix, repair)),
  blocksBoot: true,
})

const MAX_LISTED = 5

/** The first few items, a line each. */
export function listed(items: readonly string[]): string {
  const more = items.length > MAX_LISTED ? [`and ${items.length - MAX_LISTED} more`] : []
  return [...items.slice(0, MAX_LISTED), ...more].join('\n')
}

export const orPass = (faults: Answer[], detail: string): Answer[] => (faults.length > 0 ? faults : [pass(detail)])

export const hasFailure = (answers: readonly Answer[]): boolean => answers.some(({ status }) => status === 'fail')

export const isFault = ({ status }: Answer): boolean => status === 'fail' || status === 'warn'

export function summarize(answers: readonly Answer[]): Record<Status, number> {
  const summary = { pass: 0, warn: 0, fail: 0, skip: 0 }
  for (const { status } of answers) summary[status]++
  return summary
}

/** The fields that `--json` documents. */
export function jsonOf({ id, status, detail, fix, profile, ms, mechanismOnly, stopsTurn, repair }: Finding): object {
  return { id, status, detail, fix, profile, ms, mechanismOnly, stopsTurn, repair: repair?.summary }
}

/** `info` is for a line that only tells something, and has no label. */
type Label = Status | 'info'

const STYLES: Record<Label, Style> = { pass: 'green', warn: 'yellow', fail: 'red', skip: 'dim', info: 'dim' }
/** A status and the gap after it. */
const STATUS_COLUMNS = 6

interface Entry {
  status: Label
  title: string
  detail: string
  fix?: string
}

/** A finding that several profiles share is one entry, which names them all. */
function entriesOf(findings: readonly Finding[]): Entry[] {
  const alike = new Map<string, Finding[]>()
  for (const finding of findings) {
    const { id, status, detail, fix } = finding
    getOrSet(alike, JSON.stringify([id, status, detail, fix]), () => []).push(finding)
  }
  return [...alike.values()].map((group) => {
    const { id, status, detail, fix } = group[0] as Finding
    const profiles = [...new Set(group.flatMap(({ profile }) => profile ?? []))].join(', ')
    return { status, detail, fix, title: printable(profiles ? `${profiles}: ${id}` : id) }
  })
}

function renderEntry(
  { status, title, detail, fix }: Entry,
  { paint, width }: Terminal,
  margin = 0,
  hanging = 0,
): string {
  const indent = margin + STATUS_COLUMNS
  const label = status === 'info' ? '    ' : paint(STYLES[status], status.toUpperCase())
  const after = (lead: string, text: string) =>
    wrap(printable(text.trimEnd()), width, { used: indent + columnsOf(lead), indent: indent + hanging })
  const head = `${' '.repeat(margin)}${label}  ${title}  ${after(`${title}  `, detail)}`
  const rows = fix ? `${head}\n${' '.repeat(indent)}${paint('bold', 'Fix:')} ${after('Fix: ', fix)}` : head
  return rows.replace(/(?<! ) +$/gm, '')
}

const padded = (entries: Entry[]): Entry[] => {
  const width = Math.max(...entries.map(({ title }) => title.length))
  return entries.map((entry) => ({ ...entry, title: entry.title.padEnd(width) }))
}

/** Every finding in full. */
export const renderFindings = (findings: readonly Finding[], terminal: Terminal): string =>
  padded(entriesOf(findings))
    .map((entry) => renderEntry(entry, terminal))
    .join('\n')

/** Findings that share one line of a report. */
export interface Area {
  title: string
  /** What the line says after its title. It must be true of these findings, whatever their status. */
  summary: string
  findings: readonly Finding[]
  /** Its label while no finding is a fault. An area with one is shown even if it has no findings. */
  status?: Label
}

/** An area whose summary holds only while nothing in it is at fault. */
export const areaOf = (title: string, summary: string, findings: readonly Finding[]): Area => ({
  title,
  summary: findings.some(isFault) ? '' : summary,
  findings,
})

/** What these findings say, each thing once. */
export function detailsOf(findings: readonly Finding[], status?: Status): string {
  const chosen = findings.filter((finding) => finding.status === (status ?? finding.status))
  return [...new Set(chosen.map(({ detail }) => detail))].join('\n')
}

const worstOf = (findings: readonly Finding[], ...order: Status[]) =>
  order.find((status) => findings.some((finding) => finding.status === status))

/** With titles wider than this, a summary's later rows would have too little room beside them. */
const MAX_HANGING = 16

/** A line an area, and under it in full whatever is not fine or, with `--verbose`, everything. Empty areas are left out. */
export function renderAreas(areas: readonly Area[], terminal: Terminal): string {
  const shown = areas.filter(({ findings, status }) => findings.length > 0 || status)
  const lines = shown.map(({ title, summary, findings, status }) => ({
    status: worstOf(findings, 'fail', 'warn') ?? status ?? worstOf(findings, 'pass') ?? 'skip',
    title: printable(title),
    detail: summary,
  }))
  return padded(lines)
    .flatMap((line, index) => {
      const hanging = line.title.length + 2
      const inFull = shown[index]?.findings.filter((finding) => terminal.verbose || isFault(finding)) ?? []
      const head = renderEntry(line, terminal, 0, hanging > MAX_HANGING ? 0 : hanging)
      return [head, ...entriesOf(inFull).map((entry) => renderEntry(entry, terminal, 2))]
    })
    .join('\n')
}
