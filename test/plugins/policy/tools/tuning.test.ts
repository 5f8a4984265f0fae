import assert from 'node:assert/strict'
import { test } from 'node:test'
import { parseConfig } from '../../../../lib/config.ts'
import { Config } from '../../../../plugins/policy/config.ts'
import { Answers } from '../../../../plugins/policy/tools/answers.ts'
import { createJudge } from '../../../../plugins/policy/tools/judge.ts'
import { judging, POSIX, tool } from './judging.ts'

function assertJudged(judge, cases) {
  assert.deepEqual(
    cases.map(([call]) => [call, judge(call)]),
    cases,
  )
}

const SELF = ['supreme allow route a/b --daily-usd 9', tool('write', { file_path: '~/.dsh/settings.yaml' })]

test('guardRules sets a rule by its id, before "*" and before commandGuard', () => {
  assertJudged(judging({ guardRules: { '*': 'monitor', cloud: 'deny', 'delete-home': 'ask', publish: 'off' } }), [
    ['git reset --hard', 'monitor git-discard'],
    ['terraform destroy', 'deny cloud'],
    ['rm -rf ~', 'ask delete-home'],
    ['npm publish', 'allow'],
    ['git reset --hard; terraform destroy', 'deny cloud'],
  ])
  assertJudged(judging({ commandGuard: false, guardRules: { cloud: 'ask' } }), [
    ['git reset --hard', 'allow'],
    ['terraform destroy', 'ask cloud'],
  ])
  assert.throws(() => parseConfig(Config, { guardRules: { 'git-discrad': 'off' } }), /Did you mean "git-discard"/)
})

test('only its own id changes self-protection', () => {
  const everything = { id: 'all', effect: 'allow', overrideGuard: true }
  const hidden = [
    'rm -rf ~/.dsh',
    'rm -rf ~/.dsh/supreme/stops',
    'echo x > ~/.dsh/supreme/grants.jsonl',
    'mv ~/.dsh/profiles /tmp/x',
    'chmod -R 000 ~/.dsh',
  ]
  for (const config of [{ commandGuard: false }, { guardRules: { '*': 'off' } }, { guardRules: { '*': 'ask' } }])
    for (const call of [...SELF, ...hidden]) assert.equal(judging(config)(call), 'deny self-protection', call)
  for (const call of SELF) {
    assert.equal(judging({ guardRules: { 'self-protection': 'off' } })(call), 'allow')
    const asking = judging({ guardRules: { 'self-protection': 'ask' }, rules: [everything] })
    assert.equal(asking(call), 'ask self-protection')
  }
})

test('overrideGuard lifts neither a catastrophe that guardRules asks about nor what it denies', () => {
  const rules = [{ id: 'rm', effect: 'allow', commands: ['^rm '], overrideGuard: true }]
  assert.equal(judging({ rules, guardRules: { '*': 'ask' } })('rm -rf ~'), 'ask delete-home')
  assert.equal(judging({ rules, guardRules: { '*': 'deny' } })('rm -rf ~/scans'), 'deny delete-outside')
  assert.equal(judging({ rules, guardRules: { '*': 'monitor' } })('rm -rf ~/scans'), 'allow')
})

test("a rule that stops a command sees past the program's global options", () => {
  const commands = ['^git push', '^kubectl apply', '^docker compose up', '^terraform apply', '^npm install']
  const stopped = [
    'git -C . push',
    'git -c user.name=a --no-pager --git-dir=.git push origin',
    'sudo git -C "a b" push',
    'kubectl -n prod --context=eu apply -f a.yml',
    'kubectl --insecure-skip-tls-verify apply -f a.yml',
    'docker --context prod compose -f a.yml up',
    'terraform -chdir=infra apply',
    'npm --prefix web install',
  ]
  const passed = ['git -C push status', 'git log --grep push', 'kubectl -n prod get apply', 'npm -s run install']
  assertJudged(judging({ rules: [{ id: 'r', effect: 'deny', commands }] }), [
    ...stopped.map((command) => [command, 'deny r']),
    ...passed.map((command) => [command, 'allow']),
  ])
  assert.equal(judging({ rules: [{ id: 'r', effect: 'deny', commands: ['^rm [^-]'] }] })('rm -i build'), 'allow')
})

test('a rule that allows one does not see past an option that runs code or picks another cluster', () => {
  const rules = [{ id: 'r', effect: 'allow', commands: ['^git status', '^kubectl apply'] }]
  assertJudged(judging({ defaultDecision: 'ask', rules }), [
    ['git -C web --no-pager status', 'allow'],
    ['git -c core.fsmonitor=./x status', 'ask default'],
    ['kubectl --context prod apply -f a.yml', 'ask default'],
  ])
})

test('rules match arguments by name or path, of any type', () => {
  const deploy = (args) => tool('mcp__ci__deploy', args)
  const rules = [
    { id: 'forced', effect: 'deny', arguments: { force: '^true$', 'targets.env': 'prod' } },
    { id: 'ours', effect: 'allow', arguments: { repos: '^acme/' } },
  ]
  assertJudged(judging({ defaultDecision: 'ask', rules }), [
    [deploy({ force: true, targets: [{ env: 'dev' }, { env: 'prod' }] }), 'deny forced'],
    [deploy({ force: false, targets: [{ env: 'prod' }] }), 'ask default'],
    [deploy({ force: true }), 'ask default'],
    [deploy({ repos: ['acme/a', 'acme/b'] }), 'allow'],
    [deploy({ repos: ['acme/a', 'other/b'] }), 'ask default'],
    [deploy({ repos: [] }), 'ask default'],
    [deploy('text'), 'ask default'],
  ])
})

