import type { Context } from '@deepseek-ai/cordis'
import { type Session, workspaceOf } from '../../../lib/dsh/session.ts'
import { notify } from '../../../lib/text.ts'
import { BoundedMap, messageOf } from '../../../lib/values.ts'
import { auditor } from '../../shared/audit.ts'
import { refuseCredentials } from '../../shared/refuse-credentials.ts'
import { sessionTool } from '../../shared/session-tool.ts'
import { Config, type MemoryPolicyConfig } from '../config.ts'
import { injectSelections } from './injection.ts'
import { NoteLedger } from './ledger.ts'
import { NoteInput } from './record.ts'
import { Shelf, select, shelveNotes } from './selection.ts'

const ADD_TOOL = 'memory_add'
const INDEXED_WORKSPACES = 8
const NO_NOTES = new Shelf([])

export function startNotes(ctx: Context, config: MemoryPolicyConfig): void {
  const audit = auditor(ctx, Config.row)
  const knowledge = new Shelf(config.projectKnowledge)
  const shelves = new BoundedMap<string, { version: string; shelf: Shelf }>(INDEXED_WORKSPACES)
  const ledgerOf = (session: Session) => new NoteLedger(workspaceOf(session), config)

  function notesOf(session: Session): Shelf {
    try {
      const ledger = ledgerOf(session)
      const version = ledger.version()
      const known = shelves.get(workspaceOf(session))
      const shelf = known?.version === version ? known.shelf : shelveNotes(ledger.read(), config.minConfidence)
      shelves.set(workspaceOf(session), { version, shelf })
      return shelf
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
