import assert from 'node:assert/strict'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { test } from 'node:test'
import { parse } from 'yaml'
import { readPack, tarballOf } from '../../cli/profile/bundle/pack.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { QUICK_BOOT } from '../rig/home.ts'
import { call, scriptedModel } from '../rig/model.ts'
import { run } from '../rig/process.ts'
import { needs, slow } from '../rig/programs.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'
import { verifyEnv } from '../rig/verify.ts'

const EXAMPLE = join(packageRoot, 'examples')
const WORKFLOW = join(EXAMPLE, '.github/workflows/agents.yml')
const { jobs } = parse(readFileSync(WORKFLOW, 'utf8'))
const ON_LINUX = { skip: process.platform !== 'linux' }

/** A fresh runner that has checked the example out. `sh` runs a step's script as Actions does. */
async function runner(more = {}) {
  const [workspace, temp, prefix] = [scratch({ 'tools/dsh-supreme.tgz': tarballOf(readPack()) }), scratch(), scratch()]
  cpSync(EXAMPLE, workspace, { recursive: true })
  const base = verifyEnv()
  const env = {
    ...base,
    PATH: [join(prefix, 'bin'), base.PATH ?? process.env.PATH].join(delimiter),
    DSH_HOME: scratch(QUICK_BOOT),
    RUNNER_TEMP: temp,
    GITHUB_STEP_SUMMARY: join(temp, 'summary.md'),
    npm_config_prefix: prefix,
    npm_config_offline: 'true',
    ...more,
  }
  const sh = (script) => run('bash', ['-e', '-c', script], { cwd: workspace, env })
  async function succeed(script) {
    const { code, output } = await sh(script)
    assert.equal(code, 0, `${script}\n${output}`)
  }
  await succeed('git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm Start')
  return { workspace, sh, succeed, read: (path) => readFileSync(join(temp, path), 'utf8') }
}

const scriptsOf = (job) => job.steps.flatMap((step) => step.run ?? [])
const scriptNamed = (name) => jobs.policy.steps.find((step) => step.name === name).run

const actionlint = needs('actionlint')

test('actionlint accepts the workflow', { skip: actionlint.skip }, async () => {
  const { code, output } = await run(actionlint.path, [WORKFLOW])
  assert.equal(code, 0, output)
})

test('the policy job passes, and fails each pull request that weakens a file along with its tests', {
  skip: ON_LINUX.skip || slow.skip,
}, async () => {
  const { workspace, sh, succeed, read } = await runner()
  cpSync(join(EXAMPLE, 'policy'), join(workspace, '.base/policy'), { recursive: true })
  for (const script of scriptsOf(jobs.policy)) await succeed(script)
  assert.match(read('verify.xml'), /repository-untrusted/)
  const tried = /^supreme check .*--with.*/m.exec(readFileSync(join(EXAMPLE, 'README.md'), 'utf8'))[0]
  assert.match((await sh(tried)).stdout, /^deny {2}no-publish/)

  writeFiles(workspace, { 'policy/calls.jsonl': '{"command": "ls"}', 'policy/limits.mjs': '' })
  const weakenings = [
    ['.dsh/supreme.yml', /blockedPaths: .*/, 'blockedPaths: []', /expected "deny", got "allow"/],
    ['.dsh/supreme.yml', 'required: true', 'required: false', /no longer required/],
    ['.dsh/supreme.yml', 'dailyUsd: 5', 'dailyUsd: 9', /budget is above \$5/],
    ['policy/team.yml', /.*no-publish.*\n/, '', /expected "deny", got "ask"/],
  ]
  for (const [file, from, to, failure] of weakenings) {
    const original = readFileSync(join(EXAMPLE, file), 'utf8')
    writeFileSync(join(workspace, file), original.replace(from, to))
    await succeed(file === 'policy/team.yml' ? scriptNamed('Install') : 'supreme allow project')
    const { code, output } = await sh(scriptNamed('Test that it is no weaker'))
    assert.equal(code, 1, output)
    assert.match(output, failure)
    writeFileSync(join(workspace, file), original)
  }
})

test('the agent job stops at its cap, and publishes its report and changes all the same', ON_LINUX, async (t) => {
  const costly = { prompt: 100, completion: 2_000_000 }
  const model = await scriptedModel([{ ...call('write', { file_path: 'new.txt', content: 'x' }), usage: costly }])
  t.after(() => model.close())
  const { sh, succeed, read } = await runner({ ...model.env, TASK: 'Add a "file"; $(exit 3)' })
  const [install, agent, report] = scriptsOf(jobs.agent)
  await succeed(install)
  const { code, stderr } = await sh(agent)
  assert.deepEqual([code, model.requests.length], [1, 1])
  assert.ok(model.requests[0].prompt.includes('Add a "file"; $(exit 3)'))
  assert.match(stderr, /budget\.sessionUsd/)
  await succeed(report)
  assert.match(read('run/changes.patch'), /new\.txt/)
  for (const file of ['summary.md', 'run/report.html']) assert.match(read(file), /\$[12]\.\d\d/)
})
