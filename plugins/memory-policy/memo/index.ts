import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { workingFolderOf } from '../../../lib/dsh/folders.ts'
import { type Session, workspaceOf } from '../../../lib/dsh/session.ts'
import { filePathsOf, mayChangeFiles, SEARCH_TOOL, waits } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall, ToolExecution, ToolResult } from '../../../lib/dsh/tool-pipeline.ts'
import { isHttpFailure } from '../../../lib/dsh/tool-results.ts'
import { hashValue } from '../../../lib/values.ts'
import { auditor } from '../../shared/audit.ts'
import { Config } from '../config.ts'
import { lifetimes, type MemoSettings } from './lifetime.ts'
import { MemoStore } from './store.ts'
import { WorkspaceVersion } from './workspace-version.ts'

function changeTimeOf(path: string): number | undefined {
  try {
    return statSync(path).ctimeMs
  } catch {
    // The tool itself says what is wrong with the path.
    return undefined
  }
}

/** Answers a repeated call with its earlier result, which still passes every guard and redaction. */
export function memoizeTools(ctx: Context, settings: MemoSettings): void {
  const audit = auditor(ctx, Config.row)
  const store = new MemoStore(settings.maxEntries)
  const spells = new WorkspaceVersion(ctx)
  const lifetimeOf = lifetimes(settings)

  /** Only a search is beyond the reach of the agent's own work: a fetch may be of the site that it has just edited. */
  function keyOf(call: ToolCall, session: Session): string | undefined {
    const identity = [session.id, call.name, call.arguments]
    if (call.name === SEARCH_TOOL) return hashValue(identity)
    const spell = spells.current(workspaceOf(session))
    const folder = workingFolderOf(ctx, session)
    const changeTimes = filePathsOf(call).map((path) => changeTimeOf(resolve(folder, path)))
    return spell === undefined ? undefined : hashValue([identity, folder, spell, changeTimes])
  }

  async function reuse(call: ToolExecution, session: Session, next: () => Promise<ToolResult>): Promise<ToolResult> {
    const key = keyOf(call, session)
    const now = Date.now()
    const kept = key && store.get(key, now)
    if (kept) {
      audit({ event: 'memo_hit', sessionId: session.id, tool: call.name, callId: call.callId })
      // dsh renders the content again from the value.
      return { isError: false, value: kept.value, content: [] }
    }
    const result = await next()
    if (key && !result.isError && !isHttpFailure(result.value)) {
      store.set(key, result.value, session.id, now + lifetimeOf(call))
    }
    return result
  }

  ctx.on('session/disposed', ({ id }) => store.release(id))
  ctx.on(
    'tools/execute',
    (call, next) => {
      if (call.agent && lifetimeOf(call) > 0) return reuse(call, call.agent.session, next)
      return mayChangeFiles(call) || waits(call) ? spells.disturbedBy(call, next) : next()
    },
    // Ahead of whatever bills for the call.
    { prepend: true },
  )
}
