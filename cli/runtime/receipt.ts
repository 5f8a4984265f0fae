import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { sha256 } from '../../lib/values.ts'
import { describeEnding, runChild } from '../os/child.ts'
import { peekJson } from '../os/files.ts'
import type { Finding } from '../terminal/findings.ts'
import { type Install, isOurs } from './install.ts'
import { receiptFile } from './runtime-folder.ts'

/** What an install of ours held when it was made. */
interface Receipt {
  v: 1
  /** The hash of each file of the upstream's own packages, by its path in the install. */
  files: Record<string, string>
  /** Of its clone, if it has one. */
  commit?: string
}

/** Types, source maps and documents never run. */
const INERT = /\.(d\.ts|map|md)$|^LICENSE$/

function hashUpstreamFiles(install: string): Receipt['files'] {
  const files: Receipt['files'] = {}
  function walk(folder: string): void {
    for (const entry of readdirSync(join(install, folder), { withFileTypes: true })) {
      const path = `${folder}/${entry.name}`
      // pnpm's command shims hold the path that the install was staged at.
      if (entry.isDirectory() && entry.name !== '.bin') walk(path)
      if (entry.isFile() && !INERT.test(entry.name))
        files[path] = sha256(readFileSync(join(install, path))).slice(0, 32)
    }
  }
  walk('node_modules/@deepseek-ai')
  return files
}

export function writeReceipt(install: string, commit?: string): void {
  const receipt: Receipt = { v: 1, files: hashUpstreamFiles(install), commit }
  writeFileSync(receiptFile(install), JSON.stringify(receipt))
}

const readReceipt = (install: string) => peekJson(receiptFile(install)) as Receipt | undefined

/** The files that were changed, added or removed since the receipt was written. */
function changedFiles(install: string, { files: before }: Receipt): string[] {
  const now = hashUpstreamFiles(install)
  return Object.keys({ ...before, ...now }).filter((path) => before[path] !== now[path])
}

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
async function cloneProblem(folder: string, commit: string): Promise<string | undefined> {
  const args = ['--no-optional-locks', '-C', folder, 'status', '--porcelain=v2', '--branch', '--ignored']
  const status = await runChild('git', args, { env: gitEnvironment() })
  if (status.code !== 0) return describeEnding('git status', status)
  if (!status.stdout.includes(`# branch.oid ${commit}`)) return `The clone at ${folder} is no longer at ${commit}.`
  const changes = status.stdout.split('\n').filter((line) => line && !line.startsWith('#'))
  if (changes.length === 0) return undefined
  return `The clone at ${folder} has changed, in ${changes.length} file(s) such as ${changes[0]?.split(' ').at(-1)}.`
}

/** Whether a dsh that `setup` installed, and the clone that it was read from, are as `setup` left them. */
export async function checkUnmodified(install: Install, home: string): Promise<Omit<Finding, 'id'>> {
  const { location, version } = install
  if (!isOurs(install)) return { status: 'skip', detail: `dsh ${version} is your own install, at ${location}.` }
  const fail = (detail: string) =>
    ({ status: 'fail', detail, fix: `Delete ${location}, then run: ${supremeCommand(home, 'setup')}` }) as const

  const receipt = readReceipt(location)
  if (!receipt) return fail('The record of what was installed is missing.')
  const [first, ...more] = changedFiles(location, receipt)
  if (first) return fail(`${more.length + 1} file(s) of dsh changed, such as ${join(location, first)}.`)
  const intact = `The ${Object.keys(receipt.files).length} code and config files of dsh ${version} are as installed`
  if (!receipt.commit) return { status: 'pass', detail: `${intact}.` }
  const problem = await cloneProblem(cloneFolder(location), receipt.commit)
  if (problem) return fail(problem)
  return { status: 'pass', detail: `${intact}, and the clone is clean at ${receipt.commit.slice(0, 12)}.` }
}
