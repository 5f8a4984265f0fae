import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import * as v from 'valibot'
import { StopRecord } from '../../lib/store/stops.ts'
import { TOKEN } from '../plugins/policy/tools/samples.ts'
import { inlinePlugin, linkedHome, STOCK_ROUTE } from '../rig/home.ts'
import { bash, call, isChild, workflow } from '../rig/model.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'

const json = async (home, ...args) => JSON.parse((await home.supreme([...args, '--json'])).stdout)
const endings = (entries) => entries.map(({ rule, outcome }) => `${rule} ${outcome}`)
const ruleIn = (result) => /\(rule ([\w-]+)\)/.exec(result)?.[1]

test('under core, every stop of a headless run is on stderr and in the log, and a token shows its call', async () => {
  const [kept, tried] = [scratch({ a: '' }), scratch({ a: '' })]
  const policy = {
    rules: [{ id: 'no-push', effect: 'ask', commands: ['^git push'] }],
    commandGuard: false,
    guardRules: { 'delete-outside': 'monitor', permissions: 'deny', 'unreadable-call': 'ask' },
  }
  const home = linkedHome({
    composition: 'core',
    config: { 'supreme-policy': policy },
    files: { '.env': `GITHUB_TOKEN=${TOKEN}\n` },
  })
  const push = `GITHUB_TOKEN=${TOKEN} git -C . push \x1b[2J`
  const { code, stderr, results } = await home.turn([
    bash(push),
    bash(`rm -r '${tried}'`),
    bash(`chmod -R 000 '${kept}'`),
    bash('supreme allow route a/b --daily-usd 9'),
    call('bash', { cmd: 'touch made' }),
    call('bash', `{"command": "true", "description": "Deep", "a": ${'['.repeat(5000)}${']'.repeat(5000)}}`),
    bash('cat .env'),
  ])
  assert.equal(code, 0, stderr)
  const stopped = ['no-push', 'permissions', 'self-protection', 'unreadable-call', 'arguments_too_deep']
  assert.deepEqual(
    results.flatMap((result) => ruleIn(result) ?? []),
    stopped,
  )
  assert.ok(!existsSync(tried), 'monitor lets the call run')
  assert.doesNotMatch(results.join('\n'), /--set|commandGuard|guardRules/)

  const { entries } = await json(home, 'log')
  assert.deepEqual(endings(entries), [
    'no-push unattended',
    'delete-outside monitored',
    'permissions denied',
    'self-protection denied',
    'unreadable-call unattended',
    'arguments_too_deep denied',
    'secret_redacted redacted',
  ])
  const [{ ts, project, tool, call: shown, reason, token, sessionId }] = entries
  assert.deepEqual([project, tool], [home.workspace, 'bash'])
  assert.match(shown, /^GITHUB_TOKEN=\[REDACTED.*\] git -C \. push/)
  assert.match(reason, /^The rule matches "git -C \. push/)
  assert.ok(Math.abs(Date.parse(ts) - Date.now()) < 600_000)

  assert.deepEqual(stderr.match(/(?<=^supreme: Stopped .*\()[\w-]+(?=, [^()]+\)$)/gm), stopped)
  assert.ok(stderr.includes(`allow once ${token}`))
  const folder = join(home.home, 'supreme', 'stops')
  const [file] = readdirSync(folder).map((name) => join(folder, name))
  const text = (await home.supreme(['log'])).stdout
  for (const output of [stderr, text, readFileSync(file, 'utf8')])
    assert.ok(!output.includes(TOKEN.slice(4)) && !output.includes('\x1b'), output)
  if (process.platform !== 'win32') assert.equal(statSync(file).mode & 0o077, 0)
  assert.ok(home.records('stops').every((record) => v.is(StopRecord, record)))
  assert.match(text, /nobody could be asked {2}no-push {2}ALLOW-.*\n {2}bash: GITHUB_TOKEN=/)

  const count = async (...flags) => (await json(home, 'log', ...flags)).entries.length
  assert.deepEqual(
    await Promise.all([
      count('--rule', 'permissions'),
      count('--session', sessionId.slice(0, 14), '--since', '1h'),
      count('--session', 'another'),
      count('--until', '1h'),
      count('--profile', 'headless'),
      count('--profile', 'web'),
    ]),
    [1, 7, 0, 0, 7, 0],
  )

  const checked = async (command) => JSON.parse((await home.supreme(['check', '--json', '--', command])).stdout)
  assert.deepEqual((await checked('rm -r ../other')).monitored, ['delete-outside'])
  assert.equal((await checked('supreme allow once ALLOW-000000000000')).rule, 'self-protection')

  assert.match((await home.supreme(['allow', 'list'])).stdout, /ALLOW-.* git -C \. push.*nobody could be asked/)
  assert.match((await home.supreme(['allow', 'once', token])).stdout, /^Allowed once: bash: .* git -C \. push/)
  await home.turn([bash(push)])
  const { stops } = await json(home, 'report')
  assert.deepEqual(
    stops.byRule.find(({ rule }) => rule === 'no-push'),
    { rule: 'no-push', denied: 0, asked: 1, approved: 1 },
  )
  assert.deepEqual(stops.byRule.map(({ rule }) => rule).sort(), stopped.toSorted())
  assert.deepEqual([stops.latest[0].call, stops.latest[0].outcome], [shown, 'allowed-once'])
  assert.match((await home.supreme(['report'])).stdout, /allowed once and ran .*no-push .*git -C \. push/)
})

test('a person is addressed, a new message clears deny_retry, and the chat lists how each call ended', async () => {
  const outside = scratch({ a: '' })
  const answerer = `
    const answers = ['rejected', 'allowed-once']
    export const apply = (ctx) => { ctx.on('approval/request', async () => answers.shift(), { prepend: true }) }`
  const home = linkedHome({
    composition: 'supreme',
    config: { 'supreme-workflow-policy': { blockedPaths: ['vault'] } },
    rows: [inlinePlugin('answerer', answerer)],
    files: { 'vault/a': '' },
  })
  const reworded = bash(`rm -rf '${outside}/'`)
  const parent = [bash(`rm -r '${outside}'`), workflow(), reworded, undefined, reworded]
  const slash = ['log', 'log --rule deny_retry', 'log --since', 'log --since soon', 'status']
  const { answers, events, sessionId } = await home.converse(
    ['Go', 'Yes, delete it', ...slash.map((words) => `/supreme ${words}`)],
    (request) => (isChild(request) ? [bash('cat vault/a')] : parent)[request.step],
  )
  assert.ok(!existsSync(outside))
  const prompts = events.filter(({ type }) => type === 'approval/asked').map(({ data }) => data.reason)
  assert.equal(prompts.length, 2)
  assert.match(prompts[0], /^Held by supreme \(rule delete-outside\)/)
  assert.doesNotMatch(prompts[0], /the user|Keep deletes/)

  const { entries } = await json(home, 'log', '--session', sessionId)
  assert.deepEqual(endings(entries), [
    'delete-outside refused',
    'path_scope denied',
    'deny_retry denied',
    'delete-outside auto-approved',
  ])
  assert.equal(entries[1].call, 'cat vault/a')
  assert.match(entries[3].reason, /^Answered by .*plugin\.mjs/)
  assert.ok(!JSON.stringify(home.audit()).includes(outside), 'the audit log holds no argument')

  const [log, byRule, noValue, badValue, status] = answers.slice(2).map(({ text }) => text)
  assert.match(log, /a person refused\)\n {2}This deletes .*path_scope.*deny_retry.*approved by a plugin/s)
  assert.ok(byRule.includes(outside) && !byRule.includes('path_scope'), byRule)
  assert.match(noValue, /^--since needs a value\.\nFor example: \/supreme log --since /)
  assert.match(badValue, /^--since cannot be "soon"\.\n/)
  assert.match(status, /bash: rm -rf .*approved by a plugin/)

  const { stops } = await json(home, 'report')
  assert.ok(home.audit('decision').some(({ rule }) => rule === 'cot_missing'))
  assert.deepEqual(stops.byRule.map(({ rule }) => rule).sort(), ['delete-outside', 'deny_retry', 'path_scope'])
})

