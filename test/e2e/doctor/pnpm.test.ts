import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { appendFileSync, chmodSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { test } from 'node:test'
import { createTarGzip } from 'nanotar'
import { homeAt } from '../../rig/home.ts'
import { runtimeEnv } from '../../rig/runtime.ts'
import { scratch } from '../../rig/scratch.ts'
import { sendJson, serve } from '../../rig/server.ts'
import { assertOnly, BOM, contents, doctor, homeWith, manifest } from './homes.ts'

const PUBLISHED = new Date(Date.now() - 3_600_000)

/** A home whose pnpm knows one registry, on loopback, with one package that is an hour old. */
async function homeWithRegistry(fields = {}) {
  const release = { name: 'fresh', version: '1.0.0', ...fields }
  const tarball = await createTarGzip([{ name: 'package/package.json', data: JSON.stringify(release) }])
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`
  const { url } = await serve((_, response, request) => {
    if (request.url.endsWith('.tgz')) return response.end(tarball)
    const dist = { integrity, tarball: `${url}/fresh/-/fresh-1.0.0.tgz` }
    const time = { modified: PUBLISHED, '1.0.0': PUBLISHED }
    return sendJson(response, {
      name: 'fresh',
      'dist-tags': { latest: '1.0.0' },
      versions: { '1.0.0': { ...release, dist } },
      time,
    })
  })
  const home = scratch()
  const env = {
    npm_config_registry: url,
    pnpm_config_registry: url,
    pnpm_config_update_notifier: 'false',
    pnpm_config_store_dir: scratch(),
    pnpm_config_cache_dir: scratch(),
  }
  const plugin = (...args) => homeAt(home).startDsh(['plugin', '--profile', 'headless', ...args], { env }).done
  return { home, env, plugin, workspace: join(home, 'profiles/headless/pnpm-workspace.yaml') }
}

const ANY_AGE = '--config.minimum-release-age=0'

test('a version under the minimum age is named, with when it matures and an exclusion that works', async () => {
  const { home, env, plugin, workspace } = await homeWithRegistry()
  assert.equal((await plugin('add', 'fresh', ANY_AGE)).code, 0)
  assert.match((await plugin('add', 'fresh@1.0.0')).output, /MINIMUM_RELEASE_AGE_VIOLATION/)
  const untouched = contents(home)
  const report = await doctor(home, [], { env })
  const failures = report.failures()
  assertOnly(failures, 'release-age', /holds fresh@1\.0\.0/)
  const hoursLeft = (Date.parse(failures[0].detail.match(/until (\S+Z)/)[1]) - PUBLISHED.getTime()) / 3_600_000
  assert.equal(Math.round(hoursLeft), 24)
  assert.deepEqual(contents(home), untouched)
  appendFileSync(workspace, `${failures[0].fix.match(/minimumReleaseAgeExclude.*/)[0]}\n`)
  assert.equal((await plugin('remove', 'fresh')).code, 0)
})

test("pnpm's placeholder for a build verdict, and a store that has moved, are named and never decided", async () => {
  const { home, env, plugin, workspace } = await homeWithRegistry({ scripts: { install: 'exit 0' } })
  assert.match((await plugin('add', 'fresh', ANY_AGE)).output, /ERR_PNPM_IGNORED_BUILDS/)
  appendFileSync(workspace, 'minimumReleaseAge: 0\n')
  env.pnpm_config_store_dir = scratch()
  assert.match((await plugin('remove', 'fresh')).output, /ERR_PNPM_UNEXPECTED_STORE/)
  const undecided = readFileSync(workspace, 'utf8')
  const [builds, store, ...rest] = (await doctor(home, ['--fix', '--yes'], { env })).failures()
  assert.match(builds.detail, /pnpm-workspace\.yaml:\d+: allowBuilds\.fresh is neither true nor false/)
  assert.ok(store.detail.includes(`pnpm now uses ${env.pnpm_config_store_dir}`))
  assert.deepEqual([rest, readFileSync(workspace, 'utf8')], [[], undecided])
})

test('--quick sees the store of another pnpm major, an unbuilt git plugin, and a BOM in a plain dependency', async () => {
  const fromGit = { ...JSON.parse(manifest()), dependencies: { plug: 'git+file:///plug.git' } }
  const home = homeWith({
    store: { 'node_modules/.modules.yaml': 'packageManager: pnpm@10.8.0\nstoreDir: /store/v10\n' },
    git: { 'package.json': JSON.stringify(fromGit) },
    bom: { 'package.json': manifest([], ['lib']), 'node_modules/lib/package.json': `${BOM}{}` },
  })
  const report = await doctor(home, ['--quick'])
  assertOnly(
    report.failures('store'),
    'pnpm-store',
    /pnpm@10\.8\.0 with the store \/store\/v10, but the pnpm in use is 11/,
  )
  assert.match(report.find('allow-builds', 'git').fix, /add "plug: true" under allowBuilds/)
  assertOnly(report.failures('bom'), 'dependencies', /lib.package\.json:1: .*byte order mark/)
})

test('pnpm 12 does not suit the store of pnpm 10, and a pnpm that gives no answer is no pass', {
  skip: process.platform === 'win32',
}, async () => {
  const store = scratch({ 'v10/file': '' })
  const home = homeWith({ old: { 'node_modules/.modules.yaml': `storeDir: ${JSON.stringify(join(store, 'v10'))}` } })
  async function storeUnder(version) {
    const folder = scratch({ pnpm: `#!/bin/sh\n[ "$1" = --version ] && echo ${version}` })
    chmodSync(join(folder, 'pnpm'), 0o755)
    const env = { PATH: [folder, runtimeEnv().PATH].join(delimiter) }
    return (await doctor(home, ['--quick'], { env })).find('pnpm-store')
  }
  assert.match((await storeUnder('12.0.0')).detail, /but the pnpm in use is 12\.0\.0/)
  const silent = await storeUnder('13.0.0')
  assert.deepEqual([silent.status, /did not say which store/.test(silent.detail)], ['warn', true])
})

test('a dependency whose path was split at a space, or whose update changed nothing, is a warning', async () => {
  const needing = (spec) => JSON.stringify({ ...JSON.parse(manifest()), dependencies: { lib: spec } })
  const home = homeWith({
    split: { 'package.json': needing('link:../My') },
    stale: { 'package.json': needing('^2.0.0'), 'node_modules/lib/package.json': '{"version":"1.4.0"}' },
  })
  const report = await doctor(home, ['--quick'])
  assertOnly(report.warnings('split'), 'dependencies', /from \.\.\/My, which does not exist/, /without spaces/)
  assertOnly(report.warnings('stale'), 'dependencies', /lib \^2\.0\.0, which is installed at 1\.4\.0/)
})
