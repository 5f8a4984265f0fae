import { credentialsFile } from '../../../lib/dsh/boot-rows.ts'
import type { Line } from '../../../lib/dsh/line.ts'
import { type App, listProfiles } from '../../profile/locations.ts'
import { needsMove } from '../../profile/move-state.ts'
import { type Profile, readProfile } from '../../profile/read.ts'
import { withHomeLock } from '../../profile/transaction.ts'
import { type Dsh, findDsh } from '../../runtime/dsh.ts'
import { type Install, releaseLine } from '../../runtime/install.ts'
import { lineOfCredentials } from '../../runtime/release-line.ts'
import type { Terminal } from '../../terminal/terminal.ts'
import { credentialsToNewer, credentialsToOlder } from './credentials.ts'
import { differencesOn, differencesText, movedText } from './differences.ts'
import { editOf, type MoveEdits, MoveWriter } from './files.ts'
import { rowsToSettings, settingsToRows, withoutOldNames } from './settings.ts'

/** Profiles that are about to be made, and the app that those with a name of their own will get. */
interface NewProfiles {
  names: readonly string[]
  app?: App
}

const isEditable = ({ manifest, patch, homePatch }: Profile) =>
  [manifest, patch, homePatch].every(({ problem }) => !problem || ['missing', 'empty'].includes(problem.kind))

/** Makes a home's settings and keys hold on the release line of a dsh. Needs the home's lock. */
export class Move {
  readonly #home: string
  readonly #line: Line
  readonly #writer: MoveWriter
  readonly #readProfiles: () => Profile[]

  constructor(home: string, install: Install, { names, app }: NewProfiles) {
    this.#home = home
    this.#line = releaseLine(install)
    this.#writer = new MoveWriter(home)
    // A profile whose files are broken boots on neither line. It is moved once it has been repaired.
    this.#readProfiles = () =>
      [...new Set([...listProfiles(home), ...names])]
        .map((name) => readProfile(home, name, { dshEntry: install.entry, app }))
        .filter(isEditable)
  }

  /** Holds the earlier text of every file that we or dsh rewrite. Undefined while there is none. */
  get backupDir(): string | undefined {
    return this.#writer.backupDir
  }

  /** After this the new dsh can be tried on the home, and the old one still works. */
  prepare(): void {
    // 0.2 rewrites this file by itself.
    if (lineOfCredentials(this.#home) !== this.#line) this.#writer.backUp(credentialsFile(this.#home))
    // First, since the plan must see the rows that were skipped for their names.
    for (const profile of this.#readProfiles()) {
      const patches = [profile.patch, profile.homePatch]
      this.#writer.apply(patches.flatMap((patch) => editOf(patch, withoutOldNames(patch, profile))))
    }
    this.#writer.apply(this.#plan().flatMap(({ prepare }) => prepare))
  }

  /** Call once the new dsh is the home's. It plans afresh, as the profiles may have been changed since. */
  finish(): void {
    this.#writer.apply(this.#plan().flatMap(({ finish }) => finish))
  }

  undo(): void {
    this.#writer.undo()
  }

  #plan(): MoveEdits[] {
    const home = this.#home
    if (this.#line === '0.2') return [credentialsToNewer(home), settingsToRows(home, this.#readProfiles())]
    return [credentialsToOlder(home), rowsToSettings(home, this.#readProfiles())]
  }
}

/** For someone who has changed their own dsh's release line and starts it before any `setup`. Returns the dsh to start. */
export function moveAtLaunch(
  home: string,
  named: string | undefined,
  profile: string,
  terminal: Terminal,
): Promise<Dsh> {
  return withHomeLock(home, terminal, async () => {
    // The lock may have been held by a `setup` that has just given the home another dsh.
    const dsh = findDsh(home, named)
    const line = releaseLine(dsh)
    if (!needsMove(home, line, [profile])) return dsh
    const differences = differencesOn(line, home)
    const move = new Move(home, dsh, { names: [profile] })
    move.prepare()
    move.finish()
    terminal.progress(`supreme: ${movedText(line, move.backupDir)}\n${differencesText(line, differences)}`)
    return dsh
  })
}
