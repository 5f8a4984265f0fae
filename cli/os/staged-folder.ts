import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { renameWhenFree } from './files.ts'
import { hasEnded } from './processes.ts'

const STAGING = /^\.staging-(\d+)-/

export const removeFolder = (folder: string): void => rmSync(folder, { recursive: true, force: true, maxRetries: 5 })

function removeAbandoned(parent: string): void {
  for (const name of readdirSync(parent)) {
    const owner = name.match(STAGING)?.[1]
    if (owner && hasEnded(Number(owner))) removeFolder(join(parent, name))
  }
}

/** An empty folder to build `folder` in. If this process is killed, the next one to stage there removes it. */
export function stagingBeside(folder: string): string {
  const parent = dirname(folder)
  mkdirSync(parent, { recursive: true })
  removeAbandoned(parent)
  return mkdtempSync(join(parent, `.staging-${process.pid}-`))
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
