// The boot that setup, compose, doctor and verify share, on what only dsh 0.2 has.
import assert from 'node:assert/strict'
import { chmodSync, cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { linkedHome } from '../rig/home.ts'
import { contentsOf } from '../rig/installation.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { writeFiles } from '../rig/scratch.ts'
import { verified } from '../rig/verify.ts'

const env = runtimeEnv('wheel')

const STDIO_APPS = {
  sdk: ['@deepseek-ai/dsh-base', '@deepseek-ai/dsh-sdk-app'],
  'sdk-minimal': ['@deepseek-ai/dsh-sdk-minimal'],
  acp: ['@deepseek-ai/dsh-base', '@deepseek-ai/dsh-acp-app'],
}

/** With the two files that 0.2 rewrites as it boots. */
function homeFromTheOldLine(options = {}) {
  const home = linkedHome({ composition: 'core', source: 'wheel', ...options })
  for (const [name, bundles] of Object.entries(STDIO_APPS)) {
    const folder = join(home.home, 'profiles', name)
    cpSync(join(home.home, 'profiles', 'headless'), folder, { recursive: true, verbatimSymlinks: true })
    writeFiles(folder, {
      'package.json': JSON.stringify({ dsh: { profile: { bundles: [...bundles, 'dsh-supreme'] } } }),
    })
  }
  writeFiles(home.home, {
    '.credentials.yaml': 'DEEPSEEK_API_KEY: stored\n',
    'settings.yaml': 'agent-default-model:\n  model: deepseek-v4-pro\n',
  })
  chmodSync(join(home.home, '.credentials.yaml'), 0o600)
  return home
}

for (const profile of ['web', 'headless', ...Object.keys(STDIO_APPS)]) {
  test(`the ${profile} profile is probed, and nothing in the home changes`, async () => {
    const home = homeFromTheOldLine()
    const before = contentsOf(home.home)
    const gates = ['boot', 'default-route', 'tool-call', 'shell', 'tool-denied', 'session-resume', 'dispose']
    const { report, gate } = await verified(home, gates, { profile, env })
    assert.deepEqual(
      report.checks.filter(({ status }) => status !== 'pass'),
      [],
    )
    assert.match(gate('default-route').detail, profile in STDIO_APPS ? /\/deepseek-v4-flash / : /\/deepseek-flash /)
    assert.deepEqual(contentsOf(home.home), before)
  })
}

test('a start that fails is explained, and leaves no log', async () => {
  const home = homeFromTheOldLine({ rows: [{ id: 'agent-loop', inject: ['absent'] }] })
  const { gate } = await verified(home, ['boot'], { profile: 'sdk', env })
  assert.match(gate('boot').detail, /exited with code 1:\nagent-loop: it waits for the service absent/)
  assert.ok(!existsSync(join(home.home, 'logs')))
})
