// `node scripts/with-dsh.cjs FILE…` runs a TypeScript file once the build and the pinned dsh are in place.
const { spawnSync } = require('node:child_process')
const { existsSync, readFileSync } = require('node:fs')
const { join } = require('node:path')
const { buildIfStale, installIfStale } = require('./build.cjs')

const root = join(__dirname, '..')

/** @param {string[]} args */
function runOrExit(args) {
  const { status } = spawnSync(process.execPath, ['--import', 'tsx', ...args], { cwd: root, stdio: 'inherit' })
  if (status !== 0) process.exit(status ?? 1)
}

function hasPinnedDsh() {
  try {
    const { node, entry, path } = JSON.parse(readFileSync(join(root, '.cache/dsh-npm.json'), 'utf8'))
    const { version } = JSON.parse(readFileSync(join(entry, '../../package.json'), 'utf8'))
    const pin = JSON.parse(readFileSync(join(root, 'upstream.lock'), 'utf8'))
    return version === pin.npm.version && [node, entry, ...path].every((file) => existsSync(file))
  } catch {
    return false
  }
}

/** @param {string[]} args */
function withDsh(args) {
  installIfStale()
  buildIfStale()
  if (!hasPinnedDsh()) runOrExit(['test/rig/provision.ts'])
  runOrExit(args)
}

module.exports = { withDsh }
if (require.main === module) withDsh(process.argv.slice(2))
