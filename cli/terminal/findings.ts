import { printable } from '../../lib/printable.ts'
import type { Style, Terminal } from './terminal.ts'

export type Status = 'pass' | 'warn' | 'fail' | 'skip'

/** One line of evidence from `setup`, `doctor`, `verify` or `compose`. */
export interface Check {
  /** Stable across releases. */
  id: string
  status: Status
  /** What was seen; for a skip, the reason. */
  detail: string
  fix?: string
  profile?: string
}

export const hasFailure = (checks: readonly Check[]): boolean => checks.some(({ status }) => status === 'fail')

const STYLES: Record<Status, Style> = { pass: 'green', warn: 'yellow', fail: 'red', skip: 'dim' }

const indented = (text: string) => printable(text.trimEnd()).replaceAll('\n', '\n      ')

export function renderChecks(checks: readonly Check[], { paint }: Terminal): string {
  const titleOf = ({ id, profile }: Check) => printable(profile ? `${profile}: ${id}` : id)
  const width = Math.max(...checks.map((check) => titleOf(check).length))
  return checks
    .map((check) => {
      const line = `${paint(STYLES[check.status], check.status.toUpperCase())}  ${titleOf(check).padEnd(width)}  ${indented(check.detail)}`
      return check.fix ? `${line}\n      ${paint('bold', 'Fix:')} ${indented(check.fix)}` : line
    })
    .join('\n')
}
