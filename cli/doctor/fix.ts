/** A bundle of its own, with all that boots or repairs, so that `--quick` and `status` do not load it. */
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { unlessMissing } from '../../lib/store/jsonl.ts'
import { messageOf } from '../../lib/values.ts'
import { atomically, Transaction, withHomeLock } from '../profile/transaction.ts'
import { type Answer, fail, pass, type Repair, skip } from '../terminal/findings.ts'
import type { Terminal } from '../terminal/terminal.ts'
import type { DoctorRequest } from './context.ts'
import type { Diagnosis } from './diagnose.ts'
import { diagnose } from './full.ts'
import { policyDisabledBy } from './profile/governance.ts'

export { diagnose }

interface Attempt {
  /** The state that the home is left in. */
  diagnosis: Diagnosis
  /** What became of each repair. */
  findings: Answer[]
  rolledBack: boolean
}

const BY_HAND = 'Follow the fix line of its finding.'
/** The checks that show how far a profile gets, in order, and what it means to lose each. */
const MILESTONES = {
  boot: 'no longer boots with all its plugins',
  'tool-call': 'no longer runs a tool call',
  sandbox: 'no longer runs a shell command',
}

/** A change of mode is undone from `oldModes`, because a transaction would make a copy of the credentials file. */
async function apply(repair: Repair, transaction: Transaction, oldModes: Map<string, number>): Promise<void> {
  if ('moveAside' in repair) {
    transaction.track(...repair.moveAside)
    for (const path of repair.moveAside) rmSync(path, { recursive: true, maxRetries: 5 })
  } else if ('moves' in repair) {
    transaction.track(...repair.moves.flat())
    for (const [from, to] of repair.moves) {
      mkdirSync(dirname(to), { recursive: true, mode: 0o700 })
      renameSync(from, to)
    }
  } else if ('mode' in repair) {
    const { mode } = statSync(repair.file)
    chmodSync(repair.file, repair.mode)
    oldModes.set(repair.file, mode)
  } else {
    const bytes = unlessMissing(() => readFileSync(repair.file)) ?? Buffer.alloc(0)
    transaction.write(repair.file, await repair.rewrite(bytes))
  }
}

const reaches = ({ findings }: Diagnosis, name: string, milestone: string) =>
  findings.some(({ id, profile, status }) => id === milestone && profile === name && ['pass', 'warn'].includes(status))

const hasPolicy = ({ context }: Diagnosis, name: string) =>
  context.profiles.some((profile) => profile.name === name && profile.governed && !policyDisabledBy(profile))

/** What a profile could do before the repairs and cannot now. */
function harmDone(before: Diagnosis, after: Diagnosis): string | undefined {
  for (const { name } of before.context.profiles) {
    for (const [milestone, loss] of Object.entries(MILESTONES)) {
      if (reaches(before, name, milestone) && !reaches(after, name, milestone)) return `profile ${name} ${loss}`
    }
    if (hasPolicy(before, name) && !hasPolicy(after, name)) return `the policy of profile ${name} would be off`
  }
  return undefined
}

function outcome(repair: Repair, error: string | undefined, after: Diagnosis, backupDir: string): Answer {
  if (error) return fail(`${repair.summary}: not done. ${error}`, BY_HAND)
  if (after.findings.some((finding) => finding.repair?.summary === repair.summary)) {
    return fail(`${repair.summary}: done, but the fault is still there.`, BY_HAND)
  }
  return pass('mode' in repair ? `${repair.summary}.` : `${repair.summary}. Backup: ${backupDir}`)
}

/** Applies repairs and diagnoses again. They are all undone if that shows harm, or on Ctrl-C. Needs the home's lock. */
async function attempt(request: DoctorRequest, before: Diagnosis, repairs: readonly Repair[]): Promise<Attempt> {
  // Backups are kept by profile, so those of the home's files go with the first one.
  const owner = before.findings.find(({ repair, profile }) => profile && repair && repairs.includes(repair))?.profile
  const keepsBackup = repairs.some((repair) => 'moveAside' in repair)
  const transaction = new Transaction(request.home, owner ?? before.context.profiles[0]?.name ?? 'web', { keepsBackup })
  const oldModes = new Map<string, number>()
  try {
    return await atomically([transaction], async () => {
      const errors = new Map<Repair, string>()
      for (const repair of repairs) {
        await apply(repair, transaction, oldModes).catch((error) => errors.set(repair, messageOf(error)))
      }
      const after = await diagnose(request)
      const harm = harmDone(before, after)
      if (harm) {
        transaction.rollBack()
        const findings = repairs.map(({ summary }) => fail(`${summary}: rolled back, because ${harm}.`, BY_HAND))
        return { diagnosis: before, findings, rolledBack: true }
      }
      oldModes.clear()
      const findings = repairs.map((repair) => outcome(repair, errors.get(repair), after, transaction.backupDir))
      return { diagnosis: after, findings, rolledBack: false }
    })
  } finally {
    for (const [file, mode] of oldModes) chmodSync(file, mode)
  }
}

/** One fault hides the next: a file must parse before its rows can be judged, and its rows must be sound before a boot. */
const MAX_ROUNDS = 12

function planFor({ findings }: Diagnosis, tried: ReadonlySet<string>): Repair[] {
  const repairs = findings.flatMap(({ repair }) => (repair && !tried.has(repair.summary) ? repair : []))
  return [...new Map(repairs.map((repair) => [repair.summary, repair])).values()]
}

async function describePlan(plan: readonly Repair[], { context }: Diagnosis): Promise<string> {
  const pids = (await context.running()).map(({ pid }) => pid).join(', ')
  const live = pids ? [`A running dsh (process ${pids}) reloads a changed patch file, which can abort its turns.`] : []
  return ['Plan:', ...plan.map(({ summary }) => `  ${summary}`), ...live].join('\n')
}

/** Tries a plan whole and, if that does harm, a repair at a time, so that one bad repair does not cost the others. */
async function carryOut(
  request: DoctorRequest,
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
export async function diagnoseAndRepair(request: DoctorRequest, terminal: Terminal, yes: boolean): Promise<Diagnosis> {
  const isAgreed = async (question: string) => yes || terminal.confirm(question)
  let diagnosis = await diagnose(request)
  const wasInterrupted = diagnosis.findings.some(({ id }) => id === 'interrupted')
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
  return { ...diagnosis, findings: [...diagnosis.findings, ...log.map((finding) => ({ id: 'repair', ...finding }))] }
}
