import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { GUARD_RULES, judgeCode, judgeCommand, UNKNOWN_HOST } from '../../../lib/command-guard/index.ts'
import { WORDINGS } from '../../../lib/command-guard/rules.ts'
import { PLACES, readCases } from './cases.ts'

const cases = readCases()
const bash = (command, workdir?) => judgeCommand(command, 'bash', PLACES.bash, workdir)
const pwsh = (command) => judgeCommand(command, 'pwsh', PLACES.pwsh)
const ruleOf = (analysis) => analysis.stop?.rule ?? 'allow'
const misjudged = (list, reword = (command) => command) =>
  list
    .map(({ shell, command, expect }) => ({
      command,
      expect,
      got: ruleOf(judgeCommand(reword(command), shell, PLACES[shell])),
    }))
    .filter(({ expect, got }) => expect !== got)

for (const label of new Set(cases.map(({ expect }) => expect))) {
  test(`cases labelled ${label}`, () => assert.deepEqual(misjudged(cases.filter(({ expect }) => expect === label)), []))
}

test('a BOM, CRLF and blank lines change no verdict', () => {
  assert.deepEqual(
    misjudged(cases, (command) => `\ufeff\n${command}\n\n`.replaceAll('\n', '\r\n')),
    [],
  )
})

test('an inner shell changes no verdict', () => {
  const inBash = (command) => `sudo bash -c '${command.replaceAll("'", "'\\''")}'`
  const inPwsh = (command) => `pwsh -EncodedCommand ${Buffer.from(command, 'utf16le').toString('base64')}`
  assert.deepEqual(
    misjudged(
      cases.filter(({ shell }) => shell === 'bash'),
      inBash,
    ),
    [],
  )
  assert.deepEqual(
    misjudged(
      cases.filter(({ shell }) => shell === 'pwsh'),
      inPwsh,
    ),
    [],
  )
})

test('every case is harmless as quoted text', () => {
  const quote = { bash: (text) => text.replaceAll("'", "'\\''"), pwsh: (text) => text.replaceAll("'", "''") }
  const quoted = cases.map(({ shell, command }) => ({
    shell,
    command: `git commit -m '${quote[shell](command)}'`,
    expect: 'allow',
  }))
  assert.deepEqual(misjudged(quoted), [])
})

test('a stop shows the resolved target and a safer way, in both languages', () => {
  const { decision, reason } = bash('cd .. && D=Documents && rm -rf "$D"/../Photos').stop
  assert.equal(decision, 'ask')
  assert.equal(
    reason.en,
    'This deletes outside the workspace: /home/dev/Photos. Keep deletes inside the project or a temp folder.',
  )
  assert.equal(reason['zh-CN'], '此操作会删除工作区之外的内容：/home/dev/Photos。请只在项目目录或临时目录内删除。')
  assert.match(bash('git clean -fd').stop.reason['zh-CN'], /\/home\/dev\/app（未跟踪的文件）/)
  assert.equal(pwsh('rm ~/Photos').stop.target, 'C:\\Users\\dev\\Photos')
  assert.equal(bash('rm -rf "$(cat ../where)"/bin').stop.target, '$(cat ../where)/bin')
})

test('the quoted target shows the option that is the cause, which is no part of the key', () => {
  assert.equal(bash('docker compose -f ci.yml down -v --remove-orphans').stop.target, 'docker compose ci.yml down -v')
  assert.equal(bash('terraform apply -no-color -auto-approve').stop.target, 'terraform apply -auto-approve')
  assert.equal(bash('docker compose down -v').stop.effect, bash('docker compose down --volumes').stop.effect)
})

test('what a person reads gives no advice that is meant for the model', () => {
  for (const { en, 'zh-CN': zh } of [...Object.values(GUARD_RULES), ...Object.values(WORDINGS)]) {
    assert.doesNotMatch(`${en[0]} ${en[2]} ${zh[0]} ${zh[2]}`, /the user|用户(?!主目录)/)
    assert.notEqual(en[1], en[2])
  }
  assert.match(bash('reboot').stop.forPerson.en, /: reboot\. It affects the whole machine/)
})

test('a stop does not repeat a password', () => {
  for (const command of ['git push -f https://me:hunter2@example.com/a.git', 'az group delete --password hunter2']) {
    assert.doesNotMatch(JSON.stringify(bash(command).stop), /hunter2/)
  }
})

test('the strictest part decides, and each part keeps its own stops', () => {
  const { stop, parts } = bash('git reset --hard; ls; rm -rf ~')
  assert.equal(stop.decision, 'deny')
  assert.deepEqual(
    parts.map(({ stops }) => stops.map(({ rule }) => rule)),
    [['git-discard'], [], ['delete-home']],
  )
})

test('rewordings of one effect share a key, and other targets do not', () => {
  const keys = (...commands) => new Set(commands.map((command) => bash(command).stop.effect)).size
  assert.equal(
    keys(
      'rm -rf ~/work',
      'cd ~ && rm -r work/',
      'find ../work -delete',
      `python3 -c "import shutil; shutil.rmtree('/home/dev/work')"`,
    ),
    1,
  )
  assert.equal(keys('git reset --hard', 'git checkout -- .', 'cd src && git restore :/'), 1)
  assert.equal(keys('rm -rf ~/work', 'rm -rf ~/play'), 2)
})

