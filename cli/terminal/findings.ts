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
}

/** A finding before it is given the id of its check. */
export type Answer = Omit<Finding, 'id'>

export const pass = (detail: string): Answer => ({ status: 'pass', detail })
export const skip = (detail: string): Answer => ({ status: 'skip', detail })
export const warn = (detail: string, fix?: string, repair?: Repair): Answer => ({ status: 'warn', detail, fix, repair })
export const fail = (detail: string, fix?: string, repair?: Repair): Answer => ({ status: 'fail', detail, fix, repair })

/** A failure that would stop dsh from booting. */
export const blocker = (detail: string, fix: string, repair?: Repair): Answer => ({
  ...fail(detail, fix, repair),
  blocksBoot: true,
})

export const orPass = (faults: Answer[], detail: string): Answer[] => (faults.length > 0 ? faults : [pass(detail)])

export const hasFailure = (answers: readonly Answer[]): boolean => answers.some(({ status }) => status === 'fail')

export const isFault = ({ status }: Answer): boolean => status === 'fail' || status === 'warn'

export function summarize(answers: readonly Answer[]): Record<Status, number> {
  const summary = { pass: 0, warn: 0, fail: 0, skip: 0 }
  for (const { status } of answers) summary[status]++
  return summary
}

/** The fields that `--json` documents. */
export function jsonOf({ id, status, detail, fix, profile, ms, mechanismOnly, repair }: Finding): object {
  return { id, status, detail, fix, profile, ms, mechanismOnly, repair: repair?.summary }
}

const STYLES: Record<Status, Style> = { pass: 'green', warn: 'yellow', fail: 'red', skip: 'dim' }
/** A status and the gap after it. */
const STATUS_COLUMNS = 6

interface Entry {
  status: Status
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

function renderEntry({ status, title, detail, fix }: Entry, { paint, width }: Terminal, margin = 0): string {
  const indent = margin + STATUS_COLUMNS
  const after = (lead: string, text: string) =>
    wrap(printable(text.trimEnd()), width, { used: indent + columnsOf(lead), indent })
  const head = `${' '.repeat(margin)}${paint(STYLES[status], status.toUpperCase())}  ${title}  ${after(`${title}  `, detail)}`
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
}

const WORST_FIRST: readonly Status[] = ['fail', 'warn', 'pass']

/** A line an area, and under it in full whatever is not fine or, with `--verbose`, everything. Empty areas are left out. */
export function renderAreas(areas: readonly Area[], terminal: Terminal): string {
  const shown = areas.filter(({ findings }) => findings.length > 0)
  const lines = shown.map(({ title, summary, findings }): Entry => {
    const status = WORST_FIRST.find((each) => findings.some((finding) => finding.status === each)) ?? 'skip'
    return { status, title: printable(title), detail: summary }
  })
  return padded(lines)
    .flatMap((line, index) => {
      const listed = shown[index]?.findings.filter((finding) => terminal.verbose || isFault(finding)) ?? []
      return [renderEntry(line, terminal), ...entriesOf(listed).map((entry) => renderEntry(entry, terminal, 2))]
    })
    .join('\n')
}
