import { allFinished } from '../os/child.ts'
import { Failure } from '../os/failure.ts'
import { type Finding, hasFailure, pass, skip, warn } from '../terminal/findings.ts'
import type { Terminal } from '../terminal/terminal.ts'
import { readPatchFile } from './patch-file.ts'
import type { Plan } from './plan.ts'
import { runningDsh } from './running.ts'
import { atomically, Transaction } from './transaction.ts'

interface ApplyOptions {
  terminal: Terminal
  yes?: boolean
  /** Runs before our rows are written, since they let no agent start until the bundle is there. */
  install?(plan: Plan, transaction: Transaction): Promise<void>
  /** A failed check undoes the change, in every profile. */
  probe(plan: Plan): Promise<Finding[]>
}

async function consentToReload(plans: readonly Plan[], { terminal, yes }: ApplyOptions): Promise<Finding[]> {
  const reloaded = plans.filter((plan) => plan.reloadsPolicy).map((plan) => plan.before)
  const running = reloaded[0] ? await runningDsh(reloaded[0].home) : []
  const hit = running.filter(({ profile }) => reloaded.some(({ name }) => name === profile))
  if (hit.length === 0) return []
  const who = hit.map(({ pid, profile }) => `${profile}, pid ${pid}`).join('; ')
  const detail = `dsh is running (${who}). Changing the policy aborts its turns in progress.`
  if (yes || (await terminal.confirm(`${detail} Go on?`))) return [{ id: 'running', status: 'warn', detail }]
  throw new Failure(
    'running',
    `${detail} Nothing was changed.`,
    'Let its turns finish, then run this again with --yes.',
  )
}

function writeRows({ before: { patch }, writes }: Plan, transaction: Transaction): void {
  const { text: saved, patches, problem } = readPatchFile(patch.file, { optional: true })
  // Installing into a new profile makes dsh write its empty template.
  const isTemplate = patch.text === undefined && patches.length === 0 && !problem
  if (saved !== patch.text && !isTemplate) {
    throw new Failure('patch', `${patch.file} was edited meanwhile, so it was left alone.`, 'Run this again.')
  }
  for (const { file, text } of writes) transaction.write(file, text)
}

function summary(plan: Plan, { backupDir }: Transaction, undone: boolean): Finding {
  const { before, after, composition, changed, overridden } = plan
  const about = { id: 'composition', profile: before.name }
  if (changed && undone) return { ...about, ...skip(`${composition} was rolled back: a probe failed.`) }
  const state = changed ? `${composition} applied` : `${composition} unchanged`
  const hasBackup = before.patch.text !== undefined && before.patch.text !== after.patch.text
  const backup = hasBackup ? ` Backup: ${backupDir}` : ''
  if (overridden.length > 0) return { ...about, ...warn(`${state}, but your own rows override part of it.${backup}`) }
  return { ...about, ...pass(`${state}.${backup}`) }
}

/** The one way that `setup` and `compose` change profiles: all of them, or none. Plan and call it under one lock. */
export async function applyPlans(plans: readonly Plan[], options: ApplyOptions): Promise<Finding[]> {
  const consent = await consentToReload(plans, options)
  const changes = plans.map((plan) => ({ plan, transaction: new Transaction(plan.before.home, plan.before.name) }))
  const transactions = changes.map(({ transaction }) => transaction)
  return atomically(transactions, async () => {
    const probed = await allFinished(
      changes.map(async ({ plan, transaction }) => {
        await options.install?.(plan, transaction)
        writeRows(plan, transaction)
        return options.probe(plan)
      }),
    )
    const failed = hasFailure(probed.flat())
    if (failed) for (const transaction of transactions) transaction.rollBack()
    return [
      ...consent,
      ...changes.flatMap(({ plan, transaction }, index) => [
        summary(plan, transaction, failed),
        ...plan.warnings,
        ...(probed[index] ?? []),
      ]),
    ]
  })
}
