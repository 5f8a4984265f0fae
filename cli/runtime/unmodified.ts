import { join } from 'node:path'
import { supremeCommand } from '../../lib/command-line.ts'
import type { Finding } from '../terminal/findings.ts'
import { cloneFolder, cloneProblem } from './clone.ts'
import { type Install, isOurs } from './install.ts'
import { changedFiles, readReceipt } from './receipt.ts'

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
