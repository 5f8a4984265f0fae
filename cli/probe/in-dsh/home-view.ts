/**
 * Loaded before dsh itself. Whatever this process then writes in dsh's home goes to a copy in the scratch folder, so
 * that scripted traffic reaches no plugin's real ledger or cache. A file that was written is read back from its copy.
 */
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { ancestry, isWithin, realPath } from '../../../lib/paths.ts'
import { dshHome, isProbe, stateDir } from '../../../lib/store/locations.ts'
import { stopPreloading } from '../../os/bundles.ts'
import { SCRATCH } from '../evidence.ts'

type Use = 'read' | 'write' | 'remove'

/** What each function does with its first paths, in all three of Node's styles. */
const USES: Record<string, Use[]> = {
  'access exists stat lstat readFile readdir opendir readlink realpath': ['read'],
  'writeFile appendFile truncate mkdir mkdtemp chmod chown utimes': ['write'],
  'rm rmdir unlink': ['remove'],
  'copyFile cp link': ['read', 'write'],
  rename: ['remove', 'write'],
}

const real = { ...fs }
const scratch = dirname(stateDir())
const homes = [dshHome(), realPath(dshHome())]
const homeNames = [...new Set(homes.map((home) => basename(home).toLowerCase()))]
/** Node's own loader follows the links that 0.1 makes here at each start, and it cannot be shown a copy. */
const PACKAGE_LINKS = join('profiles', 'node_modules')

/** The paths, from the home, whose copies now stand for them and for all that is inside them. */
const copied = new Set<string>()

function fromHome(target: unknown): string | undefined {
  const isPath = typeof target === 'string' || Buffer.isBuffer(target)
  if (!isPath && !(target instanceof URL && target.protocol === 'file:')) return undefined
  const given = isPath ? String(target) : fileURLToPath(target)
  // This runs for every file operation, and nearly all of them are elsewhere.
  if (isAbsolute(given) && !homeNames.some((name) => given.toLowerCase().includes(name))) return undefined
  const path = resolve(given)
  const home = homes.find((each) => isWithin(path, each))
  return home && !isWithin(path, scratch) ? relative(home, path) : undefined
}

const original = (path: string) => join(dshHome(), path)
const copyOf = (path: string) => join(scratch, SCRATCH.home, path)
const isCopied = (path: string) => ancestry(path).some((each) => copied.has(each))

/** False where the real write would be refused, so that it is made, and dsh meets the same error as in a real run. */
function makeCopy(path: string, use: Use): boolean {
  const missing = ancestry(path).findLast((each) => !real.existsSync(original(each)))
  const top = missing ?? path
  const isFolder = !missing && real.statSync(original(path)).isDirectory()
  try {
    const changed = missing || use === 'remove' ? dirname(top) : top
    if (!isFolder || use === 'remove') real.accessSync(original(changed), fs.constants.W_OK)
  } catch {
    return false
  }
  real.mkdirSync(isFolder ? copyOf(top) : dirname(copyOf(top)), { recursive: true })
  if (!missing && !isFolder) real.copyFileSync(original(top), copyOf(top), fs.constants.COPYFILE_FICLONE)
  // A folder that stays is still read in the home, since its contents are not copied.
  if (!isFolder || use === 'remove') copied.add(top)
  return true
}

function viewOf(target: unknown, use: Use): unknown {
  if (use === 'read' && copied.size === 0) return target
  const path = fromHome(target)
  if (path === undefined || path.startsWith(PACKAGE_LINKS)) return target
  return isCopied(path) || (use !== 'read' && makeCopy(path, use)) ? copyOf(path) : target
}

function redirect(owner: object, name: string, usesOf: (args: unknown[]) => (Use | undefined)[]): void {
  const inView = (args: unknown[]) => {
    const uses = usesOf(args)
    return args.map((argument, index) => (uses[index] ? viewOf(argument, uses[index]) : argument))
  }
  const target: unknown = Reflect.get(owner, name)
  if (typeof target !== 'function') return
  const redirected = new Proxy(target, {
    apply: (call, self, args) => Reflect.apply(call, self, inView(args)),
    construct: (type, args, subtype) => Reflect.construct(type, inView(args), subtype),
  })
  Reflect.set(owner, name, redirected)
}

function redirectAll(name: string, usesOf: Parameters<typeof redirect>[2]): void {
  redirect(fs, name, usesOf)
  redirect(fs, `${name}Sync`, usesOf)
  redirect(fs.promises, name, usesOf)
}

const WRITE_FLAGS = fs.constants.O_WRONLY | fs.constants.O_RDWR | fs.constants.O_CREAT
const writesWith = (flags: unknown) =>
  typeof flags === 'number' ? flags & WRITE_FLAGS : typeof flags === 'string' && /[wa+]/.test(flags)

// A worker thread loads this too, and may have been given no environment.
if (isProbe()) {
  for (const [names, uses] of Object.entries(USES)) for (const name of names.split(' ')) redirectAll(name, () => uses)
  redirectAll('open', ([, flags]) => [writesWith(flags) ? 'write' : 'read'])
  redirectAll('symlink', () => [undefined, 'write'])
  redirect(process.getBuiltinModule('node:sqlite') ?? {}, 'DatabaseSync', () => ['write'])
  syncBuiltinESMExports()
  stopPreloading('home-view')
}
