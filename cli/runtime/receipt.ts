import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { sha256 } from '../../lib/hash.ts'
import { peekJson } from '../os/peek-json.ts'

/** What an install of ours held when it was made. */
interface Receipt {
  v: 1
  /** The hash of each file of the upstream's own packages, by its path in the install. */
  files: Record<string, string>
  /** Of its clone, if it has one. */
  commit?: string
}

const receiptFile = (folder: string) => join(folder, 'receipt.json')
/** Types, source maps and documents never run. */
const INERT = /\.(d\.ts|map|md)$|^LICENSE$/

function hashUpstreamFiles(install: string): Receipt['files'] {
  const files: Receipt['files'] = {}
  function walk(folder: string): void {
    for (const entry of readdirSync(join(install, folder), { withFileTypes: true })) {
      const path = `${folder}/${entry.name}`
      // pnpm's command shims hold the path that the install was staged at.
      if (entry.isDirectory() && entry.name !== '.bin') walk(path)
      if (entry.isFile() && !INERT.test(entry.name))
        files[path] = sha256(readFileSync(join(install, path))).slice(0, 32)
    }
  }
  walk('node_modules/@deepseek-ai')
  return files
}

export function writeReceipt(install: string, commit?: string): void {
  const receipt: Receipt = { v: 1, files: hashUpstreamFiles(install), commit }
  writeFileSync(receiptFile(install), JSON.stringify(receipt))
}

export const readReceipt = (install: string) => peekJson(receiptFile(install)) as Receipt | undefined

/** The files that were changed, added or removed since the receipt was written. */
export function changedFiles(install: string, { files: before }: Receipt): string[] {
  const now = hashUpstreamFiles(install)
  return Object.keys({ ...before, ...now }).filter((path) => before[path] !== now[path])
}
