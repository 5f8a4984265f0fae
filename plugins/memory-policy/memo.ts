import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { workingFolderOf } from '../../lib/dsh/folders.ts'
import { type Session, workspaceOf } from '../../lib/dsh/session.ts'
import { filePathsOf, mayChangeFiles, SEARCH_TOOL, toolKind, waits } from '../../lib/dsh/tool-catalog.ts'
import type { ToolCall, ToolExecution, ToolResult } from '../../lib/dsh/tool-pipeline.ts'
import { isHttpFailure, outlivesCall } from '../../lib/dsh/tool-results.ts'
import { toolMatcher } from '../../lib/match/tools.ts'
import { BoundedMap, hashValue } from '../../lib/values.ts'
import { VERIFY_TOOL } from '../../lib/vocabulary.ts'
import { auditor, callFields } from '../shared/audit.ts'
import { onEveryCall } from '../shared/tool-calls.ts'
import { Config, type MemoryPolicyConfig } from './config.ts'

type MemoSettings = MemoryPolicyConfig['toolMemo']

/** How long a call's result may be reused, 0 for never. No setting makes a tool that is known to act reusable. */
function lifetimes({ includeTools, excludeTools, perToolTtl, defaultTtlMs }: MemoSettings) {
  const isIncluded = toolMatcher(includeTools)
  const isExcluded = toolMatcher(excludeTools)
  const exceptions = perToolTtl.map(({ tool, ttlMs }) => ({ matches: toolMatcher([tool]), ttlMs }))
  return (call: ToolCall): number => {
    const kind = toolKind(call)
    const mayBeReadOnly = kind === 'read' || (kind === undefined && call.name !== VERIFY_TOOL)
    const isReusable = kind === 'web' || (mayBeReadOnly && isIncluded(call))
    if (!isReusable || isExcluded(call)) return 0
    return exceptions.find(({ matches }) => matches(call))?.ttlMs ?? defaultTtlMs
  }
}

/** With the default number of entries, this keeps the memo to a few tens of megabytes at worst. */
const MAX_RESULT_CHARS = 1 << 17

interface Entry {
  sessionId: string
  json: string
  expiresAt: number
}

/** Tool results by key, each until it expires or is the least recently used. */
class MemoStore {
  readonly #entries: BoundedMap<string, Entry>

  constructor(capacity: number) {
    this.#entries = new BoundedMap(capacity)
  }

  get(key: string, now: number): { value: unknown } | undefined {
    const entry = this.#entries.get(key)
    if (!entry || entry.expiresAt <= now) return undefined
    this.#entries.set(key, entry)
    return { value: JSON.parse(entry.json) }
  }

  set(key: string, value: unknown, sessionId: string, expiresAt: number): void {
    const json = JSON.stringify(value)
    if (json.length <= MAX_RESULT_CHARS) this.#entries.set(key, { sessionId, json, expiresAt })
  }

  release(sessionId: string): void {
    for (const [key, entry] of this.#entries) if (entry.sessionId === sessionId) this.#entries.delete(key)
  }
}

/**
 * A counter that rises whenever files may have changed. It is part of the cache key. A command may write anywhere,
 * so all sessions share one counter.
 */
class WorkspaceVersion {
  #version = 0
  #running = 0
  /** Children in other processes, whose calls we do not see. */
  readonly #externalChildren = new Set<string>()
  readonly #withBackgroundJobs = new Set<Session>()

  constructor(ctx: Context) {
    ctx.on('session/disposed', (session) => this.#withBackgroundJobs.delete(session))
    ctx.on('subagent/start', ({ id, local }) => {
      if (!local) this.#externalChildren.add(id)
    })
    ctx.on('subagent/end', ({ id }) => {
      if (this.#externalChildren.delete(id)) this.#version++
    })
    ctx.on('session/event', (_session, { type }) => {
      // The sender of a message, between turns or during one, may have edited anything.
      if (type === 'user/message') this.#version++
    })
  }

  /** Undefined while something may be changing the workspace. */
  current(workspace: string): number | undefined {
    const hasJobs = [...this.#withBackgroundJobs].some((session) => workspaceOf(session) === workspace)
    return this.#running > 0 || this.#externalChildren.size > 0 || hasJobs ? undefined : this.#version
  }

  async whileRunning(execution: ToolExecution, run: () => Promise<ToolResult>): Promise<ToolResult> {
    this.#running++
    try {
      const result = await run()
      if (execution.agent && outlivesCall(execution, result)) this.#withBackgroundJobs.add(execution.agent.session)
      return result
    } finally {
      this.#running--
      this.#version++
    }
  }
}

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
  const workspaceVersion = new WorkspaceVersion(ctx)
  const lifetimeOf = lifetimes(settings)

  /** Only a search's key leaves out the workspace's version: a fetch may be of the site that the agent has just edited. */
  function keyOf(call: ToolCall, session: Session): string | undefined {
    const identity = [session.id, call.name, call.arguments]
    if (call.name === SEARCH_TOOL) return hashValue(identity)
    const version = workspaceVersion.current(workspaceOf(session))
    const folder = workingFolderOf(ctx, session)
    const changeTimes = filePathsOf(call).map((path) => changeTimeOf(resolve(folder, path)))
    return version === undefined ? undefined : hashValue([identity, folder, version, changeTimes])
  }

  async function reuse(call: ToolExecution, session: Session, next: () => Promise<ToolResult>): Promise<ToolResult> {
    const key = keyOf(call, session)
    const now = Date.now()
    const kept = key && store.get(key, now)
    if (kept) {
      audit({ event: 'memo_hit', ...callFields(call) })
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
  onEveryCall(
    ctx,
    'tools/execute',
    (call, next) => {
      if (call.agent && lifetimeOf(call) > 0) return reuse(call, call.agent.session, next)
      return mayChangeFiles(call) || waits(call) ? workspaceVersion.whileRunning(call, next) : next()
    },
    // Ahead of whatever bills for the call.
    { prepend: true },
  )
}