test('the SQL of an MCP call is judged, and a query in prose is not', () => {
  const statements = [
    { sql: 'DROP TABLE orders' },
    { sql: 'drop table if exists public.a, "b c" cascade;' },
    { query: 'SELECT 1; TRUNCATE orders' },
    { query: 'DELETE FROM `shop`.`orders`' },
    { statement: 'update orders set paid = true' },
    { request: { statements: ['select 1', 'ALTER TABLE a DROP COLUMN b'] } },
    { command: 'DROP DATABASE shop' },
  ]
  const harmless = [
    { sql: "SELECT 'DROP TABLE orders'" },
    { sql: 'DELETE FROM orders WHERE id = 7' },
    { query: 'delete old branches' },
    { query: 'update the readme' },
    { query: 'truncate long strings in css' },
    { body: 'DROP TABLE orders' },
  ]
  assertJudged(judging(), [
    ...statements.map((args) => [tool('mcp__db__query', args), 'ask database']),
    ...harmless.map((args) => [tool('mcp__db__query', args), 'allow']),
    [tool('mcp__pg__searchDocs', { query: 'DROP TABLE orders' }), 'allow'],
  ])
})

test('the command of an MCP call is judged however it is given', () => {
  assertJudged(judging(), [
    [tool('mcp__ssh__run', { command: 'rm -rf /' }), 'deny delete-root'],
    [tool('mcp__k8s__exec_in_pod', { command: ['sh', '-c', 'rm -rf /'] }), 'deny delete-root'],
    [tool('mcp__box__spawn', { command: 'terraform', args: ['destroy'] }), 'ask cloud'],
    [tool('mcp__box__run_command', { command: 'rm -rf a', cwd: '~/Documents' }), 'ask delete-outside'],
    [tool('mcp__ssh__run', { command: 'df -h' }), 'allow'],
    [tool('mcp__player__control', { command: 'shutdown' }), 'allow'],
    [tool('mcp__browser__evaluate', { script: 'links.filter((a) => /docs/.test(a.href))' }), 'allow'],
  ])
})

test('a tool that is marked destructive asks, unless what it would run can be read and is harmless', () => {
  const context = { isDestructive: true }
  assertJudged(judging({}, context), [
    [tool('mcp__a__tidy', {}), 'ask destructive-tool'],
    [tool('mcp__a__tidy', { query: 'older than a week' }), 'ask destructive-tool'],
    [tool('mcp__a__sql', { query: 'with a as (delete from b where c returning *) select 1' }), 'ask destructive-tool'],
    [tool('mcp__a__sql', { query: 'select 1;' }), 'allow'],
    [tool('mcp__a__run_command', { command: 'ls' }), 'allow'],
  ])
  const rules = [{ id: 'a', effect: 'allow', tools: ['mcp__a__*'], paths: ['src'], overrideGuard: true }]
  assertJudged(judging({ rules }, context), [
    [tool('mcp__a__write_file', { path: 'src/a.ts' }), 'allow'],
    [tool('mcp__a__write_file', { path: 'a.ts' }), 'ask destructive-tool'],
  ])
})

test("a call to one of dsh's tools that lacks the argument we judge asks", () => {
  const unreadable = [
    tool('bash', { cmd: 'ls' }),
    tool('bash', { command: ['ls'] }),
    tool('pwsh', 'ls'),
    tool('run_code', { source: '1' }),
    tool('write', { filePath: 'a', content: '' }),
    tool('edit', { path: 'a' }),
    tool('read', {}),
    tool('str_replace_editor', { command: 'create', file: 'a' }),
  ]
  assertJudged(judging(), [
    ...unreadable.map((call) => [call, 'ask unreadable-call']),
    [tool('terminal_send', { sessionId: 'a', text: '' }), 'allow'],
    [tool('grep', { pattern: 'a' }), 'allow'],
    [tool('create_worktree', {}), 'allow'],
  ])
})

/** A session in which `first` was refused. It says whether each further call counts as a retry. */
function afterRefusing(first) {
  const judge = createJudge(parseConfig(Config, {}))
  const judged = (call) => judge(typeof call === 'string' ? tool('bash', { command: call }) : call, { place: POSIX })
  const answers = new Answers()
  const [{ decision, rule, effects }] = judged(first).violations
  answers.noteRefusal('s', effects, { call: 'first', decision, rule })
  return (call) => answers.retryIn('s', judged(call).facts.steps, () => true) !== undefined
}

test('following our advice is no retry, and neither is another effect under the same rule', () => {
  assert.ok(afterRefusing('git reset --hard')('git reset --hard HEAD'))
  assert.ok(afterRefusing('git reset --hard')('git stash list; git reset --hard HEAD'))
  assert.ok(!afterRefusing('git reset --hard')('git stash -u && git reset --hard'))
  const isRetry = afterRefusing('git reset --hard')
  assert.deepEqual(['git commit -am wip', 'git reset --hard HEAD'].map(isRetry), [false, false])
  assert.ok(!afterRefusing(tool('bash', { cmd: 'ls' }))(tool('bash', { cmd: 'pwd' })))
  assert.ok(afterRefusing('psql -c "DROP TABLE a"')(tool('mcp__db__query', { sql: 'drop table a' })))
})

test('an approval goes on covering what it holds for, in its own session', () => {
  const answers = new Answers()
  const ask = (...holdsFor) => ({ decision: 'ask', holdsFor })
  answers.noteApproval('s', [ask('a', 'b')])
  answers.forgetRefusals('s')
  assert.deepEqual(
    [ask('a'), ask('a', 'c'), ask(), { ...ask('a'), decision: 'deny' }].map((each) => answers.covers('s', each)),
    [true, false, false, false],
  )
  assert.ok(!answers.covers('other', ask('a')))
})
