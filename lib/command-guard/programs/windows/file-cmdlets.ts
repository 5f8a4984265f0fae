import type { Call, MaybeOutput, Program, Programs } from '../../call.ts'
import { child, expandTilde, lastName, parentOf } from '../../paths/resolve.ts'
import { emptiedFolder, hasWildcard } from '../../paths/wildcards.ts'
import type { Values } from '../../scope.ts'
import { someName } from '../../words.ts'
import { changeFolder, returnToFolder } from '../builtins.ts'
import { copies, moves, renames } from '../files.ts'
import { reads } from '../readers.ts'
import { Parameters } from './parameters.ts'

const REGISTRY = /^(?:HK[A-Z]{2}:|Registry::|Cert:)/i
const SESSION_DRIVE = /^(?:Env|Variable|Function|Alias):/i

type Act = (call: Call, paths: Values, given: Parameters) => MaybeOutput

/** A cmdlet whose first parameter is its paths. They come from the pipeline unless that carries `content`. */
const onPaths =
  (act: Act, second?: string, piped: 'paths' | 'content' = 'paths'): Program =>
  (call) => {
    const given = new Parameters(call, 'path', ...(second ? [second] : []))
    // With paths in the pipeline, the first loose word is the second parameter.
    const shifted =
      second && piped === 'paths' && call.stdin && !given.has(second) ? new Parameters(call, second) : given
    const paths = shifted.all('path') ?? (piped === 'paths' ? call.stdin : undefined) ?? []
    if (given.whatIf) return []
    const files = paths
      .filter((path) => !SESSION_DRIVE.test(path))
      .map((path) => expandTilde(path.replace(/^(?:[\w.]+\\)?FileSystem::/i, ''), call.place.home))
    return act(call, files, shifted)
  }

/** The paths that are left after `-Filter` and `-Include`. */
function filtered(call: Call, paths: Values, given: Parameters): Values | undefined {
  const patterns = given.all('include') ?? given.all('filter')
  const folders = paths.map((path) => (path === '*' ? '.' : emptiedFolder(path.replaceAll('\\', '/'))))
  return patterns && call.state.below(folders, patterns)
}

const removeItem: Act = (call, paths, given) => {
  for (const key of paths.filter((path) => REGISTRY.test(path))) call.stop('system', key)
  // cmd's switches are a common slip here, and fail.
  const files = paths.filter((path) => !REGISTRY.test(path) && !/^\/[sqf]$/i.test(path))
  call.touch('delete', filtered(call, files, given) ?? files)
}

const writes =
  (access: 'write' | 'append'): Act =>
  (call, paths, given) => {
    const kind = given.has('append') || given.has('noclobber') ? 'append' : access
    for (const path of paths) call.save(path, given.all('value') ?? call.stdin, kind)
    return call.stdin
  }

const transfers =
  (act: typeof copies): Act =>
  (call, paths, given) => {
    call.touch('read', paths)
    act(call, filtered(call, paths, given) ?? paths, expandTilde(given.one('destination') ?? '.', call.place.home))
  }

const newItem: Act = (call, paths, given) => {
  const name = given.one('name')
  const folders = paths.length > 0 ? paths : ['.']
  const made = name === undefined ? paths : folders.map((path) => child(path, name))
  const itemType = given.one('itemtype') ?? (call.program === 'new-item' || call.program === 'ni' ? '' : 'directory')
  const replaces = given.has('force') && !/^d/i.test(itemType)
  const files = made.filter((path) => !REGISTRY.test(path))
  call.touch(replaces ? 'write' : 'create', files)
  return made
}

const listItems: Act = (call, paths, given) => {
  const folders = paths.length > 0 ? paths : ['.']
  const contents = (path: string): string => (hasWildcard(lastName(path)) ? path : child(path, '*'))
  const items = filtered(call, folders, given) ?? folders.map(contents)
  for (const item of given.has('recurse') ? items : []) call.state.searched.add(item)
  return items
}

const archives: Act = (call, paths, given) => {
  const extracts = call.program === 'expand-archive'
  const destination = given.one('destination') ?? given.one('destinationpath') ?? '.'
  call.touch('read', paths)
  call.touch(given.has('force') ? 'write' : 'create', [extracts ? child(destination, '*') : destination])
}

export const FILE_CMDLETS: Programs = {
  'remove-item rm ri del erase rd rmdir': onPaths(removeItem),
  'clear-content clc': onPaths((call, paths) => call.touch('write', paths)),
  'set-content out-file tee-object tee export-csv export-clixml': onPaths(writes('write'), 'value', 'content'),
  'add-content ac': onPaths(writes('append'), 'value', 'content'),
  'copy-item cp cpi copy': onPaths(transfers(copies), 'destination'),
  'move-item mv mi move': onPaths(transfers(moves), 'destination'),
  'rename-item ren rni': onPaths(renames, 'newname'),
  'new-item ni mkdir md': onPaths(newItem),
  'set-acl': onPaths((call, paths) => call.touch('chmod', paths), 'aclobject'),
  'compress-archive expand-archive': onPaths(archives, 'destinationpath'),
  'get-content gc cat type import-csv import-clixml format-hex': onPaths(reads),
  'select-string sls': (call) => reads(call, new Parameters(call, 'pattern', 'path').all('path') ?? call.stdin ?? []),
  'get-childitem gci ls dir': onPaths(listItems, 'filter'),
  'get-item gi resolve-path rvpa convert-path': onPaths((call, paths) => paths.map((path) => call.resolve(path))),
  'test-path': onPaths((call, paths) => {
    for (const path of paths) call.record({ kind: 'test', path: call.resolve(path), negated: false })
  }),
  'join-path': onPaths(
    (call, paths, given) => call.state.below(paths, [given.all('childpath')?.join('/') ?? '']),
    'childpath',
  ),
  'split-path': onPaths((call, paths, given) =>
    paths.map((path) => (given.has('leaf') ? lastName(path) : parentOf(call.resolve(path)))),
  ),
  'set-location cd sl chdir push-location pushd': onPaths((call, [folder]) => changeFolder(call, folder)),
  'cd..': (call) => changeFolder(call, call.word.slice(2)),
  'pop-location popd': returnToFolder,
  'get-location gl pwd': (call) => [call.cwd],
  'new-temporaryfile': (call) => [child(call.place.temp, someName('random'))],
}
