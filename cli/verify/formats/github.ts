import { appendFileSync } from 'node:fs'
import { isAbsolute, relative } from 'node:path'
import { printable } from '../../../lib/text.ts'
import { messageOf } from '../../../lib/values.ts'
import { fileLineText } from '../../profile/problem.ts'
import { isFault } from '../../terminal/findings.ts'
import type { Terminal } from '../../terminal/terminal.ts'
import type { VerifyReport } from '../report.ts'

const encoded = (text: unknown, special: RegExp) => printable(String(text)).replace(special, encodeURIComponent)

function annotation(isError: boolean, properties: Record<string, unknown>, message: string): string {
  const named = Object.entries(properties).flatMap(([key, value]) =>
    value ? `${key}=${encoded(value, /[%\n:,]/g)}` : [],
  )
  return `::${isError ? 'error' : 'warning'} ${named.join(',')}::${encoded(message, /[%\n]/g)}\n`
}

/** GitHub links a file only by its path in the repository. */
function inRepository(file: string): string | undefined {
  const path = relative(process.env.GITHUB_WORKSPACE || process.cwd(), file).replaceAll('\\', '/')
  return isAbsolute(file) && !isAbsolute(path) && !path.startsWith('../') ? path : undefined
}

/** One for each finding, on its line, and one for each other gate that failed or warned. */
export function annotations({ checks, findings, strict }: VerifyReport): string {
  const located = findings.map(({ gate, severity, file, line, message, fix }) => {
    const path = inRepository(file)
    const where = path ? '' : `${fileLineText({ file, line })}: `
    return annotation(
      strict || severity === 'fail',
      { file: path, line: path && line, title: gate },
      `${where}${message}\n${fix}`,
    )
  })
  const others = checks
    .filter((check) => isFault(check) && !findings.some(({ gate }) => gate === check.id))
    .map(({ id, status, profile, detail, fix = '' }) =>
      annotation(status === 'fail', { title: profile ? `${id} in ${profile}` : id }, `${detail}\n${fix}`.trim()),
    )
  return [...others, ...located].join('')
}

export function appendStepSummary(markdown: string, terminal: Terminal): void {
  const file = process.env.GITHUB_STEP_SUMMARY
  try {
    if (file) appendFileSync(file, `${markdown}\n\n`)
  } catch (error) {
    terminal.progress(`The step summary was not written: ${messageOf(error)}`)
  }
}
