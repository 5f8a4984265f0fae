import type { Touch } from '../actions.ts'
import type { Call, MaybeOutput } from '../call.ts'
import type { Access } from '../paths/protection.ts'
import { child, expandTilde, parentOf } from '../paths/resolve.ts'
import type { Values } from '../scope.ts'
import { lookupIn } from '../tables.ts'
import { DOWNLOADED, isUnknown, shown, someName, startsUnknown, unknown } from '../words.ts'
import { destructiveSql, isScratchDatabase } from './sql.ts'

/** One call of a library function, with what is known of its arguments. A list is several values. */
export interface FunctionUse {
  call: Call
  /** The dotted name before the function's own: `shutil` in `shutil.rmtree`. */
  owner: string
  /** The path that it is a method of, as in `Path('x').unlink()`. */
  subject: Values | undefined
  args: readonly Values[]
  /** Every name and string in the code. */
  tokenTexts: ReadonlySet<string>
  /** Whether its arguments hold a name, such as `recursive`. */
  mentions(name: string): boolean
}

type LibraryFunction = (use: FunctionUse) => MaybeOutput

const pathsOf = ({ subject, args }: FunctionUse): Values => subject ?? args[0] ?? []

const touchAll = ({ call }: FunctionUse, access: Touch, paths: Values = []): void =>
  call.touch(
    access,
    paths.map((path) => expandTilde(path, call.place.home)),
  )

/** Programs hold most paths in variables that we cannot follow, so only a recursive delete needs a known one. */
const touch = (use: FunctionUse, access: Touch, paths: Values = []): void =>
  touchAll(use, access, paths.filter(startsKnown))

const startsKnown = (path: string): boolean => !startsUnknown(path)

const touches =
  (access: Access): LibraryFunction =>
  (use) =>
    touch(use, access, pathsOf(use))
const deletesTree: LibraryFunction = (use) => touchAll(use, 'delete', pathsOf(use))
const deletes: LibraryFunction = (use) => (use.mentions('recursive') ? deletesTree(use) : touches('delete')(use))

const transfers =
  (access: 'read' | 'move'): LibraryFunction =>
  (use) => {
    const [source, destination] = use.subject ? [use.subject, ...use.args] : use.args
    touch(use, access, source)
    touch(use, 'write', destination)
    const [from, to] = [source?.[0], destination?.[0]].map((path) => path && use.call.resolve(path))
    if (from && to) use.call.record({ kind: access === 'move' ? 'move' : 'copy', from, to })
  }

const FILE_MODULE = /(?:^|\.)(?:os|shutil|fs[\w-]*|promises|File|FileUtils|Deno|)$/

/** Only where the owner is a file module: lists have a `remove` too, and strings a `replace`. */
const ofFileModule =
  (act: LibraryFunction): LibraryFunction =>
  (use) =>
    FILE_MODULE.test(use.owner) && !use.subject ? act(use) : undefined

const joins: LibraryFunction = ({ call, subject, args }) => {
  const [first = ['.'], ...rest] = subject ? [subject, ...args] : args
  return rest.reduce((folders, names) => call.state.below(folders, names), first)
}

const runs: LibraryFunction = ({ call, args: [command = [], ...rest], tokenTexts }) => {
  call.state.runsElsewhere ||= tokenTexts.has('cwd')
  // `run(['ls', '-l'], cwd=x)` has the whole command first, and `spawn('ls', ['-l'])` has only the program there.
  const words = command.length > 1 ? command : [...command, ...rest.filter((values) => !values.every(isUnknown)).flat()]
  if (command.length === 1 && (words.length === 1 || /\s/.test(command[0] ?? '')))
    call.interpret(call.place.windows ? 'cmd' : 'bash', command[0] ?? '')
  else call.run(words)
  call.wrapper = false
}

const ofProcessModule: LibraryFunction = (use) =>
  /^(?:subprocess|sp|child_?[pP]rocess|cp|)$/.test(use.owner) ? runs(use) : undefined

/** What a listing of a folder gives: all its names, or only some if the code has an `if` anywhere. */
const everyName = ({ tokenTexts }: FunctionUse): string => (tokenTexts.has('if') ? someName('match') : '*')

const opens: LibraryFunction = (use) => {
  const [paths, [mode = ''] = []] = use.subject ? [use.subject, ...use.args] : use.args
  if (/^(?:[wx][bt+]*|rb?\+b?)$/.test(mode)) touch(use, 'write', paths)
  else touch(use, /^a[bt+]*$/.test(mode) ? 'append' : 'read', paths)
}

