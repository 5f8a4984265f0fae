import { chmodSync, existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { dump } from 'js-yaml'
import { supremeDir } from '../../../lib/store/locations.ts'
import { sha256 } from '../../../lib/values.ts'
import { Failure } from '../../os/failure.ts'
import { writeAtomic } from '../../os/files.ts'
import type { PatchFile } from '../../profile/patch-file.ts'
import { problemText } from '../../profile/problem.ts'
import { readDocument } from '../../profile/read-file.ts'
import { ABSENT, digestOf, restore, type Snapshot, takeSnapshot } from '../../profile/snapshot.ts'

/** A file's new contents. Left out, the file is deleted. */
export interface FileEdit {
  file: string
  data?: string | Buffer
}

/** A move is planned from the files alone, so one that was killed is simply planned again. */
export interface MoveEdits {
  /** After these the home works on both release lines. */
  prepare: FileEdit[]
  /** Made once the new dsh is the home's. */
  finish: FileEdit[]
}

/** No edit, if the text is as it was saved. */
export const editOf = (saved: PatchFile, { file, text }: PatchFile): FileEdit[] =>
  text === saved.text ? [] : [{ file, data: text }]

export const yamlText = (values: unknown): string => dump(values, { lineWidth: -1 })

/** A YAML mapping of the home. Empty where there is no such file. */
export function readMapping(file: string): Record<string, unknown> {
  const { values, problem } = readDocument(file)
  if (problem) throw new Failure('move', problemText(problem), `${problem.fix} Then run this again.`)
  return values
}

/** Writes files that may hold keys, so only their owner may read them. Keeps a copy of each as it was. */
export class MoveWriter {
  readonly #backupDir: string
  readonly #home: string
  readonly #snapshots = new Map<string, Snapshot>()

  constructor(home: string) {
    this.#home = home
    this.#backupDir = join(supremeDir(home), 'moves', new Date().toISOString().replaceAll(':', '-'))
  }

  get backupDir(): string | undefined {
    return existsSync(this.#backupDir) ? this.#backupDir : undefined
  }

  backUp(file: string): void {
    const folder = join(this.#backupDir, relative(this.#home, dirname(file)))
    if (!this.#snapshots.has(file)) this.#snapshots.set(file, takeSnapshot(file, folder))
  }

  apply(edits: readonly FileEdit[]): void {
    const umask = process.umask(0o077)
    try {
      for (const { file, data } of edits) {
        const wanted = data === undefined ? ABSENT : sha256(data)
        if (digestOf(file) === wanted) continue
        this.backUp(file)
        if (existsSync(file)) chmodSync(file, 0o600)
        if (data === undefined) rmSync(file, { force: true })
        else writeAtomic(file, data)
      }
    } finally {
      process.umask(umask)
    }
  }

  undo(): void {
    for (const snapshot of [...this.#snapshots.values()].toReversed()) {
      restore(snapshot)
      const folder = dirname(snapshot.path)
      if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder)
    }
    rmSync(this.#backupDir, { recursive: true, force: true })
  }
}
