import { chmodSync, readFileSync, rmSync, statSync } from 'node:fs'
import { unlessMissing } from '../../../lib/store/jsonl.ts'
import { messageOf } from '../../../lib/values.ts'
import { atomically, Transaction } from '../../profile/transaction.ts'
import { type Answer, fail, pass, type Repair } from '../../terminal/findings.ts'
import type { Request } from '../context.ts'
import { type Diagnosis, diagnose, type Stage } from '../diagnose.ts'

export interface Attempt {
  /** The state that the home is left in. */
  diagnosis: Diagnosis
  /** What became of each repair. */
  findings: Answer[]
  rolledBack: boolean
}

const BY_HAND = 'Follow the fix line of its finding.'
const HEALTH_LOST: Record<Stage, string> = {
  boot: 'no longer boots with all its plugins',
  'tool-call': 'no longer runs a tool call',
  sandbox: 'no longer runs a shell command',
}

/** `oldModes` is for undoing: a transaction would copy the file, and the credentials file must not be copied. */
async function apply(repair: Repair, transaction: Transaction, oldModes: Map<string, number>): Promise<void> {
  if ('moveAside' in repair) {
    transaction.track(...repair.moveAside)
    for (const path of repair.moveAside) rmSync(path, { recursive: true, maxRetries: 5 })
  } else if ('mode' in repair) {
    const { mode } = statSync(repair.file)
    chmodSync(repair.file, repair.mode)
    oldModes.set(repair.file, mode)
  } else {
    const bytes = unlessMissing(() => readFileSync(repair.file)) ?? Buffer.alloc(0)
    transaction.write(repair.file, await repair.rewrite(bytes))
  }
}

/** What a profile could do before the repairs and cannot now. */
function harmDone(before: Diagnosis, after: Diagnosis): string | undefined {
  for (const [name, was] of before.health) {
    const { passes = [], policyOn = false } = after.health.get(name) ?? {}
    const lost = was.passes.find((stage) => !passes.includes(stage))
    if (lost) return `profile ${name} ${HEALTH_LOST[lost]}`
    if (was.policyOn && !policyOn) return `the policy of profile ${name} would be off`
  }
  return undefined
}

function outcome(repair: Repair, error: string | undefined, after: Diagnosis, backupDir: string): Answer {
  if (error) return fail(`${repair.summary}: not done. ${error}`, BY_HAND)
  if (after.results.some((result) => result.repair?.summary === repair.summary)) {
    return fail(`${repair.summary}: done, but the fault is still there.`, BY_HAND)
  }
  return pass('mode' in repair ? `${repair.summary}.` : `${repair.summary}. Backup: ${backupDir}`)
}

/** Applies repairs and diagnoses again. They are all undone if that shows harm, or on Ctrl-C. Needs the home's lock. */
export async function attempt(request: Request, before: Diagnosis, repairs: readonly Repair[]): Promise<Attempt> {
  const owner = before.results.find(({ repair, profile }) => profile && repair && repairs.includes(repair))?.profile
  const transaction = new Transaction(request.home, owner ?? before.context.profiles[0]?.name ?? 'web')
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
