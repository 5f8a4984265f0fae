import assert from 'node:assert/strict'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { judgeCommand, placeOf } from '../../../../lib/command-guard/index.ts'
import { look } from '../../../../lib/command-guard/look/index.ts'
import { OwnWork } from '../../../../lib/command-guard/look/own-work.ts'
import { parseConfig } from '../../../../lib/config.ts'
import { Config } from '../../../../plugins/policy/config.ts'
import { createJudge } from '../../../../plugins/policy/tools/judge.ts'
import { trackOwnWork } from '../../../../plugins/policy/tools/look.ts'
import * as sessions from '../../../lib/command-guard/discards.ts'
import { scratch, writeFiles } from '../../../rig/scratch.ts'

const { asPerson, holdsWork, makeRepository, runIn } = sessions
const options = { skip: process.platform === 'win32' }
const config = parseConfig(Config, {})
const judge = createJudge(config)

/** A session in a new repository, with dsh's events played by hand. `make` returns a move's stops, and runs it anyway. */
function sessionAfter(before: string) {
  const workspace = scratch()
  makeRepository(workspace, before)
  const site = { place: placeOf({ workspace, home: scratch() }) }
  const listeners = new Map()
  const lookAt = trackOwnWork(
    { on: (name, listener) => listeners.set(name, listener), get: () => undefined, emit() {} } as any,
    () => config,
  )
  const agent = { session: { id: 'session', header: { cwd: workspace } } }
  let step = 0
  async function make(move, meanwhile = () => {}) {
    // Files take their times from a clock that is some milliseconds coarse.
    await sleep(15)
    if (move.person) return void asPerson(workspace, move.person)
    listeners.get('agent/pre-step')({ agent, step: ++step }, () => {})
    const call = move.write
      ? { name: 'write', arguments: { file_path: move.write, content: move.content } }
      : { name: 'bash', arguments: { command: move } }
    const execution = { ...call, agent }
    const byText = judge(call, site)
    const { violations } = judge(call, site, await lookAt({ ...site, ...byText }, execution as any))
    await listeners.get('tools/execute')(execution, async () => {
      await sleep(15)
      meanwhile()
      if (move.write) writeFiles(workspace, { [move.write]: move.content })
      else runIn(workspace, move)
    })
    return violations
  }
  return { workspace, make, place: site.place }
}

async function outcomeOf([before, ...moves]: sessions.Scenario) {
  const { workspace, make } = sessionAfter(before)
  const earlier: string[] = []
  for (const move of moves.slice(0, -1)) earlier.push(...((await make(move)) ?? []).map(({ rule }) => rule))
  const hadWork = holdsWork(workspace)
  const stops = await make(moves.at(-1))
  return { earlier, asks: stops.length > 0, loses: hadWork && !holdsWork(workspace) }
}

for (const [name, scenario] of Object.entries({ ...sessions.LOSES_NOTHING, ...sessions.ALSO_LOSES_NOTHING })) {
  test(`passes: ${name}`, options, async () =>
    assert.deepEqual(await outcomeOf(scenario), { earlier: [], asks: false, loses: false }),
  )
}

for (const [name, scenario] of Object.entries({ ...sessions.LOSES_WORK, ...sessions.ALSO_LOSES_WORK })) {
  test(`asks: ${name}`, options, async () =>
    assert.deepEqual(await outcomeOf(scenario), { earlier: [], asks: true, loses: true }),
  )
}

/** Judges a command as a session that has done nothing yet would. It is not run. */
async function stopsOf(command, { place }, { shell = 'bash', limitMs = undefined } = {} as any) {
  const { actions, parts } = judgeCommand(command, shell, place)
  await look(actions, place, new OwnWork(), limitMs)
  return parts.flatMap(({ stops }) => stops)
}

test('a stop names what would be lost, and gives the advice that saves that', options, async () => {
  const session = sessionAfter(
    `echo x >> Makefile; git stash -q; echo x >> src/b.js; git commit -qam 'Fix b'; echo x >> src/a.js; echo A=1 > .env
     mkdir renders; for n in $(seq 100 199); do echo x > renders/$n.png; done; echo x > shop.db`,
  )
  for (const [command, ...expected] of [
    ['git reset --hard HEAD~1', /^git-discard .*: src\/a\.js\. Save it first/, /: \w{7} "Fix b"\. Push them/],
    ['git stash drop', /^git-discard .*: Makefile\. Leave it, or first keep it on a branch/],
    ['rm -r renders', /^unsaved-work .*: renders\/100\.png, .* and 86 more\. Move it aside/],
    ['echo > .env', /^secrets-file .*: \.env\. Edit the file in place/],
    ['git clean -fX', /^git-discard .*: \.env\. Move it aside instead, or leave it out/],
    ["sqlite3 shop.db 'DROP TABLE orders'", /^database /],
  ] as const) {
    const reasons = (await stopsOf(command, session)).map(({ rule, reason }) => `${rule} ${reason.en}`)
    assert.equal(reasons.length, expected.length, command)
    for (const [at, pattern] of expected.entries()) assert.match(reasons[at], pattern)
  }
})

