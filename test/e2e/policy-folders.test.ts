import assert from 'node:assert/strict'
import { existsSync, mkdirSync, rmdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { test } from 'node:test'
import { linkedHome } from '../rig/home.ts'
import { bash, call, family, isChild, subagent } from '../rig/model.ts'
import { writeFiles } from '../rig/scratch.ts'
import { warmHome } from '../rig/warm.ts'

const cd = (folder) => call('working_directory', { cd: folder })
const write = (file_path) => call('write', { file_path, content: '[]' })
const read = (file_path) => call('read', { file_path })
const ruleIn = (result) => /Stopped by supreme \(rule ([\w-]+)\)/.exec(result)?.[1] ?? 'ran'

const RULES = {
  'supreme-policy': { rules: [{ id: 'no-vault', effect: 'deny', paths: ['vault/**'] }], denyCircumventionGuard: false },
}
const FILES = { 'vault/a.txt': 'gold', 'src/vault/a.txt': 'straw' }

test('a call is judged in the folder that the agent went to, and the workspace stays its own', async () => {
  const home = warmHome({ source: 'wheel', config: RULES, files: FILES })
  const steps = [
    [cd(home.home), 'ran'],
    [write('cordis.patch.yml'), 'self-protection'],
    [bash('echo [] > cordis.patch.yml'), 'self-protection'],
    [call('bash', { command: 'touch package.json', description: 'Run', workdir: 'profiles/web' }), 'self-protection'],
    [write('notes.txt'), 'write-outside'],
    [cd(join(home.workspace, 'vault')), 'ran'],
    [read('a.txt'), 'no-vault'],
    [call('grep', { pattern: 'gold' }), 'no-vault'],
    [cd('../src'), 'ran'],
    [read('vault/a.txt'), 'ran'],
    [write('../top.txt'), 'ran'],
    [cd('../gone'), 'ran'],
    [read('vault/a.txt'), 'no-vault'],
  ]
  const gone = join(home.workspace, 'gone')
  mkdirSync(gone)
  const { results } = await home.turn(({ step }) => {
    if (step === steps.length - 1) rmdirSync(gone)
    return steps[step]?.[0]
  })
  assert.deepEqual(
    results.map(ruleIn),
    steps.map(([, expected]) => expected),
  )
  assert.ok(!existsSync(join(home.home, 'cordis.patch.yml')))
})

test('a child that starts in another folder is judged there, by the policy and by its blocked paths', async () => {
  const config = { 'supreme-workflow-policy': { blockedPaths: ['./vault'] } }
  const home = warmHome({ source: 'wheel', composition: 'supreme', config, files: FILES })
  const child = [
    read('vault/a.txt'),
    read('../vault/a.txt'),
    call('grep', { pattern: 'gold|straw', path: '..' }),
    cd(home.home),
    write('cordis.patch.yml'),
  ]
  const { requests } = await home.turn(family([subagent('CHILD', { cwd: 'src' })], child))
  const { results } = requests.findLast(isChild)
  assert.deepEqual(results.map(ruleIn), ['ran', 'path_scope', 'ran', 'ran', 'self-protection'])
  assert.deepEqual(results[2].match(/gold|straw/g), ['straw'])
})

test('a shell that outlasts its calls is judged where it has gone', async () => {
  const home = linkedHome({ config: RULES, files: FILES })
  const steps = [
    ['cd src', 'ran'],
    ['cat vault/a.txt', 'ran'],
    ['cd nowhere', 'ran'],
    ['cat ../vault/a.txt', 'no-vault'],
    [`cd ${home.home}`, 'ran'],
    ['echo [] > cordis.patch.yml', 'self-protection'],
    ['exit', 'ran'],
    ['cat vault/a.txt', 'no-vault'],
    ['test -d nothing && cd src', 'ran'],
    ['rm -f absent', 'unresolved-target'],
    [`cd ${home.workspace}/src && true && cd ..`, 'ran'],
    ['rm -f absent', 'ran'],
    ['cd ..', 'ran'],
    [`rm -rf ${basename(home.workspace)}`, 'delete-workspace'],
  ]
  const script = steps.map(([command]) => call('bash', { command }))
  const { results } = await home.converse(['Go'], script, { preset: 'minimal', approve: false })
  assert.deepEqual(
    results.map(ruleIn),
    steps.map(([, expected]) => expected),
  )
  assert.match(results[1], /straw/)
})

test('a terminal is judged where it was opened, and where it has gone since', async () => {
  const rows = [
    { insert: ['terminal', 'terminal-bash', 'tool-terminal'].map((id) => ({ id, name: `@deepseek-ai/dsh-${id}` })) },
  ]
  const home = linkedHome({ source: 'wheel', config: RULES, files: FILES, rows })
  const texts = ['cat vault/a.txt', 'cd ..', 'cat vault/a.txt']
  const { results } = await home.turn(({ step, results }) => {
    if (step === 0) return call('terminal_open', { type: 'shell', cwd: 'src' })
    const sessionId = /terminal session (\S+)/.exec(results[0])[1]
    return texts[step - 1] && call('terminal_send', { sessionId, text: texts[step - 1] })
  })
  assert.deepEqual(results.map(ruleIn), ['ran', 'ran', 'ran', 'no-vault'])
})

test('the memo and the source ledger follow the agent, and validators stay with the workspace', async () => {
  const validators = [{ id: 'gold', type: 'regex', path: 'vault/a.txt', pattern: 'gold' }]
  const config = {
    'supreme-memory-policy': { toolMemo: { includeTools: ['grep'] } },
    'supreme-verifier': { validators, sourceLedger: { enabled: true } },
  }
  const home = warmHome({ source: 'wheel', config, files: FILES })
  const grep = call('grep', { pattern: '.', path: 'vault' })
  const together = { calls: [grep, cd('src'), grep].flatMap(({ calls }) => calls) }
  const script = [together, call('source_assert', { claim: 'Straw', source: 'vault/a.txt:1' }), call('verify_work', {})]
  const { results } = await home.turn(({ step, results }) => {
    if (step !== script.length) return script[step]
    writeFiles(home.workspace, { 'src/vault/a.txt': 'hay' })
    return call('source_verify', { id: /Recorded (\w+)/.exec(results[3])[1] })
  })
  assert.match(results[0], /gold/)
  assert.match(results[2], /straw/)
  assert.match(results[4], /^PASS gold/)
  assert.match(results[5], /SOURCE_CHANGED.*src.vault.a\.txt:1/)
})
