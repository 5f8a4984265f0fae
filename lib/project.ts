import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { ancestry, isWithin, realPath } from './paths.ts'

/** The folder that one of git's one-line files names. Undefined where there is no such file. */
function folderNamedIn(file: string): string | undefined {
  try {
    const named = readFileSync(file, 'utf8').replace(/^gitdir:/, '')
    return resolve(dirname(file), named.trim())
  } catch {
    return undefined
  }
}

/** The nearest folder at or above `folder` that git checked out: a repository, a submodule or a worktree. */
export const checkoutOf = (folder: string): string | undefined =>
  ancestry(realPath(resolve(folder))).find((each) => existsSync(join(each, '.git')))

/** The root of the folder's git repository, with a worktree counted as its main one, or else the folder. Runs no git. */
export function projectOf(folder: string): string {
  const checkout = checkoutOf(folder)
  if (!checkout) return realPath(resolve(folder))
  const gitFolder = folderNamedIn(join(checkout, '.git'))
  const shared = gitFolder && folderNamedIn(join(gitFolder, 'commondir'))
  if (!shared) return checkout
  // An archive can hold a `.git` file that names a trusted project. That project's own list of worktrees decides.
  const listed = isWithin(realPath(gitFolder), realPath(shared)) && folderNamedIn(join(gitFolder, 'gitdir'))
  if (!listed || realPath(dirname(listed)) !== checkout) return checkout
  // A bare repository has no main worktree. One that is kept as `.git` or `.bare` stands for the folder around it.
  return realPath(basename(shared).startsWith('.') ? dirname(shared) : shared)
}
