import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { renameWhenFree } from './files.ts'
import { hasEnded } from './processes.ts'

const STAGING = /^(?:\.staging|conda)-(\d+)-/
const KEEP_NOTE = 'KEEP.txt'

export const removeFolder = (folder: string): void => rmSync(folder, { recursive: true, force: true, maxRetries: 5 })

function removeAbandoned(parent: string): void {
  for (const name of readdirSync(parent)) {
    const owner = name.match(STAGING)?.[1]
    const folder = join(parent, name)
    if (owner && hasEnded(Number(owner)) && !existsSync(join(folder, KEEP_NOTE))) removeFolder(folder)
  }
}

/** An empty folder to build `folder` in. If this process is killed, the next one to stage there removes it. */
export function stagingBeside(folder: string, name: '.staging' | 'conda' = '.staging'): string {
  const parent = dirname(folder)
  mkdirSync(parent, { recursive: true })
  removeAbandoned(parent)
  return mkdtempSync(join(parent, `${name}-${process.pid}-`))
}

/** Spares a staging folder that removal, and tells whoever finds it why. */
export function keepStaging(staging: string, why: string): void {
  writeFileSync(join(staging, KEEP_NOTE), why)
  // It was made private, and an image may be set up by one user and run by another.
  chmodSync(staging, 0o755)
}

/** Of two runs at once the first to finish wins, and the other uses its result. */
export function moveIntoPlace(staged: string, folder: string): void {
  try {
    if (!existsSync(folder)) renameWhenFree(staged, folder)
  } catch (error) {
    if (!existsSync(folder)) throw error
  }
}

/** Makes `folder` appear whole or not at all, unless it `isWhole` already. `fill` creates it under another name. */
export async function stageFolder(
  folder: string,
  isWhole: () => boolean,
  fill: (staged: string) => Promise<void> | void,
): Promise<void> {
  const existed = existsSync(folder)
  if (existed && isWhole()) return
  const staging = stagingBeside(folder)
  try {
    if (existed) renameSync(folder, join(staging, 'damaged'))
    await fill(join(staging, 'new'))
    moveIntoPlace(join(staging, 'new'), folder)
  } finally {
    removeFolder(staging)
  }
}
