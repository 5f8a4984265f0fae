import { execFileSync, execSync } from 'node:child_process'
import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../../lib/store/locations.ts'

/** Runs git in `folder` as a nameless author. */
const gitIn =
  (folder: string) =>
  (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
      cwd: folder,
      encoding: 'utf8',
    })

export function commitAll(folder: string) {
  const git = gitIn(folder)
  git('init', '--quiet', '--initial-branch=main')
  git('add', '.')
  git('commit', '--quiet', '--no-gpg-sign', '--message=everything')
  return git
}

/** Makes `folder` a repository of this checkout's sources as they are now, committed or not. */
export function sourceRepository(folder: string) {
  const files = gitIn(packageRoot)('ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0')
  for (const file of files.filter((each) => each && existsSync(join(packageRoot, each)))) {
    cpSync(join(packageRoot, file), join(folder, file))
  }
  commitAll(folder)
  return folder
}

/** What `npm pack` makes of this checkout, in `folder`. */
export function packedTarball(folder: string) {
  const output = execSync(`npm pack --silent --ignore-scripts "${packageRoot}"`, { cwd: folder, encoding: 'utf8' })
  return join(folder, output.trim())
}
