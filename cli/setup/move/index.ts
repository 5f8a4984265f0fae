import { credentialsFile } from '../../../lib/dsh/boot-rows.ts'
import type { Line } from '../../../lib/dsh/line.ts'
import { type App, listProfiles } from '../../profile/locations.ts'
import { type Profile, readProfile } from '../../profile/read.ts'
import { type Install, releaseLine } from '../../runtime/install.ts'
import { lineOfCredentials } from '../../runtime/release-line.ts'
import { credentialSteps } from './credentials.ts'
import { Editor, type MoveEdits } from './files.ts'
import { withoutOldNames } from './rows.ts'
import { editOf, rowsToSettings, settingsToRows } from './settings.ts'

/** Stock profiles that are about to be made, or custom ones with the app they are going to get. */
export interface Newcomers {
  names: readonly string[]
  app?: App
}

/** Makes a home's settings and keys hold on the release line of a dsh. Needs the home's lock. */
export class Move {
  readonly #home: string
  readonly #line: Line
  readonly #editor: Editor
  readonly #read: () => Profile[]

  constructor(home: string, install: Install, { names, app }: Newcomers) {
    this.#home = home
    this.#line = releaseLine(install)
    this.#editor = new Editor(home)
    // A profile whose files are broken boots on neither line. It is moved once it has been mended.
    this.#read = () =>
      [...new Set([...listProfiles(home), ...names])]
        .map((name) => readProfile(home, name, { dshEntry: install.entry, app }))
        .filter(isEditable)
  }

  /** Holds the earlier text of every file that we or dsh rewrite. Undefined while there is none. */
  get backupDir(): string | undefined {
    return this.#editor.backupDir
  }

  /** After this the new dsh can be tried on the home, and the old one still works. */
  prepare(): void {
    // 0.2 rewrites this file by itself.
    if (lineOfCredentials(this.#home) !== this.#line) this.#editor.backUp(credentialsFile(this.#home))
    this.#editor.apply(
      this.#read().flatMap((profile) => editOf(profile.patch, withoutOldNames(profile.patch, profile))),
    )
    this.#editor.apply(this.#plan().flatMap(({ first }) => first))
  }

  /** Call once the new dsh is the home's. It plans afresh, as the profiles may have been changed since. */
  finish(): void {
    this.#editor.apply(this.#plan().flatMap(({ last }) => last))
  }

  undo(): void {
    this.#editor.undo()
  }

  #plan(): MoveEdits[] {
    const moveSettings = this.#line === '0.2' ? settingsToRows : rowsToSettings
    return [credentialSteps(this.#home, this.#line), moveSettings(this.#home, this.#read())]
  }
}

const isEditable = ({ manifest, patch, homePatch }: Profile) =>
  [manifest, patch, homePatch].every(({ problem }) => !problem || ['missing', 'empty'].includes(problem.kind))
