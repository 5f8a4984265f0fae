import { chmodSync, existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { supremeDir } from '../../../lib/store/locations.ts'
import { sha256 } from '../../../lib/values.ts'
import { Failure } from '../../os/failure.ts'
import { writeAtomic } from '../../os/files.ts'
import { problemText } from '../../profile/problem.ts'
import { readDocument } from '../../profile/read-file.ts'
import { ABSENT, digestOf, restore, type Snapshot, takeSnapshot } from '../../profile/snapshot.ts'

/** A file's new contents. Left out, the file is deleted. */
export interface Edit {
  file: string
  data?: string | Buffer
}

/**
 * The edits of a move. The `first` leave the home good for both release lines, and the `last` are made once the new
 * dsh is the home's. A move is planned from the files alone, so one that was killed is simply planned again.
 */
export interface MoveEdits {
  first: Edit[]
  last: Edit[]
}

/** A YAML mapping of the home. Empty where there is no such file. */
export function readMapping(file: string): Record<string, unknown> {
  const { values, problem } = readDocument(file)
  if (problem) throw new Failure('move', problemText(problem), `${problem.fix} Then run this again.`)
  return values
}

/** Edits files that may hold keys, keeping a copy of each as it was. */
export class Editor {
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

  apply(edits: readonly Edit[]): void {
    const umask = process.umask(0o077)
    try {
      for (const { file, data } of edits) {
        if (digestOf(file) === (data === undefined ? ABSENT : sha256(data))) continue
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
