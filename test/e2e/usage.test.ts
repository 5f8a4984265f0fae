import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parseCommandLine } from '../../cli/arguments.ts'
import { COMMANDS } from '../../cli/command-table.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { VERSION } from '../../lib/vocabulary.ts'
import { STOCK_ROUTE } from '../rig/home.ts'
import { anotherRelease } from '../rig/installation.ts'
import { run, supreme, supremeJson } from '../rig/process.ts'
import { scratch } from '../rig/scratch.ts'

test('help lists every command, and every example parses', async () => {
  const { code, stdout } = await supreme(['--help'])
  assert.equal(code, 0)
  for (const [name, { examples }] of Object.entries(COMMANDS)) {
    assert.match(stdout, new RegExp(`^  ${name} `, 'm'))
    for (const example of examples) assert.equal(parseCommandLine(example.match(/'[^']*'|\S+/g)).name, name)
  }
  assert.match((await supreme(['help', 'dsh'])).stdout, /Usage: supreme dsh/)
  assert.equal((await supreme(['--version'])).stdout, `${VERSION}\n`)
})

test('wrong usage exits 2 with a suggestion, as JSON when asked', async () => {
  for (const [args, advice] of [
    [['setpu'], /Did you mean "setup"/],
    [['verify', '--quik'], /Did you mean "--quick"/],
    [['setup', '--composition', 'standrd'], /Did you mean "standard"/],
    [['report', '--since'], /needs a value/],
    [['doctor', 'web'], /takes no arguments/],
  ]) {
    const { code, json } = await supremeJson(args)
    assert.deepEqual([code, json.schema, json.ok], [2, 'supreme/v1', false])
    assert.match(json.checks[0].detail, advice)
  }
})

test('everything after "dsh" belongs to dsh', () => {
  const { flags, operands } = parseCommandLine(['--home', 'h', 'dsh', '--profile', 'web', '--help'])
  assert.deepEqual([{ ...flags }, operands], [{ home: 'h' }, ['--profile', 'web', '--help']])
})

test('--output writes the result, and colour needs a terminal or FORCE_COLOR', async () => {
  const file = join(scratch(), '报告.json')
  assert.equal((await supreme(['report', '--json', '--output', file])).stdout, '')
  assert.equal(JSON.parse(readFileSync(file, 'utf8')).command, 'report')
  const coloured = async (args, env) => (await supreme(['report', ...args], { env })).stdout.includes('\x1b[')
  assert.deepEqual(
    [
      await coloured([]),
      await coloured([], { FORCE_COLOR: '1' }),
      await coloured(['--no-color'], { FORCE_COLOR: '1' }),
    ],
    [false, true, false],
  )
})

test('SUPREME_DEBUG traces an unexpected error to source files and functions', async () => {
  const home = join(scratch({ file: '' }), 'file')
  const args = ['--home', home, 'allow', 'route', STOCK_ROUTE, '--daily-usd', '1']
  const env = { SUPREME_RUNTIME_DIR: scratch({ 'compiled/empty': '' }) }
  // Another copy of the package leaves the compiled code that this one then runs.
  const first = await run(process.execPath, [anotherRelease(VERSION).cli, ...args], { env })
  assert.match(first.stderr, /ENOTDIR/)
  assert.doesNotMatch(first.stderr, / at /)
  const { code, stderr } = await supreme(args, { env: { ...env, SUPREME_DEBUG: '1' } })
  const [, file, line] = stderr.match(/at grantRoute \((lib\/spend\/grants\.ts):(\d+):\d+\)/) ?? assert.fail(stderr)
  assert.match(readFileSync(join(packageRoot, file), 'utf8').split('\n')[line - 1], /appendRecord/)
  assert.match(stderr, /at appendRecord \(lib\/store\/jsonl\.ts:.*at main \(cli\/main\.ts:/s)
  assert.equal(code, 2)
})
