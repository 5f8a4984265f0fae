// `npm run test:windows [FILE…]`: on Linux, runs tests in Windows Node under Wine, then with PowerShell 7.
// See docs/windows.md.
import { spawnSync } from 'node:child_process'
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { findOnPath } from '../../cli/os/search-path.ts'
import { CACHE, NODE, PRELOAD, ROOT, stage, windowsPath } from './stage.ts'

const TESTS = [
  'test/windows/commands.ts',
  'test/windows/system.ts',
  'test/cli/profile/plan.test.ts',
  'test/cli/profile/transaction.test.ts',
]
const DEADLINE_MS = 30 * 60_000

const prefix = join(CACHE, 'prefix')
const temp = join(ROOT, 'temp')
const env = {
  PATH: process.env.PATH,
  HOME: CACHE,
  LANG: 'C.UTF-8',
  WINEPREFIX: prefix,
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree,mshtml=',
  NODE_OPTIONS: `--require ${JSON.stringify(windowsPath(PRELOAD))}`,
  // Node 24 crashes under Wine, and the wheel has been unpacked on Linux only.
  SUPREME_TEST_DSH: 'npm',
  STAGED_TEMP: windowsPath(temp),
}

/** Through a file, because Windows programs cannot write to a Linux pipe. */
function wine(program: string, ...args: string[]) {
  const log = join(CACHE, 'output.txt')
  const output = openSync(log, 'w')
  const { status } = spawnSync(program, args, {
    cwd: ROOT,
    env,
    stdio: ['ignore', output, output],
    timeout: DEADLINE_MS,
  })
  closeSync(output)
  return { status, output: readFileSync(log, 'utf8') }
}

if (findOnPath('wine').length === 0) {
  console.error('Wine is not on PATH. On Debian: apt-get install --no-install-recommends wine wine64')
  process.exit(2)
}
const named = process.argv.slice(2)
const tests = await stage(named.length > 0 ? named : TESTS)
rmSync(temp, { recursive: true, force: true })
mkdirSync(temp)
try {
  if (!existsSync(prefix)) wine('wine', 'winecfg', '-v', 'win10')
  for (const test of tests) {
    const { status, output } = wine('wine', NODE, '--test-reporter=spec', windowsPath(test))
    console.log(`${output}${basename(test)} ended with code ${status}\n`)
    if (status !== 0) process.exitCode = 1
  }
} finally {
  // Ends only the processes of this prefix.
  wine('wineserver', '-k')
}
if (named.length === 0) {
  const args = ['--import', 'tsx', '--test-reporter=spec', 'test/windows/powershell.ts']
  if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0) process.exitCode = 1
}
