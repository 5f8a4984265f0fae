import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { projectOf } from '../../lib/project.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'

test("a project is its repository's root, from any of its folders, links and worktrees", () => {
  const root = scratch({ '商店 app/src/deep/file': '', 'plain/file': '', 'broken/.git': 'gitdir: gone\r\n' })
  const main = join(root, '商店 app')
  const settings = ['user.name=test', 'user.email=test@example.com', 'protocol.file.allow=always']
  const git = (cwd, ...args) =>
    execFileSync('git', [...settings.flatMap((each) => ['-c', each]), ...args], { cwd, stdio: 'pipe' })
  git(main, 'init')
  git(main, 'commit', '--allow-empty', '-m', 'Start')
  git(main, 'worktree', 'add', '../feature')
  git(root, 'clone', '--bare', main, 'bare.git')
  git(join(root, 'bare.git'), 'worktree', 'add', '../of-bare')
  git(main, 'submodule', 'add', '../bare.git', 'vendor')
  symlinkSync(join(main, 'src'), join(root, 'link'), 'junction')
  writeFiles(root, {
    'borrowed/.git': 'gitdir: ../商店 app/.git/worktrees/feature',
    'forged/.git': 'gitdir: own',
    'forged/own/commondir': '../../商店 app/.git',
    'forged/own/gitdir': '../.git',
  })

  for (const [folder, project] of [
    ['商店 app/src/deep', '商店 app'],
    ['商店 app/not/there', '商店 app'],
    ['link/deep', '商店 app'],
    ['feature', '商店 app'],
    ['商店 app/vendor', '商店 app/vendor'],
    ['of-bare', 'bare.git'],
    ['broken', 'broken'],
    ['borrowed', 'borrowed'],
    ['forged', 'forged'],
    ['plain', 'plain'],
  ]) {
    assert.equal(projectOf(join(root, folder)), join(root, project), folder)
  }
})
