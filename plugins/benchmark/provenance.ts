import { existsSync, readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { profileNameOf, runningManifest } from '../../lib/dsh/line.ts'
import type { RunRecord } from '../../lib/store/runs.ts'
import { VERSION } from '../../lib/vocabulary.ts'

/** Provenance is optional in a record, so whatever cannot be read is left out. */
function known<Value>(read: () => Value): Value | undefined {
  try {
    return read()
  } catch {
    return undefined
  }
}

const textIn = (...path: string[]): string | undefined => known(() => readFileSync(join(...path), 'utf8').trim())

function gitDirOf(folder: string): string | undefined {
  const dotGit = join(folder, '.git')
  if (!existsSync(dotGit)) return dirname(folder) === folder ? undefined : gitDirOf(dirname(folder))
  // In a worktree or a submodule it is a file that names the real folder.
  return resolve(folder, textIn(dotGit)?.replace('gitdir: ', '') ?? dotGit)
}

/** Read from git's files, as a process for every turn would cost more than all the rest of this plugin. */
export function commitOf(workspace: string): string | undefined {
  const gitDir = gitDirOf(workspace)
  if (!gitDir) return undefined
  let head = textIn(gitDir, 'HEAD')
  const branch = head?.match(/^ref: (.+)/)?.[1]
  if (branch) {
    const common = resolve(gitDir, textIn(gitDir, 'commondir') ?? '.')
    const packedRefs = () => textIn(common, 'packed-refs')?.split('\n')
    head = textIn(common, branch) ?? packedRefs()?.find((line) => line.endsWith(` ${branch}`))
  }
  return head?.match(/^[0-9a-f]{40,64}\b/)?.[0]
}

export const installation = (ctx: Context): Pick<RunRecord, 'profile' | 'supremeVersion' | 'dshVersion'> => ({
  profile: profileNameOf(ctx),
  supremeVersion: VERSION,
  dshVersion: known(() => JSON.parse(textIn(runningManifest(ctx)) ?? '').version),
})
