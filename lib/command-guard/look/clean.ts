// What `git clean` would lose. With `-x` it takes ignored files that nobody has named, so those count too.
import { existsSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import type { Options } from '../options.ts'
import { matches } from '../paths/wildcards.ts'
import { isKeyFile } from '../paths/zones.ts'
import { isIn } from '../tables.ts'
import { contentsOf, isOnlyCopy, lostWith, lostWithEach, outputTest } from './deletes.ts'
import type { Inspection, Loss } from './inspection.ts'
import type { Pathspecs, Repository } from './repository.ts'

export async function lostByCleaning(
  options: Options,
  pathspecs: Pathspecs,
  repository: Repository,
  inspection: Inspection,
): Promise<Loss[]> {
  const { root } = repository
  const earlier = inspection.gitsIn(root)
  const [status, index, savedEarlier] = await Promise.all([
    repository.status(pathspecs),
    repository.index(),
    inspection.savedIn(repository),
  ])
  const changesIgnores = inspection.earlier.some(
    (action) => action.kind === 'file' && /ignore$|exclude$/.test(action.word),
  )
  const unstages = earlier.some(
    ({ subcommand, options }) => isIn('reset restore rm', subcommand) && !options.has('--hard'),
  )
  const unstaged = unstages ? status.changed.filter(({ head }) => !head).map(({ path }) => path) : []
  const untracked = options.has('-X') ? [] : [...status.untracked, ...unstaged]
  const ignored = options.has('-x', '-X') || changesIgnores ? status.ignored : []

  const excluded = options.has('-X')
    ? []
    : options.values('-e', '--exclude').map((glob) => glob.replace(/^\/|\/$/g, ''))
  const isExcluded = (path: string): boolean => {
    const names = relative(root, path).split(sep)
    const forms = names.flatMap((name, at) => [name, names.slice(0, at + 1).join('/')])
    return excluded.some((glob) => forms.some((form) => matches(glob, form)))
  }
  const entersFolders = options.has('-d') || options.operands.length > 0
  const isTaken = (path: string): boolean =>
    !isExcluded(path) && (entersFolders || dirname(path) === root || index.folders.has(dirname(path)))
  const takesCheckouts = options.count('-f', '--force') > 1
  const isOutput = outputTest(root, index.folders)

  const lostAt = (kind: Loss['kind']) => async (path: string) => {
    if (existsSync(join(path, '.git'))) return takesCheckouts ? lostWith(path, inspection) : []
    const { files, checkouts } = await contentsOf(path, isOutput, inspection.signal)
    const lost = savedEarlier.has(path)
      ? []
      : files.filter((file) => isTaken(file) && isOnlyCopy(file, index, inspection))
    const nested = await lostWithEach(takesCheckouts ? checkouts : [], (each) => lostWith(each, inspection))
    return [...lost.map((name): Loss => ({ kind: isKeyFile(name) ? 'key' : kind, name })), ...nested]
  }
  return [
    ...(await lostWithEach(untracked.filter(isTaken), lostAt('file'))),
    ...(await lostWithEach(ignored.filter(isTaken), lostAt('unstashable'))),
  ]
}
