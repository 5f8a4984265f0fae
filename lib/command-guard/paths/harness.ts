// People keep dsh's settings in a dotfiles or project repository and link to them, so a protected file has other names.
import { lstatSync, readlinkSync, statSync } from 'node:fs'
import { GUARDED_ENTRIES } from '../../dsh/home.ts'
import { entriesOf } from '../../paths.ts'
import { absolute, child, followLinks, isOnThisHost, lastName, POSIX, parentOf } from './resolve.ts'

export interface Harness {
  /** The files and folders that hold dsh's configuration and our state, by each name that symbolic links give them. */
  paths: string[]
  /** The policy files that are in force, or would be if they were made, likewise. */
  policies: string[]
  /** The identities of those files that have hard links. */
  hardLinked: Set<string>
}

/** As deep as `profiles/NAME/cordis.patch.yml`. */
const DEPTH = 2
const MAX_LINKS = 8

/** These hold no settings, and may hold thousands of files. */
const UNSEARCHED = new Set(['sessions', 'storages', 'supreme'])

/** What the names of a file with hard links have in common. Undefined for any other path. */
export function hardLinkIdOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false })
    return stats?.isFile() && stats.nlink > 1 ? `${stats.dev}:${stats.ino}` : undefined
  } catch {
    return undefined
  }
}

/** Each step from a link to what it finally names. Replacing any of them would change what dsh reads. */
function stepsFrom(link: string, linksLeft = MAX_LINKS): string[] {
  try {
    if (linksLeft === 0 || !lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) return []
    const named = absolute(readlinkSync(link), followLinks(parentOf(link)), POSIX)
    const step = child(followLinks(parentOf(named)), lastName(named))
    return [step, ...stepsFrom(step, linksLeft - 1)]
  } catch {
    return []
  }
}

function settingsAt(path: string, depth: number): string[] {
  const entries = depth > 0 && !UNSEARCHED.has(lastName(path)) ? entriesOf(path) : []
  const names = entries.map(({ name }) => name).filter((name) => name !== 'node_modules')
  return [path, ...names.flatMap((name) => settingsAt(child(path, name), depth - 1))]
}

/** `homes` are dsh's, and `stateFolders` ours. */
export function harnessOf(homes: readonly string[], stateFolders: readonly string[], policies: string[]): Harness {
  const entries = [...homes.flatMap((home) => GUARDED_ENTRIES.map((entry) => child(home, entry))), ...stateFolders]
  const inState = stateFolders
    .filter(isOnThisHost)
    .flatMap((folder) => entriesOf(folder).map(({ name }) => child(folder, name)))
  const settings = [...entries.filter(isOnThisHost).flatMap((entry) => settingsAt(entry, DEPTH)), ...inState]
  const local = policies.filter(isOnThisHost)
  return {
    paths: [...entries, ...settings.flatMap((path) => stepsFrom(path))],
    policies: [...policies, ...local.flatMap((path) => [followLinks(path), ...stepsFrom(path)])],
    hardLinked: new Set([...settings, ...local].flatMap((path) => hardLinkIdOf(path) ?? [])),
  }
}
