import type { Context } from '@deepseek-ai/cordis'
import { isFromPlugin, type Message, pluginMessage, textOf } from '../../../lib/dsh/model.ts'
import { type Session, workspaceOf } from '../../../lib/dsh/session.ts'
import { isFromPerson, visibleMessages } from '../../../lib/dsh/transcript.ts'
import { memoryIn, perRepository } from '../../../lib/repository/effective.ts'
import { notify } from '../../../lib/text.ts'
import { BoundedMap, messageOf } from '../../../lib/values.ts'
import { auditor } from '../../shared/audit.ts'
import { refuseCredentials, sessionTool } from '../../shared/session-tool.ts'
import { Config, type MemoryPolicyConfig } from '../config.ts'
import { NoteInput, NoteLedger } from './ledger.ts'
import { type BulletGroup, indexNotes, NoteIndex, render, select } from './selection.ts'

type SelectFor = (session: Session, task: string) => BulletGroup[]

/** Gives the messages that enter a step. */
export type Injector = (session: Session, entering: Message[]) => Message[]

/**
 * Shows each task's selection in a message after the task. The system prompt and the history stay as they were,
 * so the provider's cache holds; and a message is not a template, so `{{x}}` is only text.
 */
function injector(ctx: Context, selectFor: SelectFor): Injector {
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

  return (session, entering) => {
    const task = entering.filter(isFromPerson).map(({ content }) => textOf(content))
    if (task.length > 0) selections.set(session, selectFor(session, task.join('\n')))
    const mayBeMissing = compacted.delete(session) || task.length > 0
    const text = mayBeMissing && render(selections.get(session) ?? [], shownIn(session))
    return text ? [...entering, pluginMessage(Config.row, text)] : entering
  }
}

const ADD_TOOL = 'memory_add'
const INDEXED_WORKSPACES = 8
const NO_NOTES = new NoteIndex([])

export function startNotes(ctx: Context, config: MemoryPolicyConfig): Injector {
  const audit = auditor(ctx, Config.row)
  const knowledgeIn = perRepository((repository) => new NoteIndex(memoryIn(config, repository).projectKnowledge))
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
  if (config.ledgerEnabled) ctx.tools.register(addTool)

  return injector(ctx, (session, task) => {
    const knowledge = knowledgeIn(ctx.get('supremePolicy')?.repositoryOf(session))
    const groups = select(knowledge, config.ledgerEnabled ? notesOf(session) : NO_NOTES, task, config)
    audit({ event: 'notes_selected', sessionId: session.id, count: groups.flatMap(({ bullets }) => bullets).length })
    return groups
  })
}
