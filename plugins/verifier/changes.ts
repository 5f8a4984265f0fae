import type { Context } from '@deepseek-ai/cordis'
import { rootSession, type Session, workspaceOf } from '../../lib/dsh/session.ts'
import { mayChangeFiles } from '../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../lib/dsh/tool-pipeline.ts'
import { sha256 } from '../../lib/values.ts'
import { VERIFY_TOOL } from '../../lib/vocabulary.ts'
import { hashWorkspace } from './workspace.ts'

export const mayChangeWork = (call: ToolCall): boolean => call.name !== VERIFY_TOOL && mayChangeFiles(call)

/** By root session. Kept outside the plugin's lifetime, as a config edit may reload it in the middle of a turn. */
const revisions = new WeakMap<Session, number>()

export interface Changes {
  /** How many calls that may change files have ended, in this session and its relatives. */
  revision(session: Session): number
  /** Changes when a file of the workspace does. In one too large to walk, whenever a call may have changed one. */
  workspaceHash(session: Session): Promise<string>
}

export function watchChanges(ctx: Context): Changes {
  const revision = (session: Session) => revisions.get(rootSession(ctx, session)) ?? 0
  ctx.on('tools/result', (execution) => {
    const session = execution.agent?.session
    if (session && mayChangeWork(execution)) revisions.set(rootSession(ctx, session), revision(session) + 1)
  })
  return {
    revision,
    workspaceHash: async (session) =>
      (await hashWorkspace(workspaceOf(session))) ?? sha256(`revision ${revision(session)}`),
  }
}
