// Starts on Node built-ins alone: `npx supreme` runs this in a clone that has no node_modules.
const { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } = require('node:fs')
const { join } = require('node:path')

const root = join(__dirname, '..')
const SOURCES = [
  'browser',
  'cli',
  'lib',
  'plugins',
  'compositions',
  'package.json',
  'scripts/bundle.ts',
  'scripts/bundle-browser.ts',
  'scripts/price-catalog.ts',
]
const LOCK = join(root, '.cache', 'building')
/** A lock this old was left by a build that was killed. */
const LOCK_LIFETIME_MS = 60_000

/** @param {string} path */
const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

/** @param {string} folder */
const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))

/** @type {(path: string, time: number) => boolean} */
function changedSince(path, time) {
  const stats = statSync(path, { throwIfNoEntry: false })
  if (!stats) return false
  if (stats.mtimeMs > time) return true
  return stats.isDirectory() && readdirSync(path).some((name) => changedSince(`${path}/${name}`, time))
}

function isStale() {
  const builtAt = modifiedAt(join(root, 'dist/THIRD-PARTY-NOTICES.txt'))
  return SOURCES.some((source) => changedSince(join(root, source), builtAt))
}

/** @type {(command: string, args: string[], shell?: boolean) => void} */
function runOrExit(command, args, shell = false) {
  // Children write to stderr, so that `--json` output stays one document.
  const { status } = require('node:child_process').spawnSync(command, args, { cwd: root, stdio: [0, 2, 2], shell })
  if (status === 0) return
  console.error(`supreme: the build failed. Fix the error above, then run "npm ci" in ${root}`)
  process.exit(2)
}

function installIfStale() {
  const current = Object.entries(manifestIn(root).devDependencies).every(([name, spec]) => {
    const folder = join(root, 'node_modules', name)
    // An alias is written npm:NAME@VERSION.
    return existsSync(join(folder, 'package.json')) && manifestIn(folder).version === spec.split('@').at(-1)
  })
  if (current) return
  console.error('supreme: installing the build tools')
  // An outer npm hands its own settings down, such as --global or --dry-run, so these are spelled out.
  const here = '--prefix=. --global=false --dry-run=false --include=dev --include=optional'
  runOrExit(`npm ci ${here} --ignore-scripts --no-audit --no-fund --loglevel=error`, [], true)
}

/** Two commands in one checkout must not build over each other. */
function waitForLock() {
  mkdirSync(join(root, '.cache'), { recursive: true })
  // A recursive mkdir returns nothing when the folder is already there.
  while (!mkdirSync(LOCK, { recursive: true })) {
    const takenAt = modifiedAt(LOCK)
    if (takenAt && Math.abs(Date.now() - takenAt) > LOCK_LIFETIME_MS) unlock()
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100)
  }
}

const unlock = () => rmSync(LOCK, { recursive: true, force: true })

function buildIfStale() {
  if (!isStale()) return
  waitForLock()
  // Ctrl-C then ends the child and not this process, which can still unlock.
  const outlive = () => {}
  process.on('exit', unlock).on('SIGINT', outlive)
  if (isStale()) {
    installIfStale()
    runOrExit(process.execPath, ['--import', 'tsx', 'scripts/bundle.ts'])
  }
  process.off('exit', unlock).off('SIGINT', outlive)
  unlock()
}

module.exports = { buildIfStale, installIfStale }
if (require.main === module) buildIfStale()
