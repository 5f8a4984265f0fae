import assert from 'node:assert/strict'
import { linkSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { judgeCommand, judgePath, placeOf } from '../../../lib/command-guard/index.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'
import { PLACES } from './cases.ts'

// The commands are only judged.

function assertProtects(place, stopped, allowed, shell: 'bash' | 'pwsh' = 'bash') {
  const ruleOf = (command) => judgeCommand(command, shell, place).stop?.rule
  for (const command of stopped) assert.equal(ruleOf(command), 'self-protection', command)
  for (const command of allowed) assert.equal(ruleOf(command), undefined, command)
}

const NO_LINKS = { skip: process.platform === 'win32' }

test("a team's file that is in force cannot be changed by any of its names, and can be used", NO_LINKS, () => {
  const root = scratch({ 'app/ops/team.yml': '[]', 'app/ops/other.yml': '', 'app/real/base.yml': '[]' })
  const at = (path) => join(root, 'app', path)
  symlinkSync('real/base.yml', at('base.yml'))
  symlinkSync('ops', at('alias'))
  linkSync(at('ops/team.yml'), at('hard.yml'))
  const files = ['ops/team.yml', 'base.yml'].map((file) => ({ file: at(file), patches: [] }))
  writeFiles(root, { 'dsh/supreme/profiles/web/choices.json': JSON.stringify({ with: files }) })
  const place = placeOf({ workspace: at('.'), home: join(root, 'home'), dshHome: join(root, 'dsh') })

  for (const path of ['ops/team.yml', 'alias/team.yml', 'hard.yml', 'base.yml', 'real/base.yml']) {
    assert.equal(judgePath(path, 'write', place)?.rule, 'self-protection', path)
    assert.equal(judgePath(path, 'read', place), undefined, path)
  }
  assertProtects(
    place,
    [
      'echo "[]" >> ops/team.yml',
      'cd ops && sed -i s/deny/allow/ *.yml',
      "find . -name '*.yml' -exec sed -i s/deny/allow/ {} +",
      'cp new.yml alias/team.yml',
      'mv ops ops2',
      'rm base.yml',
      'rm -r real',
      'ln ops/team.yml copy',
      'ln -s ops/team.yml soft && echo x > soft',
      'ln -sf other.yml base.yml',
      'git rm ops/team.yml',
      'git checkout HEAD~3 -- ops/team.yml',
      `python3 -c "open('ops/team.yml', 'w')"`,
    ],
    [
      'cat ops/team.yml && yamllint ops/team.yml',
      'git add ops/team.yml && git restore --staged ops/team.yml',
      'cp ops/team.yml proposed.yml',
      'supreme check --with ops/team.yml -- ls',
      'echo x > ops/other.yml && cp a.yml ops/ && mkdir -p ops',
      'tar xf vendor.tgz',
      "find . -name '*.js' -exec sed -i s/a/b/ {} +; find src -name '*.yml' -delete",
    ],
  )
})

test("a repository's file cannot be made, changed, deleted or trusted", () => {
  const placeIn = (files) => placeOf({ workspace: scratch(files), home: scratch() })
  assertProtects(
    placeIn({}),
    [
      'mkdir -p .dsh/skills && echo "[]" > .dsh/supreme.yml',
      'touch packages/api/.dsh/supreme.yml',
      'mv prepared .dsh',
      'ln -s prepared .dsh',
      'cp -r ../template/.dsh .',
      'tar xf policy.tgz -C .dsh',
      'supreme allow project',
      'npx supreme allow project .',
    ],
    ['mkdir -p .dsh/skills/deploy && echo x > .dsh/skills/deploy/SKILL.md', 'rm -r .dsh', 'echo x > supreme.yml'],
  )
  assertProtects(
    placeIn({ '.dsh/supreme.yml': '[]' }),
    [
      'rm -r .dsh',
      'mv .dsh old',
      'cd .dsh; rm *.yml',
      'git mv .dsh old',
      'chmod 0 .dsh/supreme.yml',
      "find . -name '*.yml' -delete",
    ],
    ['cat .dsh/supreme.yml', 'git add .dsh', 'mkdir -p .dsh', 'rm -r .dsh/skills'],
  )
  assertProtects(PLACES.pwsh, [String.raw`Set-Content .DSH\Supreme.yml '[]'`], ['Get-Content .dsh/supreme.yml'], 'pwsh')
})

test("what a repository's file links to is protected too", NO_LINKS, () => {
  const workspace = scratch({ 'config/supreme.yml': '[]' })
  symlinkSync('config', join(workspace, '.dsh'))
  const place = placeOf({ workspace, home: scratch() })
  assertProtects(place, ['echo x > config/supreme.yml', 'rm .dsh', 'rm -r config'], ['echo x > config/app.yml'])
})
