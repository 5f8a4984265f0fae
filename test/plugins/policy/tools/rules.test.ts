import assert from 'node:assert/strict'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { placeOf } from '../../../../lib/command-guard/index.ts'
import { parseConfig } from '../../../../lib/config.ts'
import { Config } from '../../../../plugins/policy/config.ts'
import { scratch } from '../../../rig/scratch.ts'
import { judging, pwsh, tool, WINDOWS } from './judging.ts'

const read = (file_path) => tool('read', { file_path })
const denying = (selector, context?) => judging({ rules: [{ id: 'r', effect: 'deny', ...selector }] }, context)

test('the highest priority wins, then file order', () => {
  const judge = judging({
    rules: [
      { id: 'push', effect: 'deny', commands: ['^git push'] },
      { id: 'git', effect: 'ask', commands: ['^git '] },
      { id: 'own-branch', effect: 'allow', priority: 1, commands: ['^git push origin kim/'] },
    ],
  })
  assert.equal(judge('git push origin main'), 'deny push')
  assert.equal(judge('git fetch'), 'ask git')
  assert.equal(judge('git push origin kim/fix && ls'), 'allow')
  assert.equal(judge('git fetch; git push'), 'deny push')
})

test('under default-deny, an allowed part carries no other', () => {
  const judge = judging({ defaultDecision: 'deny', rules: [{ id: 'ls', effect: 'allow', commands: ['^ls\\b'] }] })
  assert.equal(judge('ls -la'), 'allow')
  for (const command of ['ls && rm -rf build', 'ls | sh', 'ls "$(touch x)"', 'ls\nmake', 'sudo ls'])
    assert.equal(judge(command), 'deny default', command)
  assert.equal(judge(read('a.txt')), 'deny default')
})

test('a command rule sees through wrappers and leaves quoted text alone', () => {
  const judge = denying({ commands: ['^make release'] })
  for (const command of ['env CI=1 make release', 'bash -c "make release"', '/usr/bin/make  "release"'])
    assert.equal(judge(command), 'deny r', command)
  assert.equal(judge('echo "make release"'), 'allow')
  assert.equal(judge('cat <<EOF\nmake release\nEOF'), 'allow')
  assert.equal(judge(pwsh('MAKE Release')), 'deny r')
})

test('a pattern that holds an operator or a folder is tried on the line as typed', () => {
  assert.equal(denying({ commands: ['^cat .*\\| *mail'] })('cat a | mail kim'), 'deny r')
  assert.equal(denying({ commands: ['^\\./deploy\\.sh'] })('./deploy.sh now'), 'deny r')
})

test('every stated dimension must match', () => {
  const judge = denying({ tools: ['write', 'edit'], paths: ['*.lock'] })
  assert.equal(judge(tool('write', { file_path: 'api/yarn.lock' })), 'deny r')
  assert.equal(judge(tool('write', { file_path: 'api/a.ts' })), 'allow')
  assert.equal(judge(read('api/yarn.lock')), 'allow')
})

test('tool globs cover MCP servers, and `shell` covers both shells', () => {
  const judge = denying({ tools: ['mcp__prod__*', 'shell'] })
  for (const call of [tool('mcp__prod__query'), 'ls', pwsh('ls')]) assert.equal(judge(call), 'deny r')
  assert.equal(judge(tool('mcp__dev__query')), 'allow')
})

test('paths are resolved before they are matched', () => {
  const judge = denying({ paths: ['vault/**', '~/notes', '/srv/*/data/**', '**/*.pem'] })
  const inside = ['vault', 'src/../vault/.a', '/home/kim/shop/vault/a', '../notes/a', '/srv/x/data/a', '/opt/.c/a.pem']
  for (const path of inside) assert.equal(judge(read(path)), 'deny r', path)
  for (const path of ['vaulted/a', 'src/vault/a', 'notes/a', '/srv/x/y/data/a'])
    assert.equal(judge(read(path)), 'allow', path)
  assert.equal(judge('cd vault && cat a'), 'deny r')
  assert.equal(judge('echo hi > vault/a'), 'deny r')
  assert.equal(judge(tool('mcp__fs__read_many', { paths: ['a', 'vault/a'] })), 'deny r')
})

