import { realpathSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import { fraction, optional, required, setting, wholeNumber } from '../../../lib/fields.ts'
import { credentialsIn } from '../../../lib/secrets/detect.ts'
import { appendLines, appendRecord, readRecords, recordFiles } from '../../../lib/store/jsonl.ts'
import { statePath } from '../../../lib/store/locations.ts'
import { sha256 } from '../../../lib/values.ts'
import type { MemoryPolicyConfig } from '../config.ts'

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

type LedgerSettings = Pick<MemoryPolicyConfig, 'ledgerDir' | 'ledgerFileName' | 'ledgerMaxEntries'>

/**
 * One workspace's notes, in numbered files. When one is full the next begins with the notes still in force and the one
 * before it goes, so the ledger is bounded though nothing is ever rewritten, and processes need no lock to share it.
 */
export class NoteLedger {
  readonly #workspace: string
  readonly #folder: string
  readonly #fileName: string
  readonly #capacity: number

  constructor(workspace: string, { ledgerDir, ledgerFileName, ledgerMaxEntries }: LedgerSettings) {
    this.#workspace = realpathSync.native(workspace)
    this.#folder = join(statePath(ledgerDir), sha256(this.#workspace).slice(0, 16))
    this.#fileName = ledgerFileName
    this.#capacity = ledgerMaxEntries
  }

  /** Changes whenever the notes do, in this process or another. */
  version(): string {
    const stamps = this.#generations().map((generation) => {
      const stats = statSync(this.#file(generation), { throwIfNoEntry: false })
      return `${generation}:${stats?.size}:${stats?.mtimeMs}`
    })
    return stamps.join()
  }

  /** Oldest first. */
  read(): Note[] {
    // The files are the user's to edit, so a credential may have got in since.
    return this.#notesIn(this.#generations())
      .slice(-this.#capacity)
      .filter(({ text }) => credentialsIn([text]).length === 0)
  }

  add(note: Omit<Note, 'v' | 'ts' | 'workspace'>): void {
    const generations = this.#generations()
    const newest = generations.at(-1) ?? 1
    const record: Note = { v: 1, ts: Date.now(), workspace: this.#workspace, ...note }
    let lines = 0
    readRecords(this.#file(newest), () => lines++)
    if (lines < 2 * this.#capacity) {
      appendRecord(this.#file(newest), record)
      return
    }
    const kept = [...this.#notesIn(generations), record].slice(-this.#capacity - 1)
    appendLines(
      this.#file(newest + 1),
      kept.map((each) => JSON.stringify(each)),
    )
    for (const older of generations.slice(0, -1)) rmSync(this.#file(older), { force: true })
  }

  /** A note replaces an earlier one with the same text. */
  #notesIn(generations: number[]): Note[] {
    const byText = new Map<string, Note>()
    for (const generation of generations) {
      readRecords(this.#file(generation), (record) => {
        const { success, output: note } = v.safeParse(NoteRecord, record)
        if (!success) return
        byText.delete(note.text)
        byText.set(note.text, note)
      })
    }
    return [...byText.values()]
  }

  #generations(): number[] {
    return recordFiles(this.#folder)
      .filter((name) => /^\d{6}\.(.+)/.exec(name)?.[1] === this.#fileName)
      .map((name) => Number.parseInt(name, 10))
  }

  #file(generation: number): string {
    return join(this.#folder, `${String(generation).padStart(6, '0')}.${this.#fileName}`)
  }
}
