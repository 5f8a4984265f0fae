import { createHash } from 'node:crypto'
import { lstatSync, type Stats } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { rootSession, type Session, workspaceOf } from '../../lib/dsh/session.ts'
import { mayChangeFiles } from '../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../lib/dsh/tool-pipeline.ts'
import { dshHome } from '../../lib/store/locations.ts'
import { sha256 } from '../../lib/values.ts'
import { VERIFY_TOOL } from '../../lib/vocabulary.ts'
import { onEveryCall } from '../shared/tool-calls.ts'

/** These change without the work changing, or are too large to walk. */
const SKIPPED = new Set(['.git', 'node_modules', '.venv', '__pycache__'])

const MAX_ENTRIES = 50_000

/** Unlike the modification time, the change time cannot be set back. */
export const stampOf = ({ size, ctimeMs }: Stats): string => `${size}:${ctimeMs}`

/** Changes when any file under `workspace` does. Undefined when there are too many to look at. */
export async function hashWorkspace(workspace: string, maxEntries = MAX_ENTRIES): Promise<string | undefined> {
  const hash = createHash('sha256')
  const home = dshHome()
  const folders = [workspace]
  let seen = 0
  for (const folder of folders) {
    // A folder that we may not list, or that has just gone, holds nothing that we could judge.
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => [])
    seen += entries.length
    if (seen > maxEntries) return undefined
    for (const entry of entries) {
      const path = join(folder, entry.name)
      if (SKIPPED.has(entry.name) || path === home) continue
      if (entry.isDirectory()) folders.push(path)
      else hash.update(`${path}\0${stampAt(path)}\0`)
    }
  }
  return hash.digest('hex')
}

function stampAt(path: string): string {
  try {
    return stampOf(lstatSync(path))
  } catch {
    return 'unreadable'
  }
}

export const mayChangeWork = (call: ToolCall): boolean => call.name !== VERIFY_TOOL && mayChangeFiles(call)

/** By root session. Kept outside the plugin's lifetime, as a config edit may reload it in the middle of a turn. */
const revisions = new WeakMap<Session, number>()

export interface ChangeTracker {
  /** How many calls that may change files have ended, in this session and its relatives. */
  revision(session: Session): number
  /** Changes when a file of the workspace does. For a workspace too large to walk, it changes with the revision. */
  workspaceHash(session: Session): Promise<string>
}

export function watchChanges(ctx: Context): ChangeTracker {
  const revision = (session: Session) => revisions.get(rootSession(ctx, session)) ?? 0
  onEveryCall(ctx, 'tools/result', (execution) => {
    const session = execution.agent?.session
    if (session && mayChangeWork(execution)) revisions.set(rootSession(ctx, session), revision(session) + 1)
  })
  return {
    revision,
    workspaceHash: async (session) =>
      (await hashWorkspace(workspaceOf(session))) ?? sha256(`revision ${revision(session)}`),
  }
}
