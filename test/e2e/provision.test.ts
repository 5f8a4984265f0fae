import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { chmodSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { createTarGzip } from 'nanotar'
import { findOnPath } from '../../cli/os/search-path.ts'
import { stageFolder } from '../../cli/os/staged-folder.ts'
import { findInstall } from '../../cli/runtime/install.ts'
import { readLock } from '../../cli/runtime/lock.ts'
import { installNode, installPnpm, provisionTools } from '../../cli/runtime/provision/tools.ts'
import { checkUnmodified } from '../../cli/runtime/receipt.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { commitAll, sourceRepository } from '../rig/distribution.ts'
import { HEADLESS, realHome } from '../rig/installation.ts'
import { ONLINE, run } from '../rig/process.ts'
import { cold } from '../rig/programs.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'
import { sendJson, serve } from '../rig/server.ts'

const lock = readLock()
const posixOnly = { skip: process.platform === 'win32' }
const ourOwn = () => ({ DSH_UPSTREAM_ROOT: undefined, SUPREME_RUNTIME_DIR: scratch() })

/** The few files of the upstream that name a release, committed under these tags. */
function upstream(...tags: string[]) {
  const vendored = Object.entries(lock.framework).map(([name, version], index) => [
    `vendor/${index}/package.json`,
    JSON.stringify({ name, version }),
  ])
  const folder = scratch({
    ...Object.fromEntries(vendored),
    'apps/cli/package.json': JSON.stringify({ name: '@deepseek-ai/dsh', version: lock.version }),
  })
  const git = commitAll(folder)
  for (const tag of tags) git('tag', '--no-sign', tag)
  return ['--source', 'git', '--upstream-url', pathToFileURL(folder).href]
}

test('--source git refuses another commit, another version and a branch, and keeps nothing', async () => {
  const source = upstream(lock.tag, 'dsh-v9.9.9')
  const env = ourOwn()
  for (const [ref, expected] of [
    [[], new RegExp(`Commit mismatch: .* but the pin is ${lock.commit}`)],
    [['--upstream-ref', 'dsh-v9.9.9'], /Version mismatch/],
    [['--upstream-ref', 'main'], /main is a branch/],
    [['--upstream-ref', 'absent'], /git exited with code 128:.*absent/s],
  ] as const) {
    const { code, check } = await realHome().json(['setup', ...source, ...ref], { env })
    assert.equal(code, 2)
    assert.match(check('clone').detail, expected)
  }
  assert.deepEqual(readdirSync(env.SUPREME_RUNTIME_DIR), [])
})

test('--source git at the pinned tag installs the wheel, and any later change shows', async () => {
  const dsh = realHome()
  const args = ['setup', ...HEADLESS, ...upstream(lock.tag), '--upstream-ref', lock.tag]
  const { json, output } = await dsh.json(args, { env: { ...ourOwn(), ...ONLINE } })
  assert.deepEqual([json.ok, json.dsh?.source, json.dsh?.version], [true, 'git', lock.version], output)

  const install = findInstall(dsh.home, '')
  assert.ok(install)
  assert.deepEqual(readdirSync(install.location), ['clone', 'node_modules', 'receipt.json'])
  const finding = async () => (await checkUnmodified(install, dsh.home)).detail
  assert.match(await finding(), /are as installed, and the clone is clean/)
  writeFileSync(join(install.location, 'clone/note.txt'), '')
  assert.match(await finding(), /clone .* has changed.*note\.txt/)
  renameSync(install.entry, `${install.entry}.old`)
  assert.match(await finding(), /2 file\(s\) of dsh changed, such as .*bin\.js/)
})

test('move-pin finds the wheels of a tag, their hashes and their Landlock launcher', cold, async () => {
  const checkout = sourceRepository(scratch())
  symlinkSync(join(packageRoot, 'node_modules'), join(checkout, 'node_modules'))
  const file = join(checkout, 'upstream.lock')
  writeFileSync(file, JSON.stringify({ ...lock, version: '0.0.1', tag: 'old', framework: {}, wheels: {} }))
  const args = ['run', 'move-pin', '--', lock.tag, ...upstream(lock.tag).slice(-1)]
  const { code, output } = await run('npm', args, { cwd: checkout, env: ONLINE })
  assert.equal(code, 0, output)
  const moved = JSON.parse(readFileSync(file, 'utf8'))
  assert.deepEqual({ ...moved, commit: lock.commit }, lock)
  assert.notEqual(moved.commit, lock.commit)
})

/** A registry on loopback that serves `respond`, and a machine with npm and these scripts on PATH. */
async function machine(t, scripts: Record<string, string>, respond) {
  const asked: string[] = []
  const registry = await serve((_body, response, { url = '' }) => {
    asked.push(url)
    respond(response, url, registry.url)
  })
  const bin = scratch(scripts)
  for (const name of Object.keys(scripts)) chmodSync(join(bin, name), 0o755)
  for (const name of ['node', 'npm', 'mkdir', 'ln']) symlinkSync(findOnPath(name)[0], join(bin, name))
  const saved = { ...process.env }
  t.after(() => Object.assign(process.env, saved))
  const runtime = scratch()
  Object.assign(process.env, {
    PATH: bin,
    SUPREME_RUNTIME_DIR: runtime,
    npm_config_registry: registry.url,
    npm_config_cache: scratch(),
    npm_config_fetch_retries: '0',
  })
  return { asked, runtime }
}

const notFound = (response) => sendJson(response, {}, 404)

test("--source npm installs from the user's registry", async () => {
  const asked: string[] = []
  const registry = await serve((_body, response, { url = '' }) => asked.push(url) && notFound(response))
  const env = { ...ourOwn(), npm_config_registry: registry.url, pnpm_config_store_dir: scratch() }
  const { code, check } = await realHome().json(['setup', '--source', 'npm'], { env })
  assert.equal(code, 2)
  assert.match(check('dsh').detail, /^pnpm install exited with code 1:.*FETCH_404/s)
  assert.ok(asked.length > 0)
  assert.deepEqual(readdirSync(env.SUPREME_RUNTIME_DIR), [])
})

/** What a later run does to the folders of runs that have ended. */
const stageLater = (runtime: string) => stageFolder(join(runtime, 'other'), () => false, mkdirSync)
const endedPid = () => spawnSync(process.execPath, ['--version']).pid

test('a conda client is preferred for Node, which stays in the folder that conda was given', posixOnly, async (t) => {
  const conda = `#!/bin/sh\nmkdir -p "$5/bin" && ln -s '${process.execPath}' "$5/bin/node" && printf %s "$5" > "$5/prefix"`
  const { asked, runtime } = await machine(t, { conda }, notFound)
  writeFiles(runtime, { [`conda-${endedPid()}-killed/node/half`]: '' })
  // Of two at once, one is kept.
  await Promise.all([installNode(() => {}), installNode(() => {})])
  const prefix = readFileSync(join(runtime, 'node-24/prefix'), 'utf8')
  assert.deepEqual([readdirSync(join(prefix, 'bin')), asked], [['node'], []])
  assert.deepEqual(readdirSync(runtime), [basename(dirname(prefix)), 'node-24'])
  assert.deepEqual(readdirSync(dirname(prefix)), ['KEEP.txt', 'node'])
})

test('a Node that was moved from its conda folder is found there again, for good', posixOnly, async (t) => {
  const { runtime } = await machine(t, { pnpm: '#!/bin/sh\necho 10.5.2' }, notFound)
  const setUpWith = (prefix: string) => {
    writeFiles(runtime, {
      'node-24/lib/pkgconfig/libcrypto.pc': `# \nprefix=${prefix}\n`,
      'node-24/ssl/cert.pem': 'CAs',
    })
    return provisionTools('*', { home: scratch(), mayInstall: false, progress() {} })
  }
  const prefix = join(runtime, `.staging-${endedPid()}-x/new`)
  await setUpWith(prefix)
  await stageLater(runtime)
  assert.equal(readFileSync(join(prefix, 'ssl/cert.pem'), 'utf8'), 'CAs')

  const elsewhere = scratch()
  await setUpWith(join(elsewhere, '.staging-1-x/new'))
  assert.deepEqual(readdirSync(elsewhere), [])
})

test('pnpm 10.5.0, which refuses the frozen lockfile, is passed over', posixOnly, async (t) => {
  await machine(t, { pnpm: '#!/bin/sh\necho 10.5.0' }, notFound)
  await assert.rejects(provisionTools('*', { home: scratch(), mayInstall: false, progress() {} }), { step: 'pnpm' })
})

test('when conda fails, the npm build is announced as a community one', posixOnly, async (t) => {
  const { asked } = await machine(t, { mamba: '#!/bin/sh\necho no channel; exit 1' }, notFound)
  const said: string[] = []
  await assert.rejects(
    installNode((line) => said.push(line)),
    { step: 'node', message: /404/ },
  )
  assert.match(said.join('\n'), /no channel.*a community build/s)
  assert.match(asked[0], /^\/node-/)
})

test('a download that does not match its pinned hash is refused', posixOnly, async (t) => {
  const tarball = await createTarGzip([
    { name: 'package/package.json', data: `{"name":"pnpm","version":"${lock.pnpm}"}` },
  ])
  const { runtime } = await machine(t, {}, (response, url, registry) => {
    if (url.endsWith('.tgz')) return response.end(tarball)
    const versions = { [lock.pnpm]: { name: 'pnpm', version: lock.pnpm, dist: { tarball: `${registry}/pnpm.tgz` } } }
    sendJson(response, { name: 'pnpm', versions })
  })
  await assert.rejects(
    installPnpm(() => {}),
    { message: /EINTEGRITY/, fix: /pinned hash/ },
  )
  assert.deepEqual(readdirSync(runtime), [])
})
