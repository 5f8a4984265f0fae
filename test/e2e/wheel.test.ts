import assert from 'node:assert/strict'
import { existsSync, readdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { PLATFORM, readLock } from '../../cli/runtime/lock.ts'
import { homeAt, linkedHome } from '../rig/home.ts'
import { realHome } from '../rig/installation.ts'
import { bash, call } from '../rig/model.ts'
import { scratch } from '../rig/scratch.ts'
import { sendJson, serve } from '../rig/server.ts'
import { until } from '../rig/until.ts'

const linuxOnly = { skip: process.platform !== 'linux' }
const { name } = readLock().wheels[PLATFORM]

/** An empty runtime folder, and an index that needs a login and sends the wheel by `send`. */
async function machine(send: (response) => unknown, files = [{ url: `/files/${name}` }]) {
  const index = await serve((_body, response, { url = '', headers }) => {
    if (headers.authorization !== `Basic ${btoa('me:hush')}`) return sendJson(response, {}, 401)
    return url.endsWith('.whl') ? send(response) : sendJson(response, { files })
  })
  return {
    PIP_INDEX_URL: `${index.url.replace('//', '//me:hush@')}/simple`,
    npm_config_registry: index.url,
    // With no pnpm, which must not be left behind either.
    PATH: dirname(process.execPath),
    SUPREME_RUNTIME_DIR: scratch(),
  }
}

const half = (response, then?: () => void) => response.writeHead(200, { 'content-length': 8 }).write('half', then)
const posing = (field: string, value: string) =>
  `--import=data:text/javascript,Object.defineProperty(process,'${field}',{value:${value}})`

const FAILURES = {
  'a wrong hash': [() => machine((response) => response.end('another')), /does not match its pinned hash: the 7 bytes/],
  'a cut download': [() => machine((response) => half(response, () => response.destroy())), /cut short after \d bytes/],
  'an index without the wheel': [() => machine(half, []), /does not list deepseek_harness_runtime_bin-/],
  'a wrong login': [
    () => machine(half).then((env) => ({ ...env, PIP_INDEX_URL: env.PIP_INDEX_URL.replace('me:', 'you:') })),
    /the answer was HTTP 401/,
  ],
  'a platform with no wheel': [
    async () => ({ ...(await machine(half)), NODE_OPTIONS: posing('arch', "'s390x'") }),
    /has no wheel for linux-s390x/,
  ],
  'a Linux without glibc': [
    async () => ({ ...(await machine(half)), NODE_OPTIONS: posing('report', '{getReport:()=>({header:{}})}') }),
    /without glibc 2\.28/,
  ],
} as const

for (const [kind, [prepare, expected]] of Object.entries(FAILURES)) {
  test(`${kind} is named, with --source npm, and leaves nothing behind`, linuxOnly, async () => {
    const env = await prepare()
    const dsh = realHome()
    const { code, check, output } = await dsh.json(['setup', '--source', 'wheel'], { env })
    assert.equal(code, 2)
    assert.match(check('dsh').detail, expected)
    assert.match(check('dsh').fix, /--source npm/)
    assert.doesNotMatch(output, /hush/)
    assert.deepEqual([readdirSync(env.SUPREME_RUNTIME_DIR), existsSync(join(dsh.home, 'profiles'))], [[], false])
  })
}

test('a slow download shows its progress, and Ctrl-C ends it and leaves nothing behind', linuxOnly, async () => {
  const env = await machine((response) => {
    response.writeHead(200, { 'content-length': 90e6 })
    setInterval(() => response.write(Buffer.alloc(1e4)), 100).unref()
  })
  const { child, output, done } = realHome().begin(['setup', '--source', 'wheel'], { env })
  await until(() => /\d+ of 90 MB/.test(output.stderr), 'progress is shown')
  child.kill('SIGINT')
  assert.match((await done).stderr, /Stopped before it finished/)
  assert.deepEqual(readdirSync(env.SUPREME_RUNTIME_DIR), [])
})

test('the unpacked wheel searches, and confines a shell with no bubblewrap', linuxOnly, async () => {
  const dsh = linkedHome({ source: 'wheel', composition: 'none', files: { 'note.txt': 'a needle\n' } })
  const PATH = scratch()
  symlinkSync('/bin/bash', join(PATH, 'bash'))
  const script = [bash('echo $((6 * 7)); echo x > made'), call('grep', { pattern: 'needle' })]
  const { results, output } = await dsh.turn(script, { env: { PATH, DSH_PERMISSION_MODE: 'read-only' } })
  assert.match(results[0], /42.*made: Permission denied/s, output)
  assert.match(results[1], /note\.txt.*a needle/s)
  assert.deepEqual(readdirSync(dsh.workspace), ['note.txt'])
})

test('the unpacked wheel resumes a session of 0.1', linuxOnly, async () => {
  const old = linkedHome({ source: 'npm' })
  const { sessionId } = await old.converse(['Remember the walrus'], [], { profile: 'headless' })
  const moved = homeAt(old.home, old.workspace, 'wheel')
  const { requests } = await moved.converse(['Go on'], [], { profile: 'headless', resume: sessionId })
  assert.match(requests[0].prompt, /Remember the walrus.*Go on/s)
})