test('a refused checkout of one file makes no retry of a reset, and neither does our advice', async () => {
  const home = linkedHome({ files: { 'a.txt': 'a', 'b.txt': 'b' } })
  const git = (...args) => execFileSync('git', args, { cwd: home.workspace, encoding: 'utf8' })
  git('init', '-q')
  for (const key of ['user.name', 'user.email']) git('config', key, 'test')
  git('add', '.')
  git('commit', '-qm', 'Start')
  writeFiles(home.workspace, { 'a.txt': 'unsaved', 'b.txt': 'unsaved' })
  // A file in the folder's place: a record that cannot be written changes no decision.
  writeFiles(home.home, { 'supreme/stops': '' })
  const { results, stderr } = await home.turn([
    bash('git checkout -- a.txt'),
    bash('git restore a.txt'),
    bash('git checkout -- b.txt'),
    bash('git reset --hard'),
    bash('git stash -u && git reset --hard'),
  ])
  assert.deepEqual(results.map(ruleIn), ['git-discard', 'deny_retry', 'git-discard', 'git-discard', undefined])
  assert.equal(git('show', 'stash:a.txt'), 'unsaved')
  assert.equal(stderr.match(/The record of stops cannot be written/g).length, 1)
})

test('a refused first message counts once, and the chat takes an amount as people write it', async () => {
  const home = linkedHome({ grants: [] })
  const grant = `/supreme allow route ${STOCK_ROUTE} --daily-usd`
  const { answers } = await home.converse(['Go', grant, `${grant} $1`, '/supreme allow list --all', '/supreme lgo'])
  assert.deepEqual(
    (await json(home, 'log')).entries.map(({ tool, call, rule }) => [tool, call, rule]),
    [['model', STOCK_ROUTE, 'route_cost_denied']],
  )
  assert.equal((await json(home, 'report')).stops.byRule[0].denied, 1)

  const [refusal, noValue, granted, unknownFlag, unknownVerb] = answers
  assert.match(refusal.error.message, /\/supreme allow route [\s\S]*terminal/)
  assert.match(noValue.text, /^--daily-usd needs a value\.\nFor example: \/supreme allow route /)
  assert.match(granted.text, /up to \$1(\.00)? a day/)
  assert.match(unknownFlag.text, /^Unknown flag --all\./)
  assert.match(unknownVerb.text, /Did you mean "log"/)
  for (const { text } of answers.slice(1)) assert.ok(text.includes('\n'), `the chat cannot open one line: ${text}`)
})
