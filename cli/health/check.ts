import { messageOf } from '../../lib/values.ts'
import { isFailure } from '../os/failure.ts'
import { type Answer, type Finding, fail } from '../terminal/findings.ts'

/** One entry in a table of checks. It finds nothing where it does not apply. */
export interface Check<Subject> {
  /** Stable across releases. */
  id: string
  run(subject: Subject): Answer | Answer[] | Promise<Answer | Answer[]>
}

const DEADLINE_MS = 30_000

export function findingOfError(error: unknown): Answer {
  if (!isFailure(error)) {
    return fail(`The check itself failed: ${messageOf(error)}`, 'Correct what it names, then run doctor again.')
  }
  if (error.step === 'interrupted') throw error
  return fail(error.message, error.fix)
}

/** Runs checks side by side. One that crashes or hangs becomes a finding, and the others still report. */
export async function runChecks<Subject>(
  table: readonly Check<Subject>[],
  subject: Subject,
  deadlineMs = DEADLINE_MS,
): Promise<Finding[]> {
  let timer: NodeJS.Timeout | undefined
  const overdue = new Promise<Answer>((resolve) => {
    const detail = `The check did not finish in ${deadlineMs / 1000} s.`
    timer = setTimeout(resolve, deadlineMs, fail(detail, 'Look for a stalled disk or program, then run doctor again.'))
  })
  const resultsOf = async ({ id, run }: Check<Subject>) => {
    const attempt = async () => run(subject)
    const findings = await Promise.race([attempt().catch(findingOfError), overdue])
    return [findings].flat().map((finding) => ({ id, ...finding }))
  }
  try {
    return (await Promise.all(table.map(resultsOf))).flat()
  } finally {
    clearTimeout(timer)
  }
}
