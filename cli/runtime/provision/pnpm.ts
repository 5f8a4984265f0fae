import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isProgram } from '../../os/search-path.ts'
import { stageFolder } from '../../os/staged-folder.ts'
import { readLock } from '../lock.ts'
import { NODE_VARIABLE, privatePnpm } from '../pnpm.ts'
import { privatePnpmFolder } from '../runtime-folder.ts'
import { installPackage, pinnedTools } from './npm-package.ts'
import type { Progress } from './step.ts'

/** npm's own shims would run pnpm on the first Node on PATH, which may be too old for it. */
const SHIMS = {
  pnpm: [
    '#!/bin/sh',
    'basedir=${0%/*}',
    `exec "\${${NODE_VARIABLE}:-node}" "$basedir/../node_modules/pnpm/bin/pnpm.mjs" "$@"\n`,
  ].join('\n'),
  'pnpm.cmd': [
    '@setlocal',
    `@if not defined ${NODE_VARIABLE} set "${NODE_VARIABLE}=node"`,
    `@"%${NODE_VARIABLE}%" "%~dp0..\\node_modules\\pnpm\\bin\\pnpm.mjs" %*\r\n`,
  ].join('\r\n'),
}

export function installPnpm(progress: Progress): Promise<void> {
  const { pnpm } = pinnedTools()
  const isWhole = () => isProgram(privatePnpm())
  progress(`Installing a private pnpm ${pnpm.version}`)
  return stageFolder(privatePnpmFolder(readLock()), isWhole, async (folder) => {
    const fix = `Install pnpm ${pnpm.version} yourself and put it on PATH, then run this again.`
    await installPackage(folder, pnpm, { id: 'pnpm', fix, progress })
    mkdirSync(join(folder, 'bin'))
    for (const [name, text] of Object.entries(SHIMS)) writeFileSync(join(folder, 'bin', name), text, { mode: 0o755 })
  })
}
