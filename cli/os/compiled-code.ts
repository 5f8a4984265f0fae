/**
 * Keeps compiled code between runs. It is kept beside dsh itself: the agent's commands may write to Node's default
 * folder, and would inherit NODE_COMPILE_CACHE. A cache that is damaged or cannot be written only costs time.
 */
import { readFileSync, writeFileSync } from 'node:fs'
import Module, { createRequire } from 'node:module'
import { basename, join } from 'node:path'
import { Script } from 'node:vm'
import { runtimeFolder } from '../../lib/store/locations.ts'

const compiledFolder = () => join(runtimeFolder(), 'compiled')

/** Turns on Node's own cache for the modules that this process loads from now on. It makes the folder. */
export const cacheModules = (): void => void Module.enableCompileCache?.(compiledFolder())

const CHECKSUM_BYTES = 4

/** An entry starts with a checksum of itself and of what it was made from. V8 checks neither, and may crash. */
function checksumOf(madeFrom: Buffer, data: Buffer): Buffer {
  // Loaded here, since `--help` needs no bundle.
  const { crc32 } = process.getBuiltinModule('node:zlib')
  const checksum = Buffer.alloc(CHECKSUM_BYTES)
  checksum.writeUInt32LE(crc32(data, crc32(madeFrom)))
  return checksum
}

const entryFile = (name: string) => join(compiledFolder(), `${name}-${process.version}-${process.arch}`)

/** What `writeEntry` kept under this name, if it is whole and was made from the same bytes. */
export function readEntry(name: string, madeFrom: Buffer): Buffer | undefined {
  try {
    const entry = readFileSync(entryFile(name))
    const data = entry.subarray(CHECKSUM_BYTES)
    return checksumOf(madeFrom, data).equals(entry.subarray(0, CHECKSUM_BYTES)) ? data : undefined
  } catch {
    return undefined
  }
}

export function writeEntry(name: string, madeFrom: Buffer, data: Buffer): void {
  try {
    writeFileSync(entryFile(name), Buffer.concat([checksumOf(madeFrom, data), data]))
  } catch {
    // Until dsh has first run there is no folder, and no command leaves one behind.
  }
}

/**
 * As `require`, for one of our bundles. Node's own cache is missing from Node 20, and holds only a file's top level.
 * This one is written at exit, so it holds every function that has run.
 */
export function requireCached(file: string): unknown {
  if (process.env.NODE_DISABLE_COMPILE_CACHE) return createRequire(file)(file)
  const source = readFileSync(file)
  const name = basename(file, '.cjs')
  const cachedData = readEntry(name, source)
  const script = new Script(`(function(module,exports,require,__filename){${source}\n})`, {
    filename: file,
    cachedData,
  })
  if (!cachedData || script.cachedDataRejected)
    process.once('exit', () => writeEntry(name, source, script.createCachedData()))
  const module = { exports: {} }
  script.runInThisContext()(module, module.exports, createRequire(file), file)
  return module.exports
}
