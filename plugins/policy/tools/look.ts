import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { type Action, NOTHING_CERTAIN } from '../../../lib/command-guard/actions.ts'
import { editsOf, needsLook } from '../../../lib/command-guard/look/edits.ts'
import { type Edits, OwnWork } from '../../../lib/command-guard/look/own-work.ts'
import { guardMode } from '../../../lib/config-entries.ts'
import { isFolder, workingFolderOf } from '../../../lib/dsh/folders.ts'
import { delegatorOf, rootSessionId, type Session } from '../../../lib/dsh/session.ts'
import { shellCommandOf, textArgument, toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolExecution } from '../../../lib/dsh/tool-pipeline.ts'
import { checkoutOf } from '../../../lib/project.ts'
import { getOrSet } from '../../../lib/values.ts'
import { onEveryCall } from '../../shared/tool-calls.ts'
import type { PolicyConfig } from '../config.ts'
import type { ConfigOf } from '../repositories.ts'
import type { CallFacts } from './facts.ts'
import { type CallSteps, type Site, startingFolder } from './steps.ts'

const LOOKING_RULES = ['git-discard', 'git-history', 'unsaved-work', 'secrets-file', 'database'] as const

/** Whether any rule is on that a look can revise. */
const looks = (config: PolicyConfig): boolean => LOOKING_RULES.some((rule) => guardMode(config, rule, 'ask') !== 'off')

const loadLook = () => import('../../../lib/command-guard/look/index.ts')

/** Another vendor's tool may run its command on another machine, so there the text alone decides. */
function actionsOf({ call, steps, command }: CallFacts, { place }: Site): readonly Action[] {
  if (shellCommandOf(call)) return command?.analysis.actions ?? []
  const [step] = steps
  const [word] = step?.paths ?? []
  if (call.name !== 'write' || !step || word === undefined) return []
  const by = { program: call.name, args: [], cwd: place.workspace, stops: step.stops as Action['by']['stops'] }
  const content = [textArgument(call, 'content') ?? '']
  return [{ kind: 'file', touch: 'write', word, content, by, after: NOTHING_CERTAIN }]
}

/** A call's steps, with their stops revised by what is on the disk. Undefined, at once, where no look is needed. */
export function lookAt(facts: CallFacts, site: Site, own?: OwnWork): Promise<CallSteps> | undefined {
  const actions = actionsOf(facts, site)
  if (!actions.some(needsLook)) return undefined
  return loadLook().then(async ({ look }) => {
    await look(actions, site.place, own ?? new OwnWork())
    return facts
  })
}

function editsIn({ call, steps, command }: CallFacts, site: Site): Edits | undefined {
  if (shellCommandOf(call)) return command && editsOf(command.analysis, site.place, startingFolder(call, site))
  if (toolKind(call) !== 'write') return undefined
  const files = steps.flatMap(({ paths }) => paths.map((path) => resolve(path)))
  // A patch may move one of its files onto another.
  return { files, sources: files.length > 1 ? files : [] }
}

/** In a long turn, a person goes on working too. */
const NOTES_LIFETIME_MS = 30_000

interface Tracked {
  isOff?: boolean
  own: OwnWork
  /** By checkout: when its uncommitted files were last listed, and that listing's end. */
  notes: Map<string, { at: number; done: Promise<void> }>
}

/** Keeps each session's own work, its children's included, and gives the look that uses it. A resumed session has none. */
export function trackOwnWork(ctx: Context, configOf: ConfigOf) {
  const sessions = new Map<string, Tracked>()
  const pendingEdits = new WeakMap<ToolExecution, Edits>()
  const trackedOf = (session: Session): Tracked =>
    getOrSet(sessions, rootSessionId(ctx, session), () => ({ own: new OwnWork(), notes: new Map() }))

  function note({ own, notes }: Tracked, root: string): void {
    notes.set(root, { at: Date.now(), done: loadLook().then(({ noteUncommitted }) => noteUncommitted(root, own)) })
  }

  function noteIfNew(tracked: Tracked, folder: string): void {
    const root = isFolder(folder) && checkoutOf(folder)
    if (root && !tracked.notes.has(root)) note(tracked, root)
  }

  // Git lists the files while the model is thinking, so that no call waits for it.
  ctx.on('agent/pre-step', ({ agent: { session }, step }, next) => {
    const tracked = trackedOf(session)
    tracked.isOff = !looks(configOf(session))
    if (tracked.isOff) return next()
    if (step === 1 && !delegatorOf(session)) {
      tracked.own.expireNotes()
      tracked.notes.clear()
    }
    for (const [root, { at }] of tracked.notes) if (Date.now() - at > NOTES_LIFETIME_MS) note(tracked, root)
    noteIfNew(tracked, workingFolderOf(ctx, session))
    return next()
  })

  async function recording<Result>(edits: Edits, tracked: Tracked, run: () => Promise<Result>): Promise<Result> {
    for (const folder of edits.folders ?? []) noteIfNew(tracked, folder)
    if (edits.unnamed === 'any') for (const { done } of tracked.notes.values()) await done
    const end = tracked.own.begin(edits)
    return run().finally(end)
  }

  onEveryCall(ctx, 'tools/execute', (execution, next) => {
    const edits = pendingEdits.get(execution)
    return edits && execution.agent ? recording(edits, trackedOf(execution.agent.session), next) : next()
  })
  ctx.on('session/disposed', ({ id }) => void sessions.delete(id))

  return (site: Site & { facts?: CallFacts }, execution: ToolExecution) => {
    const { facts } = site
    const tracked = execution.agent && trackedOf(execution.agent.session)
    if (!facts || tracked?.isOff) return undefined
    const edits = editsIn(facts, site)
    if (edits) pendingEdits.set(execution, edits)
    return lookAt(facts, site, tracked?.own)
  }
}
