import { withHomeLock } from '../../profile/transaction.ts'
import { type Answer, type Repair, skip } from '../../terminal/findings.ts'
import type { Terminal } from '../../terminal/terminal.ts'
import type { Request } from '../context.ts'
import { type Diagnosis, diagnose } from '../diagnose.ts'
import { attempt } from './attempt.ts'

/** One fault hides the next: a file must parse before its rows can be judged, and they before a boot. */
const MAX_ROUNDS = 12

function planFor({ results }: Diagnosis, tried: ReadonlySet<string>): Repair[] {
  const repairs = results.flatMap(({ repair }) => (repair && !tried.has(repair.summary) ? repair : []))
  return [...new Map(repairs.map((repair) => [repair.summary, repair])).values()]
}

async function describePlan(plan: readonly Repair[], { context }: Diagnosis): Promise<string> {
  const pids = (await context.running()).map(({ pid }) => pid).join(', ')
  const live = pids ? [`A running dsh (process ${pids}) reloads a changed patch file, which can abort its turns.`] : []
  return ['Plan:', ...plan.map(({ summary }) => `  ${summary}`), ...live].join('\n')
}

/** Tries a plan whole and, if that does harm, a repair at a time, so that one bad repair does not cost the others. */
async function carryOut(
  request: Request,
  before: Diagnosis,
  plan: readonly Repair[],
  log: Answer[],
): Promise<Diagnosis> {
  const whole = await attempt(request, before, plan)
  if (!whole.rolledBack || plan.length === 1) {
    log.push(...whole.findings)
    return whole.diagnosis
  }
  let diagnosis = before
  for (const repair of plan) diagnosis = await carryOut(request, diagnosis, [repair], log)
  return diagnosis
}

/** Shows each plan, applies it, and diagnoses again. Gives the last diagnosis, with what became of every repair. */
export async function diagnoseAndRepair(request: Request, terminal: Terminal, yes: boolean): Promise<Diagnosis> {
  const isAgreed = async (question: string) => yes || terminal.confirm(question)
  let diagnosis = await diagnose(request)
  const wasInterrupted = diagnosis.results.some(({ id }) => id === 'interrupted')
  if (wasInterrupted && (await isAgreed('Undo what an interrupted supreme left half done?'))) {
    // Taking the lock does the undoing.
    diagnosis = await withHomeLock(request.home, terminal, () => diagnose(request))
  }
  const log: Answer[] = []
  const tried = new Set<string>()
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const plan = planFor(diagnosis, tried)
    if (plan.length === 0) break
    terminal.progress(await describePlan(plan, diagnosis))
    if (!(await isAgreed('Back up and apply these repairs?'))) {
      log.push(...plan.map(({ summary }) => skip(`${summary}: not confirmed. Add --yes to apply it.`)))
      break
    }
    for (const { summary } of plan) tried.add(summary)
    diagnosis = await withHomeLock(request.home, terminal, () => carryOut(request, diagnosis, plan, log))
  }
  return { ...diagnosis, results: [...diagnosis.results, ...log.map((finding) => ({ id: 'repair', ...finding }))] }
}