const sends: LibraryFunction = ({ call, args: [[url = ''] = []] }) => {
  call.sendsTo(url)
  return [DOWNLOADED]
}

export const variable = (call: Call, name: string): Values => call.scope.get(name) ?? [unknown(`$${name}`)]

const FUNCTIONS: Record<string, LibraryFunction> = {
  'rmtree rm_rf rm_r remove_dir remove_entry remove_entry_secure remove_tree removeSync emptyDir emptyDirSync rimraf rimrafSync':
    deletesTree,
  'rm rmSync rmdir rmdirSync unlink unlinkSync rm_f removedirs': deletes,
  'remove delete': ofFileModule(deletes),
  'writeFile writeFileSync createWriteStream write_text write_bytes file_put_contents truncate truncateSync writeTextFile':
    touches('write'),
  write: ofFileModule(touches('write')),
  'appendFile appendFileSync': touches('append'),
  'readFile readFileSync createReadStream read_text read_bytes file_get_contents readTextFile': touches('read'),
  read: (use) => (use.subject?.includes(DOWNLOADED) ? use.subject : ofFileModule(touches('read'))(use)),
  'open openSync fopen': opens,
  'rename renameSync move mv replace': ofFileModule(transfers('move')),
  'copy copy2 copyfile copytree copyFile copyFileSync cp cpSync cp_r': ofFileModule(transfers('read')),
  'system popen Popen execSync execFile execFileSync spawn spawnSync shell_exec passthru check_call check_output getoutput':
    runs,
  'run call': ofProcessModule,
  'execute executescript query': (use) => {
    if (use.owner === 'os') return runs(use)
    const loss = destructiveSql(use.args[0]?.[0] ?? '')
    const isDisposable = (text: string): boolean => text === ':memory:' || isScratchDatabase(text)
    if (loss && ![...use.tokenTexts].some(isDisposable)) use.call.stop('database', loss)
  },
  'map array_map': (use) =>
    /^(?:unlink|os\.(?:remove|unlink)|shutil\.rmtree)$/.test(shown(use.args[0]?.[0] ?? ''))
      ? touch(use, 'delete', use.args[1])
      : undefined,
  sync: (use) => (use.owner === 'rimraf' ? touchAll(use, 'delete', use.args[0]) : undefined),
  'exec eval': (use) =>
    use.args[0]?.includes(DOWNLOADED) ? use.call.stop('remote-script', use.call.program) : ofProcessModule(use),
  'fetch urlopen Request': sends,
  'request get post put patch': (use) => {
    const first = use.args[0]?.[0] ?? ''
    if (use.owner.endsWith('environ')) return variable(use.call, first)
    return /^https?:\/\//.test(first) || /^(?:requests|httpx|axios|https?)$/.test(use.owner) ? sends(use) : undefined
  },
  'connect create_engine from_url createConnection createClient MongoClient Redis WebSocket': ({ call, args }) =>
    call.sendsToUrls(args.flat()),
  chdir: ({ call, args: [[folder = '.'] = []] }) => call.scope.moveTo(call.resolve(folder)),

  'Path PurePath Pathname join joinpath resolve glob rglob iglob globSync': joins,
  'expanduser expand_path abspath realpath normpath absolute str String list sorted decode split': pathsOf,
  dirname: (use) => pathsOf(use).map((path) => parentOf(use.call.resolve(path))),
  'listdir readdirSync': (use) => [everyName(use)],
  format: ({ subject, args }) => subject?.map((text) => text.replace('{}', () => args[0]?.[0] ?? '')),
  walk: (use) => pathsOf(use).map((folder) => child(folder, someName('match'))),
  iterdir: (use) => use.subject?.map((folder) => child(folder, everyName(use))),
  'home homedir': ({ call }) => [call.place.home],
  'getcwd cwd pwd': ({ call }) => [call.cwd],
  'gettempdir tmpdir': ({ call }) => [call.place.temp],
  'mkdtemp mkdtempSync TemporaryDirectory mktmpdir': ({ call }) => [child(call.place.temp, someName('random'))],
  getenv: ({ call, args }) => variable(call, args[0]?.[0] ?? ''),
}

/** The standard-library functions of Python, Node, Perl, Ruby and PHP that touch files or build paths. */
export const findFunction = lookupIn(FUNCTIONS)
