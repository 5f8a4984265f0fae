import { printable } from '../../lib/text.ts'
import type { Style, Terminal } from './terminal.ts'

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
export function jsonOf({ id, status, detail, fix, profile, ms, repair }: Finding): object {
  return { id, status, detail, fix, profile, ms, repair: repair?.summary }
}

const STYLES: Record<Status, Style> = { pass: 'green', warn: 'yellow', fail: 'red', skip: 'dim' }

const indented = (text: string) => printable(text.trimEnd()).replaceAll('\n', '\n      ')

export function renderFindings(findings: readonly Finding[], { paint }: Terminal): string {
  const titleOf = ({ id, profile }: Finding) => printable(profile ? `${profile}: ${id}` : id)
  const width = Math.max(...findings.map((finding) => titleOf(finding).length))
  return findings
    .map((finding) => {
      const { status, detail, fix } = finding
      const line = [paint(STYLES[status], status.toUpperCase()), titleOf(finding).padEnd(width), indented(detail)]
      return line.join('  ') + (fix ? `\n      ${paint('bold', 'Fix:')} ${indented(fix)}` : '')
    })
    .join('\n')
}
