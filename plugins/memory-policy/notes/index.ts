import type { Context } from '@deepseek-ai/cordis'
import { isFromPlugin, pluginMessage, textOf } from '../../../lib/dsh/model.ts'
import { type Session, workspaceOf } from '../../../lib/dsh/session.ts'
import { isFromPerson, visibleMessages } from '../../../lib/dsh/transcript.ts'
import { notify } from '../../../lib/text.ts'
import { BoundedMap, messageOf } from '../../../lib/values.ts'
import { auditor } from '../../shared/audit.ts'
import { refuseCredentials, sessionTool } from '../../shared/session-tool.ts'
import { Config, type MemoryPolicyConfig } from '../config.ts'
import { NoteInput, NoteLedger } from './ledger.ts'
import { type BulletGroup, indexNotes, NoteIndex, render, select } from './selection.ts'

/**
 * Shows each task's selection in a message after the task. The system prompt and the history stay as they were,
 * so the provider's cache holds; and a message is not a template, so `{{x}}` is only text.
 */
function injectSelections(ctx: Context, selectFor: (session: Session, task: string) => BulletGroup[]): void {
  const selections = new WeakMap<Session, BulletGroup[]>()
  const compacted = new WeakSet<Session>()

  const shownIn = (session: Session) =>
    visibleMessages(session)
      .filter((message) => isFromPlugin(message, Config.row))
      .map(({ content }) => textOf(content))
      .join('')

  ctx.on('session/event', (session, { type }) => {
    if (type === 'compaction/end') compacted.add(session)
  })

  ctx.on(
    'agent/pre-step',
    async ({ agent: { session } }, next) => {
      const decision = await next()
      if (decision.kind === 'reject') return decision
      const task = decision.messages.filter(isFromPerson).map(({ content }) => textOf(content))
      if (task.length > 0) selections.set(session, selectFor(session, task.join('\n')))
      const mayBeMissing = compacted.delete(session) || task.length > 0
      const text = mayBeMissing && render(selections.get(session) ?? [], shownIn(session))
      return text ? { ...decision, messages: [...decision.messages, pluginMessage(Config.row, text)] } : decision
    },
    // Outermost, to see what a compaction in this very step has left.
    { prepend: true },
  )
}

const ADD_TOOL = 'memory_add'
const INDEXED_WORKSPACES = 8
const NO_NOTES = new NoteIndex([])

export function startNotes(ctx: Context, config: MemoryPolicyConfig): void {
  const audit = auditor(ctx, Config.row)
  const knowledge = new NoteIndex(config.projectKnowledge)
  const indexes = new BoundedMap<string, { version: string; index: NoteIndex }>(INDEXED_WORKSPACES)
  const ledgerOf = (session: Session) => new NoteLedger(workspaceOf(session), config)

  function notesOf(session: Session): NoteIndex {
    try {
      const ledger = ledgerOf(session)
      const version = ledger.version()
      const known = indexes.get(workspaceOf(session))
      const index = known?.version === version ? known.index : indexNotes(ledger.read(), config.minConfidence)
      indexes.set(workspaceOf(session), { version, index })
      return index
    } catch (error) {
      // A turn without its notes is better than no turn.
      notify(`going on without notes, as ${Config.row}.ledgerDir cannot be read: ${messageOf(error)}`)
      return NO_NOTES
    }
  }

  if (config.registerPromptSection) {
    injectSelections(ctx, (session, task) => {
      const groups = select(knowledge, config.ledgerEnabled ? notesOf(session) : NO_NOTES, task, config)
      audit({ event: 'notes_selected', sessionId: session.id, count: groups.flatMap(({ bullets }) => bullets).length })
      return groups
    })
  }

  if (!config.ledgerEnabled) return
  const addTool = sessionTool({
    name: ADD_TOOL,
    description: 'Save a note for later sessions in this workspace. The same text with confidence 0 withdraws it.',
    input: NoteInput,
    run(note, session) {
      refuseCredentials([note.text, ...note.tags], audit, session, ADD_TOOL)
      ledgerOf(session).add({ ...note, sessionId: session.id })
      audit({ event: 'note_added', sessionId: session.id })
      return note.confidence < config.minConfidence
        ? `Saved. It will not be shown, as its confidence is below ${config.minConfidence}.`
        : 'Saved.'
    },
  })
  ctx.tools.register(addTool)
}
