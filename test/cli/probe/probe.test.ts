import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { childProcess } from '../../../cli/os/spawn.ts'
import { probeProfile } from '../../../cli/probe/probe.ts'
import { readProfile } from '../../../cli/profile/read.ts'
import { findDsh } from '../../../cli/runtime/dsh.ts'
import { linkedHome } from '../../rig/home.ts'
import { runtimeEnv } from '../../rig/runtime.ts'
import { scratch } from '../../rig/scratch.ts'

test("a probe does not hide dsh's console, which its sandbox needs on Windows", async (t) => {
  const manifest = { name: '@deepseek-ai/dsh', version: '0.1.0-rc.8', bin: { dsh: 'lib/bin.js' } }
  const entry = join(scratch({ 'package.json': JSON.stringify(manifest), 'lib/bin.js': '' }), 'lib', 'bin.js')
  const { home } = linkedHome()
  process.env.PATH = runtimeEnv().PATH
  const { mock } = t.mock.method(childProcess(), 'spawn')
  await probeProfile(findDsh(home, entry), readProfile(home, 'headless'))
  const starts = mock.calls.map((call) => call.arguments).filter(([, args]) => args.includes(entry))
  assert.deepEqual(
    starts.map(([, , options]) => options.windowsHide),
    [false],
  )
})
