// The boot that setup, compose, doctor and verify share, on what only dsh 0.2 has.
import assert from 'node:assert/strict'
import { chmodSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { linkedHome } from '../rig/home.ts'
import { contentsOf } from '../rig/installation.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { writeFiles } from '../rig/scratch.ts'
import { verified } from '../rig/verify.ts'

const env = runtimeEnv('wheel')

const STDIO_APPS = ['sdk', 'sdk-minimal', 'acp']

/** With the two files that 0.2 rewrites as it boots. */
function homeFromTheOldLine(profile, rows = []) {
  const home = linkedHome({ composition: 'core', profiles: [profile], rows })
  writeFiles(home.home, {
    '.credentials.yaml': 'DEEPSEEK_API_KEY: stored\n',
    'settings.yaml': 'agent-default-model:\n  model: deepseek-v4-pro\n',
  })
  chmodSync(join(home.home, '.credentials.yaml'), 0o600)
  return home
}

for (const profile of ['web', 'headless', ...STDIO_APPS]) {
  test(`the ${profile} profile is probed, and nothing in the home changes`, async () => {
    const home = homeFromTheOldLine(profile)
    const before = contentsOf(home.home)
    const gates = ['boot', 'default-route', 'tool-call', 'shell', 'tool-denied', 'session-resume', 'dispose']
    const { report, gate } = await verified(home, gates, { profile, env })
    assert.deepEqual(
      report.checks.filter(({ status }) => status !== 'pass'),
      [],
    )
    assert.match(
      gate('default-route').detail,
      STDIO_APPS.includes(profile) ? /\/deepseek-v4-flash / : /\/deepseek-flash /,
    )
    assert.deepEqual(contentsOf(home.home), before)
  })
}

test('a credentials file that dsh refuses is named by its own path, not by that of the copy', async () => {
  const home = homeFromTheOldLine('sdk')
  writeFiles(home.home, { '.credentials.yaml': 'version: 2\n' })
  const { gate } = await verified(home, ['boot'], { profile: 'sdk', env })
  assert.ok(gate('boot').detail.includes(`${join(home.home, '.credentials.yaml')} declares version 2`))
})

test('a start that fails is explained, and leaves no log', async () => {
  const home = homeFromTheOldLine('sdk', [{ id: 'agent-loop', inject: ['absent'] }])
  const { gate } = await verified(home, ['boot'], { profile: 'sdk', env })
  assert.match(gate('boot').detail, /exited with code 1:\nagent-loop: it waits for the service absent/)
  assert.ok(!existsSync(join(home.home, 'logs')))
})
