import { tmpdir } from 'node:os'
import { checkoutOf, projectOf } from '../../project.ts'
import { supremeDir } from '../../store/locations.ts'
import { REPOSITORY_FILE } from '../../vocabulary.ts'
import { harnessOf } from './harness.ts'
import { teamFilesOf } from './policies.ts'
import {
  absolute,
  child,
  expandTilde,
  followLinks,
  isOnThisHost,
  isRoot,
  isWindowsPath,
  POSIX,
  physical,
} from './resolve.ts'
import { isBelow, isWithin } from './wildcards.ts'

interface PlaceOptions {
  workspace: string
  home: string
  /** Default: `.dsh` in the home. */
  dshHome?: string
  /** Our state, where it is not in dsh's home. */
  stateDir?: string
  /** This machine's temp folders, besides the usual ones. Default: Node's. */
  temps?: readonly string[]
  /** Where this dsh serves its web app, if it does. */
  webPort?: number | undefined
}

/** The folders that give a path its meaning. None of them need exist. */
export interface Place {
  workspace: string
  home: string
  dshHome: string
  temp: string
  webPort: number | undefined
  windows: boolean
  /** Whether names that differ only in case are one file. */
  caseless: boolean
  /** The same folders, and more, in the form that `keyOf` gives, for comparing. */
  keys: {
    workspace: string
    home: string
    /** Absent when the workspace is a home folder, above one, or a drive root. */
    project: string | undefined
    temps: readonly string[]
    caches: readonly string[]
    /** Folders in a temp or cache folder that are not disposable, because real work lives in them. */
    lasting: readonly string[]
    /** The files and folders that hold dsh's configuration and our state. */
    harness: readonly string[]
    /** The project's own policy file, and the `--with` files of the home's profiles. */
    policies: readonly string[]
    /** The identities of those files that have hard links. */
    hardLinked: ReadonlySet<string>
  }
}

const POSIX_TEMPS = ['/tmp', '/var/tmp', '/dev/shm', '/private/tmp', '/private/var/tmp']
const WINDOWS_TEMPS = ['C:/Windows/Temp', 'C:/Temp', 'C:/tmp']

/** The folders in a home whose contents their tools fetch or build again. */
const CACHES = ['.cache', '.npm', 'Library/Caches', 'Library/Developer/Xcode/DerivedData', 'AppData/Local/npm-cache']
/** Downloaded models take hours to fetch, and a login is kept beside them. */
const COSTLY_CACHES = ['.cache/huggingface', '.cache/torch', '.cache/lm-studio', '.cache/modelscope']

export const keyOf = (path: string, { caseless }: Pick<Place, 'caseless'>): string =>
  caseless ? path.toLowerCase() : path

/** A workspace may also be a share that is written with forward slashes. */
export const isOnWindows = (workspace: string): boolean => isWindowsPath(workspace) || /^\/\/[^/]/.test(workspace)

export function placeOf(options: PlaceOptions): Place {
  const windows = isOnWindows(options.workspace)
  const caseless = windows || process.platform === 'darwin'
  const key = (path: string): string => keyOf(path, { caseless })
  const real = (path: string): string => physical(path, absolute(process.cwd(), '/', POSIX), { windows })
  const workspace = real(options.workspace)
  const home = real(options.home)
  const stockDshHome = followLinks(child(home, '.dsh'))
  const dshHome = options.dshHome ? real(options.dshHome) : stockDshHome

  const temp = windows ? child(home, 'AppData/Local/Temp') : '/tmp'
  const hostTemp = windows === (process.platform === 'win32') ? (options.temps ?? [tmpdir()]).map(real) : []
  const temps = [temp, ...hostTemp, ...(windows ? WINDOWS_TEMPS : POSIX_TEMPS)]
    .map(key)
    .filter((folder) => !isRoot(folder) && folder !== key(home))
  const inHome = (folder: string): string => key(child(home, folder))
  const caches = CACHES.map(inHome)
  // Of `/tmp/job/app`, all of `/tmp/job` is kept.
  const topFolders = (path: string): string[] =>
    [...temps, ...caches]
      .filter((folder) => isBelow(path, folder))
      .map((folder) => path.split('/', folder.split('/').length + 1).join('/'))
  const lasting = [...[workspace, home, dshHome].map(key).flatMap(topFolders), ...COSTLY_CACHES.map(inHome)]

  const dshHomes = [...new Set([dshHome, stockDshHome])]
  const stateFolders = dshHomes.map((folder) => absolute(supremeDir(folder), '/', { windows }))
  if (options.stateDir) stateFolders.push(real(options.stateDir))
  const roots = isOnThisHost(workspace) ? [projectOf(workspace), checkoutOf(workspace) ?? workspace] : [workspace]
  const files = [...roots.map((root) => child(root, REPOSITORY_FILE)), ...stateFolders.flatMap(teamFilesOf)]
  const named = [...new Set(files.map((file) => absolute(file, '/', { windows })))]
  const found = harnessOf(dshHomes, [...new Set(stateFolders)], named)
  const keysOf = (paths: string[]) => [...new Set(paths.map(key))]
  const guarded = { harness: keysOf(found.paths), policies: keysOf(found.policies), hardLinked: found.hardLinked }

  const broad = isRoot(workspace) || isWithin(key(home), key(workspace))
  const project = broad ? undefined : key(workspace)
  const keys = { workspace: key(workspace), home: key(home), project, temps, caches, lasting, ...guarded }
  return { workspace, home, dshHome, temp, webPort: options.webPort, windows, caseless, keys }
}

/** The absolute path, with `/` separators, after `~`, `..` and symbolic links. */
export const resolvePath = (path: string, place: Place, cwd = place.workspace): string =>
  physical(expandTilde(path, place.home), cwd, place)