test('PowerShell is looked at too', options, async () => {
  const session = sessionAfter('echo x >> src/a.js; echo A=1 > .env; mkdir renders; echo x > renders/1.png')
  for (const [command, expected] of Object.entries({
    'Remove-Item renders -Recurse -Force': ['unsaved-work'],
    'Get-ChildItem -Recurse -Filter *.png | Remove-Item': ['unsaved-work'],
    'Remove-Item docs -Recurse': [],
    'Copy-Item .env.example .env': ['secrets-file'],
    'if (-not (Test-Path .env)) { Copy-Item .env.example .env }': [],
    'git stash -u; git reset --hard': [],
    'if ($keep) { git stash }; git reset --hard': ['git-discard'],
  })) {
    const stops = await stopsOf(command, session, { shell: 'pwsh' })
    assert.deepEqual(
      stops.map(({ rule }) => rule),
      expected,
      command,
    )
  }
})

test('a look that fails or takes too long asks, but not about build output', options, async () => {
  const rules = async (...args: Parameters<typeof stopsOf>) =>
    (await stopsOf(...args)).map(({ rule, reason }) => `${rule}: ${reason.en.split(':')[0]}`)
  const unseen = (rule) => [`${rule}: What this would lose could not be found out`]
  const broken = sessionAfter('echo junk > .git/index; mkdir dist; touch dist/a')
  assert.deepEqual(await rules('git reset --hard', broken), unseen('git-discard'))
  assert.deepEqual(await rules('rm -rf src', broken), unseen('unsaved-work'))
  assert.deepEqual(await rules('rm -rf dist', broken), [])
  // Git waits for ever to read a pipe that nobody writes.
  const hanging = sessionAfter('mkfifo .git/pipe; git config core.excludesFile "$PWD/.git/pipe"')
  assert.deepEqual(await rules('git clean -fd', hanging, { limitMs: 200 }), unseen('git-discard'))
})

test("what a person saves while the session's tests run, or its command waits, is the person's", options, async () => {
  for (const command of ['sh render.sh test', 'sleep 0; git status']) {
    const { workspace, make } = sessionAfter('')
    await make(command, () => asPerson(workspace, 'echo x >> src/a.js'))
    assert.equal((await make('git restore src')).length, 1, command)
  }
})

test("looking runs none of a repository's code, and changes nothing in it", options, async () => {
  const traces = scratch()
  const arm = (name) => `
    printf '#!/bin/sh\\ntouch "${traces}/${name}"; cat' > "$(git rev-parse --absolute-git-dir)/spy"
    spy="$(git rev-parse --absolute-git-dir)/spy"; chmod +x "$spy"; mkdir "$spy.d"
    for hook in post-index-change reference-transaction post-checkout; do cp "$spy" "$spy.d/$hook"; done
    echo '*.js filter=Sp.y diff=spy' > .gitattributes; echo '*.md filter=long' >> .gitattributes
    echo eno > src/a.js; touch src/b.js docs/*; git config core.hooksPath "$spy.d"
    for key in core.fsmonitor filter.Sp.y.clean filter.long.process diff.spy.textconv diff.external core.pager gpg.program
    do git config $key "$spy"; done; git config log.showSignature true; git config submodule.recurse true`
  const session = sessionAfter(
    `git -c protocol.file.allow=always submodule add -q "$PWD" sub; git commit -qm Sub; git clone -q . nested
     echo x >> Makefile; git stash -q; (cd sub; ${arm('submodule')}); (cd nested; ${arm('nested')}); ${arm('top')}`,
  )
  const index = join(session.workspace, '.git/index')
  const before = [readFileSync(index), statSync(index).mtimeMs, statSync(join(session.workspace, '.git')).mtimeMs]
  await session.make('sh render.sh')
  for (const [command, named] of Object.entries({
    'git reset --hard HEAD~1': 'sub/src/a.js',
    'rm -rf sub': 'sub/src/a.js',
    'rm -rf nested': 'nested/src/a.js',
    'git clean -ffd': 'nested/src/a.js',
    'git stash drop': 'Makefile',
  })) {
    const targets = (await stopsOf(command, session)).map(({ target }) => target)
    assert.ok(targets.join().includes(named), `${command}: ${targets}`)
  }
  assert.deepEqual(readdirSync(traces), [])
  assert.deepEqual(
    [readFileSync(index), statSync(index).mtimeMs, statSync(join(session.workspace, '.git')).mtimeMs],
    before,
  )
  runIn(session.workspace, 'git status')
  assert.ok(existsSync(join(traces, 'top')), 'a plain git status does run it')
})
