import assert from 'node:assert/strict'
import { existsSync, readFileSync, renameSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { asPerson, DIVERGED, makeRepository } from '../lib/command-guard/discards.ts'
import { linkedHome } from '../rig/home.ts'
import { bash, call, isChild, workflow } from '../rig/model.ts'

const options = { skip: process.platform === 'win32' }
const write = (file_path) => call('write', { file_path, content: 'new\n' })
const read = (file_path) => call('read', { file_path })
const ruleIn = (result) =>
  /Stopped by supreme \(rule ([\w-]+)\)/.exec(result)?.[1] ?? (/^Error|exit code/.test(result) ? result : 'ran')

const UNSAVED = 'echo mine >> Makefile; echo KEY=1 > .env; mkdir renders; echo mine > renders/1.png'

test(
  "a session may discard its own and its child's edits, but not a person's, nor its own once resumed",
  options,
  async () => {
    const home = linkedHome()
    const { workspace } = home
    makeRepository(workspace, UNSAVED)
    const patch = join(home.home, 'profiles/web/cordis.patch.yml')
    renameSync(patch, join(workspace, 'dsh.yml'))
    symlinkSync(join(workspace, 'dsh.yml'), patch)
    const steps = [
      [bash('sh format.sh'), 'ran'],
      [bash('git restore src'), 'ran'],
      [workflow(), 'ran'],
      [bash('git checkout -- src/a.js && git clean -f child.txt'), 'ran'],
      [bash('git restore Makefile'), 'git-discard'],
      [bash('echo x >> src/b.js'), 'ran'],
      [bash('git restore src/b.js'), 'git-discard'],
      [bash('rm -rf renders'), 'unsaved-work'],
      [read('.env'), 'ran'],
      [write('.env'), 'secrets-file'],
      [write(patch), 'self-protection'],
      [bash('echo [] > dsh.yml'), 'self-protection'],
      [bash('cp .env .env.bak && cp .env.example .env'), 'ran'],
      [bash('git stash && git reset --hard'), 'ran'],
      // The second call is looked at only once the first has run.
      [{ calls: [bash('git stash pop'), bash('git checkout .')].flatMap(({ calls }) => calls) }, 'ran', 'git-discard'],
      [bash('echo x >> src/a.js'), 'ran'],
    ] as const
    const child = [read('src/a.js'), write('src/a.js'), write('child.txt')]
    const first = await home.converse(
      ['Go'],
      (request) => {
        if (isChild(request)) return child[request.step]
        if (request.step === 5) asPerson(workspace, 'echo meanwhile >> src/b.js')
        return steps[request.step]?.[0]
      },
      { approve: false },
    )
    assert.deepEqual(
      first.results.map(ruleIn),
      steps.flatMap(([, ...expected]) => expected),
    )
    assert.equal(first.requests.findLast(isChild).results.map(ruleIn).join(), 'ran,ran,ran')
    assert.ok(!existsSync(join(workspace, 'child.txt')) && existsSync(join(workspace, 'renders/1.png')))
    assert.match(first.approvals[0].reason, /cannot bring back: Makefile\. Approve only if you no longer need/)
    assert.match(first.results[4], /cannot bring back: Makefile\. Save it first/)

    const script = ({ step }) => (step === steps.length + 1 ? bash('git restore src/a.js') : undefined)
    const resumed = await home.converse(['Go on'], script, { resume: first.sessionId, approve: false })
    assert.equal(ruleIn(resumed.results.at(-1)), 'git-discard')
    assert.equal(readFileSync(join(workspace, 'src/a.js'), 'utf8'), 'one\nx\n')
  },
)

test('check looks where its folder exists, and judges the text elsewhere', options, async () => {
  const home = linkedHome()
  makeRepository(home.workspace, UNSAVED)
  const rows = [
    { command: 'git restore src' },
    { command: 'git reset --hard' },
    { command: 'rm -rf renders' },
    { tool: 'write', arguments: { file_path: '.env', content: '' } },
  ]
  const input = rows.map((row) => JSON.stringify(row)).join('\n')
  const check = async (cwd) => {
    const { stdout } = await home.supreme(['check', '--json', '--cwd', cwd, '--jsonl', '-'], { input })
    return JSON.parse(stdout).results
  }
  const here = await check(home.workspace)
  assert.deepEqual(
    here.map(({ rule }) => rule),
    [null, 'git-discard', 'unsaved-work', 'secrets-file'],
  )
  assert.match(here[1].reason, /: Makefile\./)
  assert.deepEqual(
    (await check('/home/nobody/app')).map(({ rule }) => rule),
    ['git-discard', 'git-discard', null, null],
  )
})

test('aborting a merge asks once a person has resolved some of it', options, async () => {
  const home = linkedHome()
  makeRepository(home.workspace, `${DIVERGED}; git merge t || true`)
  const check = async () => (await home.supreme(['check', '--cwd', home.workspace, '--', 'git merge --abort'])).stdout
  assert.match(await check(), /allow/i)
  asPerson(home.workspace, 'echo mine > Makefile')
  assert.match(await check(), /git-discard.*conflict:\s+Makefile\./s)
})
