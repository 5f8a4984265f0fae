// What deleting a path, or replacing a key file, would lose.
import { existsSync, lstatSync, readFileSync, statSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { ancestry, entriesOf, pathsIn } from '../../paths.ts'
import { checkoutOf } from '../../project.ts'
import { type ActionOf, ofKind } from '../actions.ts'
import { keyOf } from '../paths/place.ts'
import { reached } from '../paths/protection.ts'
import { isOnThisHost } from '../paths/resolve.ts'
import { hasWildcard, matches, matchesName } from '../paths/wildcards.ts'
import { isInLinkedWorktree, isInProject, isKeyFile } from '../paths/zones.ts'
import { LOCK_FILE } from '../programs/git.ts'
import { isIn } from '../tables.ts'
import { replaceUnknown } from '../words.ts'
import { lostCommits } from './commits.ts'
import { isRecursive, uncommits, unstashes } from './edits.ts'
import { cannotTell, type Inspection, type Loss } from './inspection.ts'
import { contentIds } from './own-work.ts'
import type { Index, Repository } from './repository.ts'

/** Folders that only tools write. */
const GENERATED = `
  node_modules bower_components __pycache__ .venv .tox .nox .pytest_cache .mypy_cache .ruff_cache .cache .parcel-cache
  .next .nuxt .output .svelte-kit .astro .angular .turbo .vite .gradle .dart_tool .nyc_output
`

/** Folders that hold build output, unless git tracks a file in them. */
const OUTPUT = 'dist build _build out target obj coverage htmlcov venv test-results playwright-report _site'

const GENERATED_FILE =
  /\.(?:py[co]|o|obj|class|log|tmp|orig|rej|tsbuildinfo)$|^(?:\.DS_Store|Thumbs\.db|\.eslintcache)$/

/** Tools leave one of these in a cache or a Python environment, whatever its name. */
const MARKERS = 'CACHEDIR.TAG pyvenv.cfg'

const MAX_FILES = 200_000
const MAX_SINGLE_LOOKS = 10

const isGeneratedFolder = (name: string): boolean => isIn(GENERATED, name) || name.endsWith('.egg-info')

const isGeneratedFile = (path: string): boolean => GENERATED_FILE.test(basename(path)) || LOCK_FILE.test(path)

/** Says whether a folder is build output, or is in some. Only names below `base` count. */
export const outputTest =
  (base: string, trackedFolders: ReadonlySet<string> = new Set()) =>
  (folder: string): boolean =>
    ancestry(folder)
      .filter((each) => each.length > base.length && !trackedFolders.has(each))
      .some((each) => isGeneratedFolder(basename(each)) || isIn(OUTPUT, basename(each)))

const isCheckout = (folder: string): boolean => existsSync(join(folder, '.git'))

/** The files at or below a path, and the checkouts nested there, which are not entered. */
export async function contentsOf(path: string, isOutput: (folder: string) => boolean, signal: AbortSignal) {
  const found = { files: [] as string[], checkouts: [] as string[] }
  const stats = lstatSync(path, { throwIfNoEntry: false })
  if (stats?.isFile() && !isOutput(dirname(path))) found.files.push(path)
  const folders = stats?.isDirectory() ? [path] : []
  for (const folder of folders) {
    signal.throwIfAborted()
    if (found.files.length > MAX_FILES) throw new Error(`There are more than ${MAX_FILES} files.`)
    const entries = isOutput(folder) ? [] : await readdir(folder, { withFileTypes: true })
    if (entries.some(({ name }) => isIn(MARKERS, name))) continue
    for (const entry of entries.filter(({ name }) => name !== '.git')) {
      const inner = join(folder, entry.name)
      if (entry.isFile()) found.files.push(inner)
      else if (entry.isDirectory()) (isCheckout(inner) ? found.checkouts : folders).push(inner)
    }
  }
  return found
}

/** The ids of a key file's likely copies that the command leaves alone: `.env.bak`, or the workspace's own `.env`. */
function copiesOf(path: string, inspection: Inspection): string[] {
  const stem = (file: string): string => /^\.?[^.]*/.exec(basename(file))?.[0] ?? ''
  const beside = pathsIn(dirname(path)).filter((other) => stem(other) === stem(path))
  const copies = [...beside, resolve(inspection.place.workspace, basename(path))]
  return copies.filter((copy) => copy !== path && !inspection.isDeleted(copy)).flatMap(contentIds)
}

/** Whether an untracked file holds someone else's work that has no other copy. */
export function isOnlyCopy(path: string, index: Index | undefined, inspection: Inspection): boolean {
  if (isGeneratedFile(path) || inspection.isCopied(path)) return false
  const copies = isKeyFile(path) ? copiesOf(path, inspection) : []
  const saved = { has: (id: string) => copies.includes(id) || Boolean(index?.ids.has(id)) }
  return !inspection.own.ownsFile(path, { saved, isTracked: false, root: index?.root }, copies[0] ? 'hash' : 'stat')
}

/** Of the files at or below `path`, those that git and the session could not bring back. Ignored ones pass, but not keys. */
async function unsaved(files: string[], path: string, repository: Repository, inspection: Inspection) {
  const { root } = repository
  const index = await repository.index()
  const status = await repository.status({
    folder: root,
    paths: path === root ? [] : [`:(literal)${relative(root, path)}`],
  })
  const changed = new Map(status.changed.map((file) => [file.path, file]))
  const untracked = new Set(status.untracked)
  const savedEarlier = await inspection.savedIn(repository)
  return files.filter((file) => {
    if (savedEarlier.has(file)) return false
    const entry = index.files.get(file)
    if (!entry) return (untracked.has(file) || isKeyFile(file)) && isOnlyCopy(file, index, inspection)
    const change = changed.get(file)
    if ((!change && entry.flag === 'H') || LOCK_FILE.test(file) || inspection.isCopied(file)) return false
    // What is staged stays in the index, unless the whole checkout goes.
    const staged = change && (path === root || change.blocksStash) ? undefined : entry.id
    const saved = new Set([change?.head, staged].filter((id) => id !== undefined))
    return !inspection.own.ownsFile(file, { saved, isTracked: !change || change.head !== undefined, root })
  })
}

/** The commits and stashes that a repository has and its remotes do not. A worktree's or submodule's are kept elsewhere. */
async function lostHistory(root: string, inspection: Inspection): Promise<Loss[]> {
  if (!statSync(join(root, '.git')).isDirectory() || inspection.isCopied(root)) return []
  const repository = await inspection.repository(root)
  const isClone = [...repository.config.keys()].some((key) => key.startsWith('remote.'))
  const commits = await lostCommits(
    ['--all', '--not', '--remotes', ...(isClone ? ['--tags'] : [])],
    repository,
    inspection,
  )
  return commits.map(({ name }) => ({ kind: 'unstashable', name: `${join(root, '.git')} (${name})` }))
}

/** What would be lost with a file or a folder. `only` picks some of the files. */
export async function lostWith(
  path: string,
  inspection: Inspection,
  only?: (file: string) => boolean,
): Promise<Loss[]> {
  const stats = lstatSync(path, { throwIfNoEntry: false })
  if (!stats || stats.isSymbolicLink()) return []
  if (basename(path) === '.git') return lostHistory(dirname(path), inspection)
  const folder = stats.isDirectory() ? path : dirname(path)
  const root = checkoutOf(folder)
  const base = root ?? resolve(inspection.place.workspace)
  if (relative(base, folder).split(sep).some(isGeneratedFolder)) return []

  const repository = root ? inspection.repository(root) : undefined
  const index = await repository
    ?.then((opened) => opened.index())
    .catch((error) => {
      if (!outputTest(base)(folder)) throw error
      return undefined
    })
  const found = await contentsOf(path, outputTest(base, index?.folders), inspection.signal)
  const files = only ? found.files.filter(only) : found.files
  const lost =
    repository && files.length > 0
      ? await unsaved(files, path, await repository, inspection)
      : files.filter((file) => isOnlyCopy(file, undefined, inspection))
  const losses = lost.map((name): Loss => ({ kind: isKeyFile(name) ? 'key' : 'file', name }))
  const nested = root === path && (only?.(join(root, '.git')) ?? true) ? [await lostHistory(root, inspection)] : []
  for (const checkout of found.checkouts) nested.push(await lostWith(checkout, inspection, only))
  return [losses, ...nested].flat()
}

/** The paths that a shell would make of a pattern. */
function expanded(pattern: string): string[] {
  if (!hasWildcard(pattern) || existsSync(pattern)) return [pattern]
  const glob = basename(pattern)
  return expanded(dirname(pattern)).flatMap((folder) => {
    const names = entriesOf(folder).map(({ name }) => name)
    return names.filter((name) => matchesName(glob, name)).map((name) => join(folder, name))
  })
}

/** The paths of the project, or of its other worktrees, that a word may name. The text rules have judged the rest. */
function targetsOf(word: string, access: 'delete' | 'write', inspection: Inspection): string[] {
  const { place, folders } = inspection
  return folders
    .map((folder) => replaceUnknown(reached(word, access, folder, place), '*'))
    .filter((path) => isOnThisHost(path) && (isInProject(keyOf(path, place), place) || isInLinkedWorktree(path, place)))
    .map((path) => resolve(path))
}

export async function lostWithEach(paths: string[], look: (path: string) => Promise<Loss[]> | Loss[]): Promise<Loss[]> {
  const losses: Loss[][] = []
  for (const path of paths) losses.push(await look(path))
  return losses.flat()
}

/** What `find` would take: everything below its folder that has a matching name, or is in a folder that has. */
function lostBySearch(pattern: string, inspection: Inspection): Promise<Loss[]> | Loss[] {
  const glob = basename(pattern)
  if (isGeneratedFolder(glob) || isGeneratedFile(glob)) return []
  return lostWithEach(expanded(dirname(pattern)), (folder) => {
    const isFound = (file: string): boolean =>
      relative(folder, file)
        .split(sep)
        .some((name) => matches(glob, name))
    return lostWith(folder, inspection, isFound)
  })
}

export async function lostByDelete(action: ActionOf<'file'>, inspection: Inspection): Promise<Loss[]> {
  const targets = targetsOf(action.word, 'delete', inspection)
  const bringsWork = ofKind(inspection.earlier, 'git').some((git) => unstashes(git) || uncommits(git))
  const isOutput = outputTest(resolve(inspection.place.workspace))
  if (bringsWork && isRecursive(action) && !targets.every((path) => isOutput(path) || isGeneratedFile(path)))
    cannotTell()
  if (action.searched) return lostWithEach(targets, (pattern) => lostBySearch(pattern, inspection))
  const takesFolders = !isIn('rm unlink', action.by.program)
  const counts = (path: string): boolean =>
    isRecursive(action) || isKeyFile(path) || (takesFolders && lstatSync(path).isDirectory())
  const paths = targets.flatMap(expanded).filter(existsSync).filter(counts)
  // One question to git serves all the entries of a folder.
  const [first = ''] = paths
  if (paths.length <= MAX_SINGLE_LOOKS || paths.some((path) => dirname(path) !== dirname(first) || isCheckout(path)))
    return lostWithEach(paths, (path) => lostWith(path, inspection))
  const named = new Set(paths)
  return lostWith(dirname(first), inspection, (file) => ancestry(file).some((each) => named.has(each)))
}

/** What is lost because an earlier part moves it to where the action takes it, as in `mv data old && rm -r old`. */
export function lostByMoves(inspection: Inspection): Promise<Loss[]> {
  const sources = inspection.movedIn.flatMap((path) => targetsOf(path, 'delete', inspection)).flatMap(expanded)
  return lostWithEach(sources, (path) => lostWith(path, inspection))
}

const settingsIn = (text: string): string[] =>
  text.split('\n').flatMap((line) => (/^\s*(?:#|$)/.test(line) ? [] : line.trim()))

const MAX_COMPARED_BYTES = 1 << 20

/** A key file that is written again with all its lines loses nothing. */
export function lostByOverwrite({ word, content }: ActionOf<'file'>, inspection: Inspection): Promise<Loss[]> {
  const kept = new Set(settingsIn(content?.join('\n') ?? ''))
  const losesLines = (path: string): boolean =>
    statSync(path).size > MAX_COMPARED_BYTES || !settingsIn(readFileSync(path, 'utf8')).every((line) => kept.has(line))
  const files = targetsOf(word, 'write', inspection)
    .flatMap(expanded)
    .filter((path) => existsSync(path) && statSync(path).isFile())
    .filter((path) => !inspection.needsMissing(path) && losesLines(path))
  return lostWithEach(files, (path) => lostWith(path, inspection))
}
