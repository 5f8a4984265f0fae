import type { Context } from '@deepseek-ai/cordis'
import { type Place, resolvePath } from '../../lib/command-guard/index.ts'
import { searchesFiles, toolKind } from '../../lib/dsh/tool-catalog.ts'
import type { ToolExecution } from '../../lib/dsh/tool-pipeline.ts'
import { filterSearch } from '../../lib/dsh/tool-results.ts'
import { pathMatcher } from '../../lib/match/paths.ts'
import { firstReached } from '../../lib/match/reach.ts'
import { getOrSet } from '../../lib/values.ts'
import { type Audit, refuse } from '../shared/audit.ts'
import { onEveryCall } from '../shared/tool-calls.ts'
import { Config, type WorkflowPolicyConfig } from './config.ts'
import { isChildCall, overreachEvent } from './overreach.ts'

type Breach = 'blockedPaths' | 'allowedPaths'

/**
 * Says which list puts a resolved path out of scope. Blocked beats allowed. A bare name such as `src` allows nothing
 * outside the workspace.
 */
export function pathScope(
  { allowedPaths, blockedPaths }: Pick<WorkflowPolicyConfig, Breach>,
  place: Place,
): (path: string) => Breach | undefined {
  const isBlocked = pathMatcher(blockedPaths, place)
  const isAllowed = pathMatcher(allowedPaths, place, { onlyInside: true })
  return (path) => {
    if (isBlocked(path)) return 'blockedPaths'
    return allowedPaths.length === 0 || isAllowed(path) ? undefined : 'allowedPaths'
  }
}

export function scopePaths(ctx: Context, config: WorkflowPolicyConfig, audit: Audit): void {
  const policy = ctx.supremePolicy
  const scopes = new WeakMap<Place, ReturnType<typeof pathScope>>()

  function scopeOf(call: ToolExecution) {
    const { place, cwd } = policy.siteOf(call, call.agent?.session)
    return {
      place,
      resolve: (path: string) => resolvePath(path, place, cwd),
      breachOf: getOrSet(scopes, place, () => pathScope(config, place)),
    }
  }

  /** A command also reaches what its wildcards match, and what is inside a folder that it reads or deletes. */
  function violationOf(call: ToolExecution): string | undefined {
    const { place, breachOf } = scopeOf(call)
    const effects = policy.pathsOf(call, call.agent?.session)
    const describe = (path: string) =>
      breachOf(path) === 'blockedPaths'
        ? `${path} is in blockedPaths`
        : `${path} is outside allowedPaths (${config.allowedPaths.join(', ')})`
    const named = effects.find(({ path }) => breachOf(path))
    if (named) return describe(named.path)
    if (toolKind(call) !== 'shell') return undefined
    const isBlocked = config.blockedPaths.length > 0 ? (path: string) => breachOf(path) === 'blockedPaths' : undefined
    const { path, folder } = firstReached(effects, place, (each) => Boolean(breachOf(each)), isBlocked) ?? {}
    if (!folder) return path && describe(path)
    if (!path) return `${folder} holds too many files to check against blockedPaths`
    return `${folder} holds ${path}, and that is in blockedPaths`
  }

  ctx.tools.guard((call) => {
    const violation = isChildCall(call) && !searchesFiles(call) && violationOf(call)
    if (!violation) return undefined
    audit(overreachEvent(ctx, call, 'PATH_SCOPE_EXCEEDED'))
    const reason =
      `${violation}, by which ${Config.row} binds every subagent. Name only paths that are in scope, ` +
      'or leave this to the agent that delegated to you and say so in your reply.'
    return refuse(audit, { rule: 'path_scope', reason }, { call })
  })

  // A search of the whole workspace is ordinary work, so it runs, and finds only what is in scope.
  onEveryCall(ctx, 'tools/execute', async (call, next) => {
    const result = await next()
    if (result.isError || !searchesFiles(call) || !isChildCall(call)) return result
    const { resolve, breachOf } = scopeOf(call)
    return { ...result, value: filterSearch(result.value, (path) => !breachOf(resolve(path))) }
  })
}
