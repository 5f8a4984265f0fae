import assert from 'node:assert/strict'
import { before, describe, test } from 'node:test'
import { assertOnly, contents, doctor, HARMLESS, homeWith, PATCH, withPlugins } from './homes.ts'

const bad = (source) => withPlugins({ bad: source })
const patched = (rows) => ({ [PATCH]: `# mine\n${rows}\n` })
const NAMES_BAD = /Row bad-row \(bad\), from the bundle bad at .*patch\.yml:2/

const FAULTS = {
  throws: [bad('export function apply() { throw new Error("boom") }'), 'boot', NAMES_BAD, /boom/, /remove bad/],
  'unmet-inject': [bad(`export const inject = ['nope']\n${HARMLESS}`), 'boot', NAMES_BAD, /service nope/],
  exits: [
    withPlugins({ one: HARMLESS, bad: 'process.exit(0)', two: HARMLESS }),
    'boot',
    NAMES_BAD,
    /exited with code 0 before it had booted/,
  ],
  'exits-without-id': [
    { ...patched('- insert: [{ name: ./mine.mjs }]'), 'mine.mjs': 'process.exit(3)' },
    'boot',
    /code 3 .* \.\/mine\.mjs at .*cordis\.patch\.yml:2/,
  ],
  'stray-rejection': [
    bad('export function apply() { Promise.reject(new Error("stray")) }'),
    'boot',
    NAMES_BAD,
    /stray/,
  ],
  'bad-config': [
    patched('- id: tool-bash\n  config: { enableRunInBackground: hunter2hunter2 }'),
    'boot',
    /Row tool-bash .*cordis\.patch\.yml:3/,
    /enableRunInBackground expected boolean \(/,
  ],
  'needed-row-off': [patched('- { id: llm, disabled: true }'), 'boot', /Row llm .* is disabled at .*yml:2/],
  'no-agent-loop': [patched('- { id: agent-loop, disabled: true }'), 'tool-call', /Row agent-loop .* is disabled/],
  'breaks-calls': [
    bad('export function apply(ctx) { ctx.on("tools/execute", () => { throw new Error("oops") }) }'),
    'tool-call',
    NAMES_BAD,
    /oops/,
  ],
} as const

describe('a profile that dsh cannot boot, or that cannot run a tool call', () => {
  const home = homeWith(Object.fromEntries(Object.entries(FAULTS).map(([name, [files]]) => [name, files])))
  const untouched = contents(home)
  let report
  before(async () => {
    report = await doctor(home)
  })

  for (const [name, [, id, ...patterns]] of Object.entries(FAULTS)) {
    test(`${name}: one failure, which names the culprit`, () => assertOnly(report.failures(name), id, ...patterns))
  }

  test("exits 1, and changes none of the user's files", () => {
    assert.equal(report.code, 1)
    assert.deepEqual(contents(home), untouched)
  })
})

test('a plugin that never finishes loading is named', async () => {
  const home = homeWith({
    headless: withPlugins({ one: HARMLESS, bad: 'export const apply = () => new Promise(() => {})' }),
  })
  const report = await doctor(home, [], { env: { SUPREME_BOOT_TIMEOUT: process.env.SUPREME_BOOT_TIMEOUT ?? '6' } })
  assertOnly(report.failures(), 'boot', NAMES_BAD)
})

test('a plugin that keeps dsh from exiting is named', async () => {
  const home = homeWith({ headless: bad('export function apply() { setInterval(() => {}, 1000) }') })
  assertOnly((await doctor(home)).warnings(), 'boot', NAMES_BAD, /keeps dsh from exiting/)
})

describe('several broken plugins in one profile', () => {
  const BROKEN = {
    leaks: ['export function apply(_, config) { throw new Error([process.env.MY_TOKEN, config.password]) }', /hidden/],
    syntax: ['export function apply({', /Unexpected end of input/],
    'lost-import': ['import "left-pad"', /left-pad/],
    'lost-export': [
      'import { gone } from "@deepseek-ai/dsh-settings"\nexport const apply = gone',
      /export named 'gone'/,
    ],
  } as const
  let report
  before(async () => {
    const files = {
      ...withPlugins(Object.fromEntries(Object.entries(BROKEN).map(([name, [source]]) => [name, source]))),
      ...patched('- { id: leaks-row, config: { password: correct horse } }'),
    }
    report = await doctor(homeWith({ headless: files }, { '.env': 'MY_TOKEN=plain-words-only' }))
  })

  for (const [name, [, reason]] of Object.entries(BROKEN)) {
    test(`${name}: one failure, which names it`, () => {
      const failures = report.failures().filter(({ detail }) => detail.startsWith(`Row ${name}-row (${name})`))
      assertOnly(failures, 'boot', new RegExp(`from the bundle ${name} at .*patch\\.yml:2`), reason)
    })
  }

  test("nothing else fails, and their errors do not leak the home's secrets", () => {
    assert.equal(report.failures().length, Object.keys(BROKEN).length)
    assert.match(report.stdout, /\[hidden\],\[hidden\]/)
    assert.doesNotMatch(report.output, /plain-words-only|correct horse/)
  })
})

test('a sandbox that refuses every command is a failure', { skip: process.platform !== 'linux' }, async () => {
  const refusing = `import childProcess from 'node:child_process'
    import { syncBuiltinESMExports } from 'node:module'
    const { spawnSync } = childProcess
    childProcess.spawnSync = (command, ...rest) => spawnSync(/bwrap|landlock/.test(command) ? 'false' : command, ...rest)
    syncBuiltinESMExports()`
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(refusing).replaceAll("'", '%27')}` }
  assertOnly(
    (await doctor(homeWith({ headless: {} }), [], { env })).failures(),
    'sandbox',
    /refuses every command/,
    /bubblewrap/,
  )
})