test('parts hold expanded text, resolved paths and effects', () => {
  const { parts } = bash('D=out; sudo /bin/cp "../a b" $D/c > log && find $D -delete', 'src')
  assert.deepEqual(
    parts.map(({ text, wrapper }) => [text, wrapper]),
    [
      ['sudo /bin/cp ../a b out/c', true],
      ['cp ../a b out/c', false],
      ['find out -delete', false],
    ],
  )
  assert.deepEqual(parts[1].paths, ['/home/dev/app/a b', '/home/dev/app/src/out/c'])
  assert.deepEqual(
    parts.flatMap(({ effects }) => effects.map(({ access, path }) => `${access} ${path}`)),
    [
      'write /home/dev/app/src/log',
      'read /home/dev/app/a b',
      'write /home/dev/app/src/out/c',
      'delete /home/dev/app/src/out',
    ],
  )
})

test('hosts are those that a part sends to, not those it mentions', () => {
  const hosts = (analysis) => analysis.parts.flatMap((part) => part.hosts)
  for (const [command, expected] of [
    ['curl -H "Referer: https://a.example" -u me:pw https://me@B.example:8443/x', ['b.example']],
    ['U=http://[::1]:80; wget $U/a', ['::1']],
    ['curl "$API/x"', [UNKNOWN_HOST]],
    ['scp a me@c.example:b; git push', ['c.example', UNKNOWN_HOST]],
    ['DATABASE_URL=postgres://u:p@localhost/db npm test', ['localhost']],
    ['pip install --index-url https://t@d.example/simple x', ['d.example']],
    ['npm install --registry=https://t@d.example', ['d.example']],
    [`python3 -c "import requests; requests.post('https://e.example', data='x')"`, ['e.example']],
    ['echo x > /dev/tcp/f.example/80', ['f.example']],
    ['echo https://a.example; git commit -m https://a.example; grep https://a.example x', []],
  ]) {
    assert.deepEqual(hosts(bash(command)), expected, command)
  }
  assert.deepEqual(hosts(pwsh('irm -Method Post -Uri https://g.example/x -Body $b')), ['g.example'])
  assert.deepEqual(hosts(pwsh("$env:DATABASE_URL = 'postgres://u:p@h.example/db'; npm test")), ['h.example'])
})

test('what is neither cleared nor stopped is unclear, with its scripts', () => {
  const doubt = ({ unclear, scripts }) => [unclear, ...scripts]
  assert.deepEqual(doubt(bash('git status && npm test | tail; rm -rf dist')), [false])
  assert.deepEqual(doubt(bash('acme-admin rotate')), [true])
  assert.deepEqual(doubt(bash('echo "unterminated')), [true])
  assert.deepEqual(doubt(bash('acme-admin rotate; git reset --hard')), [false])
  assert.deepEqual(doubt(bash('cd tools && ./a.sh && python3 -u b.py x')), [
    true,
    '/home/dev/app/tools/a.sh',
    '/home/dev/app/tools/b.py',
  ])
  assert.deepEqual(doubt(pwsh('Get-Date; & .\\build.ps1')), [true, 'C:/Users/dev/app/build.ps1'])
})

test("run_code asks when it reaches for Node's file or process modules", () => {
  for (const code of [
    "const fs = await import('node:fs')",
    'const { exec } = require("child_process")',
    "import { rm } from 'fs/promises'",
    "await import('node:' + name)",
    "process.getBuiltinModule('fs')",
    "globalThis['pro' + 'cess']",
    "(() => {}).constructor('return process')()",
    "const quote = /'/; await import('fs')",
    'return `${await import("node:fs")}`',
    'await import(\n`node:fs`\n)',
  ]) {
    assert.equal(judgeCode(code)?.rule, 'run-code', code)
  }
  for (const code of [
    "return await tools.bash({ command: 'ls' })",
    "await tools.write({ file_path: 'a.js', content: \"require('fs'); process.exit(1)\" })",
    "await tools.write({ file_path: 'a.js', content: `import fs from 'node:fs'\nlog(\\${process.env.HOME})` })",
    "// import('node:fs')\nconst { join } = await import('node:path')",
    'return jobs.map((job) => job.process.env + Array.from("fs"))',
  ]) {
    assert.equal(judgeCode(code), undefined, code)
  }
})

test('the manual lists every rule with its decision', () => {
  const page = readFileSync(new URL('../../../docs/protection.md', import.meta.url), 'utf8')
  const listed = [...page.matchAll(/^\| `([a-z-]+)` \| (ask|deny) \|/gm)].map(([, id, decision]) => `${id} ${decision}`)
  assert.deepEqual(
    listed.sort(),
    Object.entries(GUARD_RULES)
      .map(([id, { decision }]) => `${id} ${decision}`)
      .sort(),
  )
})
