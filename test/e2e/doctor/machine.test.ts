import assert from 'node:assert/strict'
import { once } from 'node:events'
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, renameSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { delimiter, dirname, join } from 'node:path'
import { describe, test } from 'node:test'
import { linkedHome } from '../../rig/home.ts'
import { runtime } from '../../rig/runtime.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'
import { until } from '../../rig/until.ts'
import { assertOnly, doctor, dshRoot, homeWith, PATCH } from './homes.ts'

const posix = { skip: process.platform === 'win32' }
const APP = 'node_modules/@deepseek-ai/dsh'

function programs(scripts: Record<string, string>) {
  const folder = scratch(
    Object.fromEntries(Object.entries(scripts).map(([name, body]) => [name, `#!/bin/sh\n${body}\n`])),
  )
  for (const name of Object.keys(scripts)) chmodSync(join(folder, name), 0o755)
  return folder
}

/** An environment in which these folders are all that doctor can find programs in. */
const only = (...folders: string[]) => ({
  PATH: folders.join(delimiter),
  HOME: scratch(),
  NVM_DIR: scratch(),
  SUPREME_RUNTIME_DIR: scratch(),
  DSH_UPSTREAM_ROOT: '',
})

/** The real dsh's own package at `path` in a new project, its dependencies linked in flat beside it. */
function reinstalled(path: string, files = {}, source?: string) {
  const project = scratch({ 'package.json': '{}', ...files })
  const nested = join(dshRoot(source), 'node_modules')
  cpSync(dshRoot(source), join(project, path), { recursive: true, filter: (from) => from !== nested })
  if (existsSync(nested)) symlinkSync(nested, join(project, path, 'node_modules'), 'junction')
  const modules = join(dshRoot(source), '../..')
  const scoped = readdirSync(join(modules, '@deepseek-ai')).map((name) => `@deepseek-ai/${name}`)
  mkdirSync(join(project, 'node_modules/@deepseek-ai'), { recursive: true })
  for (const name of [...readdirSync(modules).filter((each) => !/^(?:\.|@deepseek-ai$)/.test(each)), ...scoped]) {
    const isReplaced = name === '@deepseek-ai/dsh' || `node_modules/${name}/package.json` in files
    if (!isReplaced) symlinkSync(join(modules, name), join(project, 'node_modules', name), 'junction')
  }
  return project
}

const stub = (version, source) =>
  scratch({
    'package.json': JSON.stringify({ name: '@deepseek-ai/dsh', version, bin: { dsh: 'lib/bin.js' } }),
    'lib/bin.js': source,
  })

