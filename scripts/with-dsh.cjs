// `node scripts/with-dsh.cjs FILE…` runs a TypeScript file once the build and each pinned dsh are in place.
const { spawnSync } = require('node:child_process')
const { hash } = require('node:crypto')
const { existsSync, readFileSync } = require('node:fs')
const { join } = require('node:path')
const { buildIfStale, installIfStale } = require('./build.cjs')

const root = join(__dirname, '..')

/** @param {string[]} args */
function runOrExit(args) {
  const { status } = spawnSync(process.execPath, ['--import', 'tsx', ...args], { cwd: root, stdio: 'inherit' })
  if (status !== 0) process.exit(status ?? 1)
}

/** @param {string} source */
function isProvisioned(source) {
  try {
    const { lock, node, entry, path } = JSON.parse(readFileSync(join(root, `.cache/dsh-${source}.json`), 'utf8'))
    const isCurrent = lock === hash('sha256', readFileSync(join(root, 'upstream.lock')))
    return isCurrent && [node, entry, ...path].every((file) => existsSync(file))
  } catch {
    return false
  }
}

/** @param {string[]} args */
function withDsh(args) {
  installIfStale()
  buildIfStale()
  const missing = ['wheel', 'npm', 'pip'].filter((source) => !isProvisioned(source))
  if (missing.length > 0) runOrExit(['test/rig/provision.ts', ...missing])
  runOrExit(args)
}

module.exports = { withDsh }
if (require.main === module) withDsh(process.argv.slice(2))
