import { isAbsolute } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import picomatch from 'picomatch'
import { readCall } from '../../lib/dsh/delegation.ts'
import { workspaceOf } from '../../lib/dsh/session.ts'
import { searchesFiles, toolKind } from '../../lib/dsh/tool-catalog.ts'
import type { ToolExecution } from '../../lib/dsh/tool-pipeline.ts'
import { filterSearch } from '../../lib/dsh/tool-results.ts'
import { expandHome } from '../../lib/store/locations.ts'
import { BoundedMap } from '../../lib/values.ts'
import { Config, type WorkflowPolicyConfig } from './config.ts'
import { isChildCall, recordOverreach } from './overreach.ts'
import { contentsOf, expand } from './reach.ts'
import { stop } from './stop.ts'

type Breach = 'blockedPaths' | 'allowedPaths'

const WORKSPACES_KEPT = 32
const MAX_CONTENTS = 100_000

/** A glob covers what it matches and all below that. `resolve` makes a path absolute and real, with `/` separators. */
function matcherOf(globs: readonly string[], resolve: (path: string) => string): (path: string) => boolean {
  const tests = globs.map((written) => {
    const { base, glob } = picomatch.scan(process.platform === 'win32' ? written.replaceAll('\\', '/') : written)
    // Only the glob is a pattern: the workspace's own name may hold brackets.
    const folder = resolve(base || '.')
      .replace(/\/$/, '')
      .replace(/[$()*+?[\]^{|}!]/g, '\\$&')
    const pattern = glob ? `${folder}/${glob.replace(/\/(?:\*\*)?$/, '')}`.replace(/\/\*\*$/, '') : folder
    return picomatch([pattern, `${pattern}/**`], { dot: true, nocase: process.platform !== 'linux' })
  })
  return (path) => tests.some((test) => test(path))
}

/** Says which list puts a resolved path out of scope. Blocked beats allowed. */
export function pathScope(
  { allowedPaths, blockedPaths }: Pick<WorkflowPolicyConfig, Breach>,
  resolve: (path: string) => string,
): (path: string) => Breach | undefined {
  const isBlocked = matcherOf(blockedPaths, resolve)
  const isAllowed = matcherOf(allowedPaths, resolve)
  return (path) => {
    if (isBlocked(path)) return 'blockedPaths'
    return allowedPaths.length === 0 || isAllowed(path) ? undefined : 'allowedPaths'
  }
}

export function scopePaths(ctx: Context, config: WorkflowPolicyConfig): void {
  const policy = ctx.supremePolicy
  const scopes = new BoundedMap<string, ReturnType<typeof pathScope>>(WORKSPACES_KEPT)

  function scopeOf({ agent }: ToolExecution) {
    const workspace = workspaceOf(agent?.session)
    const resolve = (path: string) => policy.pathsOf(readCall(path), agent?.session)[0]?.path ?? path
    // The globs start at the workspace, wherever the child has gone.
    const fromWorkspace = (path: string) => resolve(isAbsolute(expandHome(path)) ? path : `${workspace}/${path}`)
    const breachOf = scopes.get(workspace) ?? pathScope(config, fromWorkspace)
    scopes.set(workspace, breachOf)
    return { resolve, breachOf }
  }

  /** A command also reaches what its wildcards match, and what is inside a folder that it reads or deletes. */
  function trespassOf(call: ToolExecution): string | undefined {
    const { resolve, breachOf } = scopeOf(call)
    const effects = policy.pathsOf(call, call.agent?.session)
    const describe = (path: string) =>
      breachOf(path) === 'blockedPaths'
        ? `${path} is in blockedPaths`
        : `${path} is outside allowedPaths (${config.allowedPaths.join(', ')})`
    const named = effects.find(({ path }) => breachOf(path))
    if (named) return describe(named.path)
    if (toolKind(call) !== 'shell') return undefined
    let seen = 0
    for (const { path, access } of effects) {
      const matched = expand(path).map(resolve)
      const match = matched.find(breachOf)
      if (match) return describe(match)
      if (access === 'write' || config.blockedPaths.length === 0) continue
      for (const inside of contentsOf(matched)) {
        if (breachOf(inside) === 'blockedPaths') return `${path} holds ${inside}, and that is in blockedPaths`
        if (++seen > MAX_CONTENTS) return `${path} holds too many files to check against blockedPaths`
      }
    }
    return undefined
  }

  ctx.tools.guard((call) => {
    const trespass = isChildCall(call) && !searchesFiles(call) && trespassOf(call)
    if (!trespass) return undefined
    recordOverreach(ctx, call, 'PATH_SCOPE_EXCEEDED')
    const reason =
      `${trespass}, by which ${Config.row} binds every subagent. Name only paths that are in scope, ` +
      'or leave this to the agent that delegated to you and say so in your reply.'
    return stop(
      ctx,
      { rule: 'path_scope', reason },
      { sessionId: call.agent?.id, tool: call.name, callId: call.callId },
    )
  })

  // A search of the whole workspace is ordinary work, so it runs, and finds only what is in scope.
  ctx.on('tools/execute', async (call, next) => {
    const result = await next()
    if (result.isError || !searchesFiles(call) || !isChildCall(call)) return result
    const { resolve, breachOf } = scopeOf(call)
    return { ...result, value: filterSearch(result.value, (path) => !breachOf(resolve(path))) }
  })
}