test('Windows paths match in any case and with either separator', () => {
  const judge = denying({ paths: ['vault\\**', 'D:\\Shared'] }, { place: WINDOWS })
  for (const path of ['VAULT/a', 'c:\\users\\KIM\\shop\\Vault\\a', 'd:/shared/a'])
    assert.equal(judge(read(path)), 'deny r', path)
  assert.equal(judge(read('src\\a')), 'allow')
})

test('a symlink does not hide its target, nor glob characters the workspace', () => {
  const workspace = join(scratch({ 'app [v2] (old)/vault/a': '' }), 'app [v2] (old)')
  symlinkSync(join(workspace, 'vault'), join(workspace, 'door'), 'junction')
  const judge = denying({ paths: ['vault/*'] }, { place: placeOf({ workspace, home: scratch() }) })
  assert.equal(judge(read('door/a')), 'deny r')
  assert.equal(judge(read('door/new')), 'deny r')
})

test('an allowed path carries no other', () => {
  const judge = judging({ defaultDecision: 'ask', rules: [{ id: 'src', effect: 'allow', paths: ['src/**'] }] })
  assert.equal(judge('cat src/a src/b'), 'allow')
  assert.equal(judge('cat src/a /etc/hosts'), 'ask default')
})

test('only overrideGuard answers the guard, and never for a catastrophe', () => {
  const rule = { id: 'rm', effect: 'allow', commands: ['^rm '] }
  assert.equal(judging({ rules: [rule] })('rm -rf ~/scans'), 'ask delete-outside')
  const judge = judging({ rules: [{ ...rule, overrideGuard: true }] })
  assert.equal(judge('rm -rf ~/scans'), 'allow')
  assert.equal(judge('rm -rf ~/scans; echo x > ~/.profile'), 'ask write-outside')
  assert.equal(judge('rm -rf ~'), 'deny delete-home')
  assert.equal(judging({ commandGuard: false })('rm -rf ~/scans'), 'allow')
})

test("the guard judges another vendor's shell tool, but not any tool with a `command`", () => {
  const judge = judging()
  assert.equal(judge(tool('mcp__box__run_command', { command: 'rm -rf ~' })), 'deny delete-home')
  assert.equal(judge(tool('mcp__wiki__explain', { command: 'rm -rf ~' })), 'allow')
})

test("another vendor's file tool cannot change dsh's settings", () => {
  const judge = judging()
  assert.equal(judge(tool('mcp__fs__write_file', { path: '~/.dsh/settings.yaml' })), 'deny self-protection')
  assert.equal(judge(tool('mcp__drive__create_file', { path: '/Reports/q3.txt' })), 'allow')
})

test('cordis_run, and run_code that reaches for files, ask', () => {
  const judge = judging()
  assert.equal(judge(tool('cordis_run', { pluginId: 'p' })), 'ask cordis-run')
  assert.equal(judge(tool('run_code', { code: "const fs = await import('node:fs')" })), 'ask run-code')
  assert.equal(judge(tool('run_code', { code: 'return 6 * 7' })), 'allow')
})

test('faulty rules are refused with their key', () => {
  const rule = { id: 'r', effect: 'deny' }
  const parse =
    (...rules) =>
    () =>
      parseConfig(Config, { rules })
  assert.throws(parse(rule, rule), /rules\.1\.id: "r" is taken/)
  assert.throws(parse({ ...rule, commands: ['('] }), /rules\.0\.commands\.0: not a valid regular expression/)
  assert.throws(parse({ ...rule, overrideGuard: true }), /needs "effect: allow"/)
})
