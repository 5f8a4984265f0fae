import { join } from 'node:path'
import { describeEnding, runChild } from '../os/child.ts'

/** An install from `--source git` keeps its clone inside it. */
export const cloneFolder = (install: string): string => join(install, 'clone')

/** Inside a git hook these variables would aim git at the user's own repository. Nobody is there to type a password. */
export const gitEnvironment = (): NodeJS.ProcessEnv => ({
  ...process.env,
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_TERMINAL_PROMPT: '0',
})

/** How a clone differs from a clean checkout of `commit`, if it does. Writes nothing to it. */
export async function cloneProblem(folder: string, commit: string): Promise<string | undefined> {
  const args = ['--no-optional-locks', '-C', folder, 'status', '--porcelain=v2', '--branch', '--ignored']
  const status = await runChild('git', args, { env: gitEnvironment() })
  if (status.code !== 0) return describeEnding('git status', status)
  if (!status.stdout.includes(`# branch.oid ${commit}`)) return `The clone at ${folder} is no longer at ${commit}.`
  const changes = status.stdout.split('\n').filter((line) => line && !line.startsWith('#'))
  if (changes.length === 0) return undefined
  return `The clone at ${folder} has changed, in ${changes.length} file(s) such as ${changes[0]?.split(' ').at(-1)}.`
}