describe('dsh', () => {
  test('is healthy as a checkout built from source', async () => {
    const report = await doctor(homeWith({ headless: {} }), ['--dsh', reinstalled('apps/cli')])
    assert.deepEqual([report.failures(), report.warnings(), report.find('sandbox').status], [[], [], 'pass'])
  })

  test('that is absent is a failure, and the home is still checked', async () => {
    const report = await doctor(homeWith({ headless: { [PATCH]: '' } }), [], { env: only(dirname(runtime().node)) })
    assert.deepEqual(
      report.failures().map(({ id }) => id),
      ['dsh', 'patch'],
    )
    assert.match(report.find('dsh').fix, /setup/)
    assert.deepEqual([report.find('pnpm').status, report.json.dsh.version, report.code], ['warn', null, 1])
  })

  test('that only exits 0 proves nothing, whether it is a script on PATH or a release', posix, async () => {
    const onPath = await doctor(scratch(), [], { env: only(programs({ dsh: 'exit 0' }), dirname(runtime().node)) })
    assertOnly(onPath.failures(), 'dsh', /does not lead to an install/)
    const silent = await doctor(scratch(), ['--quick', '--dsh', stub('0.1.5-rc.1', '// import.meta.main')])
    assert.match(silent.find('dsh').detail, /gave no version .* exited with code 0 and printed nothing/)
    assert.match(silent.find('dsh').fix, /Node 24\.2/)
    assert.match(silent.find('pin').detail, /0\.1\.5-rc\.1 is untested/)
  })

  test('of 0.1 whose framework has floated is named as why it does not boot, with the versions', async () => {
    const HMR = 'node_modules/@deepseek-ai/cordis-plugin-hmr'
    const project = reinstalled(
      APP,
      {
        [`${HMR}/package.json`]: JSON.stringify({
          name: '@deepseek-ai/cordis-plugin-hmr',
          version: '1.0.19',
          type: 'module',
        }),
        [`${HMR}/index.js`]: 'export function apply() {}',
      },
      'npm',
    )
    const report = await doctor(homeWith({ headless: {} }), ['--dsh', project])
    assertOnly(report.failures(), 'boot', /hmr 1\.0\.19 \(pinned: 1\.0\.16\).*HMR service/, /setup --pinned/)
  })

  test("of 0.2 has its framework compared with that line's own pin", async () => {
    const floated = JSON.stringify({ name: '@deepseek-ai/cordis', version: '4.0.1' })
    const project = reinstalled(APP, { 'node_modules/@deepseek-ai/cordis/package.json': floated }, 'wheel')
    const report = await doctor(scratch(), ['--quick', '--dsh', project])
    assertOnly(report.warnings(), 'pin', /floated.*: @deepseek-ai\/cordis 4\.0\.1 \(pinned: 4\.0\.5\)\./)
  })

  test('that started before the bundle was installed must be restarted', {
    skip: process.platform !== 'linux',
  }, async (t) => {
    const { home, startDsh } = linkedHome()
    const { child, output, done } = startDsh(['web', '--no-open', '--port', '0'])
    t.after(() => child.kill() && done)
    await until(() => output.stdout.includes('http://'), 'dsh listens')
    assert.deepEqual((await doctor(home, ['--quick'])).warnings(), [])
    const bundle = join(home, 'profiles/web/node_modules/dsh-supreme')
    renameSync(bundle, `${bundle}.new`)
    renameSync(`${bundle}.new`, bundle)
    assertOnly((await doctor(home, ['--quick'])).warnings(), 'restart', new RegExp(`process ${child.pid}`))
  })
})

describe('Node', posix, () => {
  test('that is too old and first on PATH fails the dsh that a user starts by name', async () => {
    const old = programs({ node: 'echo v22.14.0' })
    symlinkSync(runtime('npm').entry, join(old, 'dsh'))
    const report = await doctor(scratch(), ['--quick'], { env: only(old, dirname(runtime().node)) })
    assertOnly(report.failures(), 'node', /node \(22\.14\.0\), but dsh needs \^22\.19/)
  })

  test('is judged by its features too, and every copy is listed when none will do', async () => {
    const needsNode99 = stub('0.1.0-rc.8', 'console.log("0.1.0-rc.8")')
    writeFiles(needsNode99, {
      'package.json': JSON.stringify({
        name: '@deepseek-ai/dsh',
        version: '9.0.0',
        bin: 'lib/bin.js',
        engines: { node: '>=99' },
      }),
    })
    const nodeCheck = async (...scripts) => {
      const env = only(...scripts.map((node) => programs({ node })))
      return (await doctor(scratch(), ['--dsh', needsNode99], { env })).find('node').detail
    }
    assert.match(await nodeCheck('echo v22.14.0', 'exit 1'), /needs Node >=99.*\(22\.14\.0\), .*\(does not run\)/)
    assert.match(await nodeCheck('echo v99.0.0 undefined function function'), /lacks zlib\.createZstdDecompress,/)
  })
})

test('a port that another program holds is a warning', async (t) => {
  const server = createServer().listen(0, '127.0.0.1')
  t.after(() => server.close())
  await once(server, 'listening')
  const { port } = server.address() as any
  const home = scratch({ [`profiles/web/${PATCH}`]: `- { id: webserver, config: { host: 127.0.0.1, port: ${port} } }` })
  const report = await doctor(home)
  const warnings = report.warnings().filter(({ detail }) => !detail.includes('this config replaces'))
  assertOnly(warnings, 'port', new RegExp(`port ${port} \\(EADDRINUSE\\)`))
  assert.equal(report.find('sandbox', 'web').status, 'pass')
})
