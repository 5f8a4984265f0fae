import { readFileSync, statSync } from 'node:fs'
import { keyOf, type Place } from './place.ts'
import { child, isOnThisHost, physical } from './resolve.ts'
import { covers, emptiedFolder, isBelow } from './wildcards.ts'

const MAX_DEPTH = 12

/** Whether a path is part of a worktree's files, short of all of them. */
export const isInside = (path: string, worktree: string, place: Place): boolean =>
  isBelow(emptiedFolder(path), worktree) && !covers(keyOf(worktree, place), place.keys.home)

/** A linked worktree's `.git` is a file that points into its repository. */
function isLinkedWorktree(folder: string, place: Place): boolean {
  const file = child(folder, '.git')
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false
    const target = readFileSync(file, 'utf8').replace('gitdir:', '').trim()
    return isBelow(keyOf(physical(target, folder, place.windows), place), `${place.keys.project}/.git/worktrees`)
  } catch {
    return false
  }
}

/** Whether a resolved path is inside another worktree of the workspace's repository. */
export function isInLinkedWorktree(path: string, place: Place): boolean {
  if (!isOnThisHost(path)) return false
  const names = path.split('/', MAX_DEPTH)
  const folders = names.map((_, depth) => names.slice(0, depth).join('/')).filter(Boolean)
  return folders.some((folder) => isInside(path, folder, place) && isLinkedWorktree(folder, place))
}
