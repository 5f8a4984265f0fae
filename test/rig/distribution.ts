import { execFileSync, execSync, spawnSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync } from 'node:fs'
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

export const hasCommit = (commit: string) =>
  spawnSync('git', ['cat-file', '-e', commit], { cwd: packageRoot }).status === 0

/** The CLI of an earlier commit, built once by that commit's own script and kept in `.cache/`. */
export function cliAt(commit: string) {
  const folder = join(packageRoot, '.cache', `release-${commit}`)
  const cli = join(folder, 'dist/cli/main.cjs')
  if (existsSync(cli)) return cli
  mkdirSync(folder, { recursive: true })
  execSync(`git archive ${commit} | tar -x -C "${folder}"`, { cwd: packageRoot })
  execFileSync(process.execPath, ['scripts/build.cjs'], { cwd: folder, stdio: 'pipe' })
  return cli
}
