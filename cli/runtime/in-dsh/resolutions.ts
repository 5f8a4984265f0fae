/**
 * Node spends much of dsh's boot on finding which file each import means. Within an install of ours the answers never
 * change, so they are kept from one start to the next.
 */
import { existsSync, statSync } from 'node:fs'
import Module from 'node:module'
import { basename, join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { VERSION } from '../../../lib/vocabulary.ts'
import { readEntry, writeEntry } from '../../os/compiled-code.ts'
import { receiptFile } from '../runtime-folder.ts'

/** The file, as a URL from the install's folder, and its format. */
type Resolution = [path: string, format: string | null | undefined]

/** On older ones, hooks have faults that would break other people's plugins. This is the oldest that was tried. */
function hasSoundHooks(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
  return major > 24 || (major === 24 && minor >= 16)
}

/** Any option but a limit, such as `--max-old-space-size`, may change how imports resolve. */
const hasOtherOptions = () => /(?:^|\s)-(?!-max-)/.test(process.env.NODE_OPTIONS ?? '')

/** `entry` is `INSTALL/node_modules/@deepseek-ai/dsh/lib/bin.js`. Only an install of ours has a receipt. */
export function keepResolutions(entry: string): void {
  const install = join(entry, '../../../../..')
  const receipt = statSync(receiptFile(install), { throwIfNoEntry: false })
  if (!receipt || !hasSoundHooks() || hasOtherOptions()) return
  const inside = `${pathToFileURL(install).href}/`
  const [name, madeFrom] = [basename(install), Buffer.from(`${VERSION} ${inside} ${receipt.mtimeMs}`)]
  const kept = readEntry(name, madeFrom)
  const known = new Map<string, Resolution>(kept ? JSON.parse(kept.toString()) : [])
  const count = known.size

  Module.registerHooks({
    resolve(specifier, context, next) {
      const { parentURL, conditions } = context
      if (!parentURL?.startsWith(inside) || Module.isBuiltin(specifier)) return next(specifier, context)
      const folder = parentURL.slice(inside.length, parentURL.lastIndexOf('/'))
      const key = `${folder} ${specifier} ${[...conditions].includes('require')}`
      const [path, format] = known.get(key) ?? []
      const url = inside + path
      // Where a file has gone, Node's own error is the one that `doctor` can read.
      if (path && existsSync(fileURLToPath(url))) return { url, format: format ?? undefined, shortCircuit: true }
      const resolved = next(specifier, context)
      const isFixed = resolved.url.startsWith(inside) && !resolved.url.includes('?')
      if (isFixed) known.set(key, [resolved.url.slice(inside.length), resolved.format])
      return resolved
    },
  })
  process.once('exit', () => {
    if (known.size > count) writeEntry(name, madeFrom, Buffer.from(JSON.stringify([...known])))
  })
}
