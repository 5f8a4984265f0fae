import assert from 'node:assert/strict'
import { chmodSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { findInstall, installAt, lineInUse, lineToInstall } from '../../../cli/runtime/install.ts'
import { PLATFORM } from '../../../cli/runtime/lock.ts'
import { pinnedFolder } from '../../../cli/runtime/runtime-folder.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'

const IN_PROJECT = 'node_modules/@deepseek-ai/dsh'
const COMMAND = process.platform === 'win32' ? 'dsh.cmd' : 'dsh'

const dshFiles = (folder: string, version: string) => ({
  [`${folder}/package.json`]: JSON.stringify({ name: '@deepseek-ai/dsh', version, bin: { dsh: 'lib/bin.js' } }),
  [`${folder}/lib/bin.js`]: '',
})

function onPath(script: string, files = {}) {
  const folder = scratch({ [COMMAND]: script, ...files })
  chmodSync(join(folder, COMMAND), 0o755)
  process.env.PATH = folder
}

test.beforeEach(() => {
  delete process.env.DSH_UPSTREAM_ROOT
  Object.assign(process.env, { PATH: '', SUPREME_RUNTIME_DIR: scratch() })
})

for (const [kind, folder, named] of [
  ['a project', IN_PROJECT, '.'],
  ['its package', IN_PROJECT, IN_PROJECT],
  ['its entry point', IN_PROJECT, `${IN_PROJECT}/lib/bin.js`],
  ['a checkout', 'apps/cli', '.'],
  ['a global prefix', `lib/${IN_PROJECT}`, '.'],
]) {
  test(`dsh is found when given ${kind}`, () => {
    const root = scratch(dshFiles(folder, '1.0.0'))
    assert.equal(installAt(join(root, named), 'named')?.entry, join(root, folder, 'lib/bin.js'))
  })
}

for (const [kind, script] of Object.entries({
  "npm's batch file": '"%_prog%"  "%dp0%\\node_modules\\@deepseek-ai\\dsh\\lib\\bin.js" %*\r\n',
  "pnpm's batch file": 'node  "%~dp0\\node_modules\\@deepseek-ai\\dsh\\lib\\bin.js" %*\r\n',
  "pnpm's shell script": `exec "$basedir/node"  "$basedir/${IN_PROJECT}/lib/bin.js" "$@"\n`,
})) {
  test(`dsh is found behind ${kind}`, () => {
    const root = scratch({ '测试 a/shim': script, ...dshFiles(`测试 a/${IN_PROJECT}`, '1.0.0') })
    assert.equal(installAt(join(root, '测试 a/shim'), 'path')?.version, '1.0.0')
  })
}

test('the order is: named, last used, on PATH, pinned', () => {
  const home = scratch()
  assert.equal(findInstall(home), undefined)
  writeFiles(pinnedFolder(lineToInstall(scratch())), dshFiles(IN_PROJECT, 'pinned'))
  assert.equal(findInstall(home)?.version, 'pinned')
  onPath(`node "$basedir/${IN_PROJECT}/lib/bin.js"`, dshFiles(IN_PROJECT, 'on PATH'))
  assert.equal(findInstall(home)?.version, 'on PATH')
  const location = scratch(dshFiles('.', 'last used'))
  writeFiles(home, { 'supreme/dsh.json': JSON.stringify({ v: 1, source: 'named', location, node: '' }) })
  assert.equal(findInstall(home)?.version, 'last used')
  process.env.DSH_UPSTREAM_ROOT = scratch(dshFiles('.', 'variable'))
  assert.equal(findInstall(home)?.version, 'variable')
  assert.equal(findInstall(home, scratch(dshFiles('.', 'flag')))?.version, 'flag')
})

test("the user's dsh is never swapped for the pin: one that is unusable is reported", () => {
  writeFiles(pinnedFolder(lineToInstall(scratch())), dshFiles(IN_PROJECT, 'pinned'))
  onPath('#!/bin/sh\nexit 0\n')
  assert.throws(() => findInstall(scratch()), { message: /the dsh on PATH, does not lead to/, fix: /setup --pinned/ })
  assert.throws(() => findInstall(scratch(), join(scratch(), 'typo')), /does not exist/)
  const checkout = scratch(dshFiles('apps/cli', '1.0.0'))
  rmSync(join(checkout, 'apps/cli/lib'), { recursive: true })
  assert.throws(() => findInstall(scratch(), checkout), { message: /bin\.js is missing/, fix: /^Build/ })
})

/** Files as `pkg` puts them in an executable, among other bytes that name the same assets. */
function packedExecutable(files: Record<string, string>) {
  const sized = (text: string) => [Buffer.from(new BigUint64Array([BigInt(text.length)]).buffer), Buffer.from(text)]
  const archive = Object.values(files).join('')
  const places = Object.entries(files).map(([path, text]) => [`/node/${path}`, [archive.indexOf(text), text.length]])
  const manifest = JSON.stringify({ entrypoint: '/snapshot/node/start.mjs', offsets: Object.fromEntries(places) })
  const assets = ['__pkg_archive__', archive, '__pkg_manifest__', manifest].flatMap(sized)
  return Buffer.concat([Buffer.from('getAsset("__pkg_manifest__")'), ...assets])
}

const posixOnly = { skip: process.platform === 'win32' }
const EXECUTABLE = `deepseek-harness-sdk-runtime-${PLATFORM.replace('darwin', 'macos')}`
const ROWS = 'node_modules/@deepseek-ai/dsh-base/cordis.patch.yml'
const executableOf = (version: string) => packedExecutable({ ...dshFiles(IN_PROJECT, version), [ROWS]: '[]' })
const inSite = (site: string) => `${site}/deepseek_harness_runtime/runtime/${EXECUTABLE}`
const scriptOf = (python: string) => `#!${python}\nfrom deepseek_harness_runtime import main\n`

for (const [kind, site, named] of [
  ["a virtual environment's script", 'lib/python3.12/site-packages', 'bin/dsh'],
  ['a virtual environment', 'lib/python3.12/site-packages', '.'],
  ["Debian's script", 'lib/python3.11/dist-packages', 'bin/dsh'],
  ["Windows' launcher", 'Lib/site-packages', 'Scripts/dsh.exe'],
  ['the script of pip install --target', '.', 'bin/dsh'],
  ['the executable', 'any', inSite('any')],
]) {
  test(`pip's dsh is found, with its rows, when given ${kind}`, () => {
    const scripts = { 'bin/dsh': scriptOf('/absent/python3'), 'Scripts/dsh.exe': `MZ\0${scriptOf('python.exe')}` }
    const root = scratch({ ...scripts, [inSite(site)]: executableOf('2.0.0') })
    const install = installAt(join(root, named), 'named')
    assert.deepEqual([install?.version, install?.executable], ['2.0.0', join(root, inSite(site))])
    assert.equal(readFileSync(join(install.root, '../../..', ROWS), 'utf8'), '[]')
  })
}

test("pip's dsh is found behind a version manager's shim, and among several Pythons", posixOnly, () => {
  const sites = ['lib/python3.10/site-packages', 'lib/python3.12/site-packages']
  const root = scratch({ [inSite(sites[0])]: executableOf('older'), [inSite(sites[1])]: executableOf('in use') })
  const python = join(root, 'shims/python3')
  writeFiles(root, {
    'shims/python3': `#!/bin/sh\necho '${join(root, sites[1], 'deepseek_harness_runtime/__init__.py')}'\n`,
    'shims/dsh': '#!/bin/sh\nexec pyenv exec dsh "$@"\n',
    'bin/dsh': scriptOf(python),
  })
  chmodSync(python, 0o755)
  for (const script of ['shims/dsh', 'bin/dsh']) assert.equal(installAt(join(root, script), 'path')?.version, 'in use')
})

test('the executable is found on PATH by either name, and is read again once replaced', posixOnly, () => {
  const file = join(scratch({ [EXECUTABLE]: executableOf('2.0.0') }), EXECUTABLE)
  chmodSync(file, 0o755)
  process.env.PATH = dirname(file)
  assert.equal(findInstall(scratch())?.version, '2.0.0')
  process.env.PATH = scratch()
  symlinkSync(file, join(process.env.PATH, 'dsh'))
  writeFileSync(file, executableOf('2.0.10'))
  assert.equal(findInstall(scratch())?.version, '2.0.10')
})

test('an executable that is cut short at any point is reported, with a way on', () => {
  const whole = executableOf('2.0.0')
  for (let length = 0; length < whole.length; length += 7) {
    const file = join(scratch({ [EXECUTABLE]: whole.subarray(0, length) }), EXECUTABLE)
    assert.throws(() => findInstall(scratch(), file), { message: /that can be read/, fix: /setup --pinned/ })
  }
})

const OLD_LOG = { 'sessions/project/one/session.jsonl.zstd': '' }
const NEW_LOG = { 'sessions/project/one/session.v4.jsonl.zstd': '' }
const LINKS = { 'profiles/node_modules/any': '' }
const remembering = (fields: object) => ({
  'supreme/dsh.json': JSON.stringify({ v: 1, source: 'pinned', location: '/absent', node: '', ...fields }),
})

for (const [kind, files, line] of [
  ['nothing', {}, undefined],
  ['only a profile, which both lines write alike', { 'profiles/web/package.json': '{}' }, undefined],
  ['settings.yaml', { 'settings.yaml': '' }, '0.1'],
  ['shared links', LINKS, '0.1'],
  ['an old session', OLD_LOG, '0.1'],
  ['flat credentials', { '.credentials.yaml': '\uFEFFDEEPSEEK_API_KEY: "x"\r\n' }, '0.1'],
  ['versioned credentials', { ...LINKS, '.credentials.yaml': '\uFEFFversion: 1\r\n' }, '0.2'],
  ['imported settings', { ...LINKS, 'settings.yaml.imported': '' }, '0.2'],
  ['a new session beside an old', { ...OLD_LOG, ...NEW_LOG }, '0.2'],
  ['settings that 0.2 has yet to import', { ...NEW_LOG, 'settings.yaml': '' }, '0.1'],
  ["the last release's setup", remembering({}), '0.1'],
  ['a move to 0.2', { ...LINKS, ...remembering({ line: '0.2' }) }, '0.2'],
  ['a move back', { ...NEW_LOG, ...remembering({ line: '0.1' }) }, '0.1'],
  ["the user's own upgrade since setup", { ...NEW_LOG, ...remembering({ source: 'path' }) }, '0.2'],
] as const) {
  test(`a home with ${kind} shows use by ${line ?? 'no line'}`, () => assert.equal(lineInUse(scratch(files)), line))
}

test("a home is never given another line's pin, even if only that one is installed", () => {
  writeFiles(pinnedFolder('0.2'), dshFiles(IN_PROJECT, 'wheel'))
  assert.equal(findInstall(scratch(NEW_LOG))?.version, 'wheel')
  assert.equal(findInstall(scratch(OLD_LOG)), undefined)
  assert.equal(findInstall(scratch(remembering({}))), undefined)
})

test('the 0.1 pin keeps the folder that the last release installed it in', () => {
  assert.equal(pinnedFolder('0.1'), join(String(process.env.SUPREME_RUNTIME_DIR), 'dsh-0.1.0-rc.8-0a0e1f6a'))
})
