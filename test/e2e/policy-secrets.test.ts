import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { KEY_LINES, TOKEN } from '../plugins/policy/tools/samples.ts'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { bash, CODE_PRESET, call } from '../rig/model.ts'
import { scratch } from '../rig/scratch.ts'

const NOTES = `port = 80\ntoken = ${TOKEN}\n${KEY_LINES.join('\n')}\nowner = ana.reyes@harbourlight.net\n`
const files = { 'notes.txt': NOTES }

function assertClean(seen: unknown) {
  for (const secret of [TOKEN, ...KEY_LINES.slice(1, -1)]) assert.ok(!JSON.stringify(seen).includes(secret))
}

const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))

test('neither the model nor the session log sees a secret, and the file keeps it', async () => {
  const neighbour = `
    export const inject = ['tools', 'supremePolicy']
    const tool = (name, execute) => ({ name, description: name, parameters: { type: 'object' }, execute,
      output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] } })
    export function apply(ctx) {
      ctx.tools.register(tool('failing', async () => { throw new Error('refused ${TOKEN}') }))
      ctx.tools.register(tool('cached', async () => ''))
      const answer = async (call, next) => (call.name === 'cached' ? { isError: false, value: 'kept ${TOKEN}' } : next())
      ctx.on('tools/execute', answer, { prepend: true })
    }`
  const home = linkedHome({ files, rows: [inlinePlugin('neighbour', neighbour)] })
  const steps = [
    bash('cat notes.txt; grep --color=always "= " notes.txt >&2; exit 3'),
    call('read', { file_path: 'notes.txt' }),
    call('grep', { pattern: '.' }),
    call('read', { file_path: 'notes.txt', offset: 4 }),
    call('failing', {}),
    call('cached', {}),
    call('edit', { file_path: 'notes.txt', old_string: 'port = 80', new_string: 'port = 81' }),
  ]
  const { results, requests, events } = await home.converse(
    ['Go'],
    ({ step, results }) =>
      step === steps.length ? call('write', { file_path: 'notes.txt', content: results[0] }) : steps[step],
    { profile: 'headless' },
  )
  for (const result of results.slice(0, 6)) assert.match(result, /\[REDACTED/)
  assert.match(results[7], /rule redacted_placeholder\).*Edit only the text around/)
  assertClean([requests, events, home.audit()])
  assert.equal(readFileSync(join(home.workspace, 'notes.txt'), 'utf8'), NOTES.replace('port = 80', 'port = 81'))
  assert.deepEqual(home.audit('sensitive_result')[1].findings, { secret: 2, email: 1 })
  assert.ok(!JSON.stringify(home.audit()).includes('harbourlight'))
})

test('a Code Mode program gets the redacted value, and its calls are judged', async () => {
  const code = `
    const { lines } = await tools.read({ file_path: 'notes.txt' })
    const write = await tools.write({ file_path: 'notes.txt', content: lines[1].text }).catch((error) => error.message)
    return [[...lines[1].text].reverse().join(''), write]`
  const { results, events } = await linkedHome({ files }).converse(
    ['Go'],
    [call('run_code', { code, description: 'Copy' })],
    {
      preset: CODE_PRESET,
    },
  )
  assert.match(results[0], /DETCADER[\s\S]*rule redacted_placeholder/)
  assertClean(events)
})

test('a 50 MB result is redacted, and so is every file that dsh spills', async () => {
  const neighbour = `
    export const inject = ['tools']
    export const apply = (ctx) => { ctx.tools.register({ name: 'dump', description: 'Dump', parameters: { type: 'object' },
      execute: async () => ['a line of the log\\n'.repeat(1_400_000), ' ${TOKEN} '].join('').repeat(2),
      output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] } }) }`
  const home = linkedHome({ files, rows: [inlinePlugin('neighbour', neighbour)] })
  const temp = scratch()
  const env = { TMPDIR: temp, TEMP: temp, TMP: temp }
  const { results } = await home.turn([call('dump', {}), bash('cat notes.txt; seq 200000')], { env })
  assert.match(results[0], /\[REDACTED/)
  const spilled = filesUnder(temp)
  assert.ok(spilled.some((text) => text.length > 50e6) && spilled.some((text) => text.startsWith('port = 80')))
  assertClean([results, spilled])
})

test('a secret is not sent out, and in block mode neither is personal data', async () => {
  const home = linkedHome({ config: { 'supreme-policy': { pii: { mode: 'block' } } } })
  const search = (query) => call('web_search', { queries: [query] })
  const { results, searches } = await home.turn([
    search(`whose is ${TOKEN}`),
    search('who is ana.reyes@harbourlight.net'),
    search('what is a token'),
    bash('DATABASE_URL=postgres://app:Xk29vmQ7zt@localhost node -p "6 * 7"'),
  ])
  assert.match(results[0], /rule secret_egress/)
  assert.match(results[1], /rule pii_outbound/)
  assert.match(results[3], /42/)
  assert.equal(searches.length, 1)
  assertClean(filesUnder(join(home.home, 'supreme')))
})
