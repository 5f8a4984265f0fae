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

/** V8 checks only the length of the source, and crashes on damaged code. So an entry starts with a checksum of both. */
function checksumOf(source: Buffer, code: Buffer): Buffer {
  // Loaded here, since `--help` needs no bundle.
  const { crc32 } = process.getBuiltinModule('node:zlib')
  const checksum = Buffer.alloc(CHECKSUM_BYTES)
  checksum.writeUInt32LE(crc32(code, crc32(source)))
  return checksum
}

function readEntry(file: string, source: Buffer): Buffer | undefined {
  try {
    const entry = readFileSync(file)
    const code = entry.subarray(CHECKSUM_BYTES)
    return checksumOf(source, code).equals(entry.subarray(0, CHECKSUM_BYTES)) ? code : undefined
  } catch {
    return undefined
  }
}

function writeEntry(file: string, source: Buffer, script: Script): void {
  try {
    const code = script.createCachedData()
    writeFileSync(file, Buffer.concat([checksumOf(source, code), code]))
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
  const entry = join(compiledFolder(), `${basename(file, '.cjs')}-${process.version}-${process.arch}`)
  const cachedData = readEntry(entry, source)
  const script = new Script(`(function(module,exports,require,__filename){${source}\n})`, {
    filename: file,
    cachedData,
  })
  if (!cachedData || script.cachedDataRejected) process.once('exit', () => writeEntry(entry, source, script))
  const module = { exports: {} }
  script.runInThisContext()(module, module.exports, createRequire(file), file)
  return module.exports
}
