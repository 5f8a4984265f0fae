import * as v from 'valibot'
import { fraction, optional, required, setting, wholeNumber } from '../../../lib/fields.ts'

const tag = v.pipe(v.string(), v.nonEmpty(), v.maxLength(64))

/** What the model gives for a note. */
export const NoteInput = v.object({
  text: required(
    'One fact, clear without this conversation.',
    v.pipe(v.string(), v.trim(), v.nonEmpty(), v.maxLength(2000)),
  ),
  confidence: setting('How sure you are, from 0 to 1.', fraction(), 0.8),
  priority: setting('Higher goes first.', wholeNumber(0, 100), 50),
  tags: setting('Further words that a task may match.', v.pipe(v.array(tag), v.maxLength(16)), []),
})

export const NoteRecord = v.object({
  v: required('The format version.', v.literal(1)),
  ts: required('Milliseconds since the Unix epoch.', v.number()),
  workspace: optional('The real path of the workspace.', v.string()),
  sessionId: optional('The session that wrote it.', v.string()),
  ...NoteInput.entries,
})

export type Note = v.InferOutput<typeof NoteRecord>
