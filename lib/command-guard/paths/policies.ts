// Policy files that lie among ordinary work: a repository's own, and those that a profile was given with `--with`.
// Unlike dsh's settings, they may be read, committed and handed to other programs.
import { existsSync, readFileSync } from 'node:fs'
import { entriesOf } from '../../paths.ts'
import { choicesFile } from '../../store/locations.ts'
import { REPOSITORY_FILE } from '../../vocabulary.ts'
import { child, isOnThisHost, lastName, parentOf } from './resolve.ts'
import { covers, isBelow, isEveryName, matches, reaches } from './wildcards.ts'

function teamFilesIn(file: string): string[] {
  try {
    return JSON.parse(readFileSync(file, 'utf8')).with.map((each: { file: unknown }) => String(each.file))
  } catch {
    // The profile is not set up. If its choices are damaged, `compose` applies nothing until they are mended.
    return []
  }
}

/** The `--with` files of every profile of a home. */
export const teamFilesOf = (stateDir: string): string[] =>
  (isOnThisHost(stateDir) ? entriesOf(child(stateDir, 'profiles')) : []).flatMap(({ name }) =>
    teamFilesIn(choicesFile(stateDir, name)),
  )

const REPOSITORY_FOLDER = parentOf(REPOSITORY_FILE)

/** Any project's file counts, whether or not it exists yet. */
function namesRepositoryFile(key: string): boolean {
  const end = key.toLowerCase().lastIndexOf(`/${REPOSITORY_FOLDER}/`)
  return end >= 0 && reaches(key.slice(end + 1).toLowerCase(), REPOSITORY_FILE)
}

const exists = (path: string) => isOnThisHost(path) && existsSync(path)

/** The policy file, if any, that a search such as `find . -name '*.yml'` would find. `key` is its folder and its pattern. */
export const policyFoundBy = (key: string, policies: readonly string[]): string | undefined =>
  policies.find((file) => isBelow(file, parentOf(key)) && matches(lastName(key), lastName(file)) && exists(file))

/** Whether a change to the path in `key`, which may hold wildcards, would change, make or delete such a file. */
export function changesPolicy(
  key: string,
  access: 'delete' | 'create' | 'write',
  policies: readonly string[],
): boolean {
  if (namesRepositoryFile(key)) return true
  const isRepositoryFolder = lastName(key).toLowerCase() === REPOSITORY_FOLDER
  if (access === 'delete') {
    const inside = isRepositoryFolder ? [child(key, lastName(REPOSITORY_FILE))] : []
    return [...policies, ...inside].some((file) => covers(key, file) && exists(file))
  }
  // A folder or a link that is put in its place could bring a file along.
  if (isRepositoryFolder) return access === 'write' || !exists(key)
  // `folder/*` is how the guard notes an archive or a copy whose contents it cannot know.
  return !isEveryName(lastName(key)) && policies.some((file) => reaches(key, file))
}
