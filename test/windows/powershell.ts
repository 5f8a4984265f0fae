// Run by scripts/windows/run.ts on this system, with PowerShell 7, since Wine's is a stub.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { CIM_QUERY, parseCim } from '../../cli/os/processes.ts'
import { commandLine } from '../../lib/operator/command-line.ts'
import { linkedHome } from '../rig/home.ts'
import { call } from '../rig/model.ts'
import { run } from '../rig/process.ts'
import { needs } from '../rig/programs.ts'
import { runtimeEnv } from '../rig/runtime.ts'

const { path, skip } = needs('pwsh')
const env = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' }
const pwsh = (script) => run(path, ['-NoProfile', '-NonInteractive', '-Command', script], { env })

/** The shell rows that dsh turns on and off on Windows. */
const WINDOWS_SHELL = [
  ...['bash-sandbox', 'tool-bash'].map((id) => ({ id, disabled: true })),
  ...['pwsh-sandbox', 'tool-pwsh'].map((id) => ({ id, disabled: false })),
]

test('a printed command keeps its words when pasted into PowerShell', { skip }, async () => {
  const words = ["C:\\Users\\测试 O'Neil\\.dsh", '--set', 'a.b=$x', '-a.b', 'it’s', '@a', 'x,y', '1kb', '0x10', '007']
  const echo = [process.execPath, '-p', 'JSON.stringify(process.argv.slice(1))', 'first']
  const { stdout, output } = await pwsh(commandLine([...echo, ...words], 'powershell'))
  assert.equal(stdout.trim(), JSON.stringify(['first', ...words]), output)
})

test('the process query prints what we parse, given a stand-in for Get-CimInstance', { skip }, async () => {
  const standIn = `function Get-CimInstance($ClassName, $Filter) {
    $started = [datetime]::UnixEpoch.AddSeconds(5).ToLocalTime()
    [pscustomobject]@{ ProcessId = 7; CreationDate = $started; CommandLine = "$Filter ""测 试""" }
  }`
  const { stdout } = await pwsh(`${standIn}; ${CIM_QUERY}`)
  const filter = "Name='node.exe' OR Name LIKE 'deepseek-harness-%'".split(' ')
  assert.deepEqual(parseCim(stdout), [{ pid: 7, startedAt: 5000, args: [...filter, '测 试'] }])
})

test("with dsh's pwsh tool, work runs and the guard holds", { skip }, async () => {
  const dsh = linkedHome({ rows: WINDOWS_SHELL })
  const command = (text) => call('pwsh', { command: text, description: 'Run a command' })
  const { results } = await dsh.turn([command('Write-Output (6 * 7)'), command('git reset --hard')], { env })
  assert.match(results[0], /42/)
  assert.match(results[1], /rule git-discard/)
})

test("verify passes with dsh's pwsh tool", { skip }, async () => {
  const dsh = linkedHome({ rows: WINDOWS_SHELL })
  const { stdout } = await dsh.supreme(['verify', '--json', '--profile', 'headless'], {
    env: { ...runtimeEnv(), ...env },
  })
  const { checks } = JSON.parse(stdout)
  assert.deepEqual(
    checks.filter(({ status }) => status === 'fail'),
    [],
  )
  assert.equal(checks.find(({ id }) => id === 'shell').status, 'pass')
})
