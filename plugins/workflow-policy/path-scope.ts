import { existsSync } from 'node:fs'
import type { Context } from '@deepseek-ai/cordis'
import picomatch from 'picomatch'
import { type Place, resolvePath } from '../../lib/command-guard/index.ts'
import { searchesFiles, toolKind } from '../../lib/dsh/tool-catalog.ts'
import type { ToolExecution } from '../../lib/dsh/tool-pipeline.ts'
import { filterSearch } from '../../lib/dsh/tool-results.ts'
import { pathMatcher } from '../../lib/match/paths.ts'
import { entriesOf } from '../../lib/paths.ts'
import { getOrSet } from '../../lib/values.ts'
import { type Audit, refuse } from '../shared/audit.ts'
import { Config, type WorkflowPolicyConfig } from './config.ts'
import { isChildCall, overreachEvent } from './overreach.ts'

/** The existing paths that a shell makes of a resolved path with wildcards. */
function expand(pattern: string): string[] {
  const [root = '', ...names] = pattern.split('/')
  const paths = names.reduce(
    (folders, name) => {
      if (!/[*?[]/.test(name)) return folders.map((folder) => `${folder}/${name}`)
      const matches = picomatch(name)
      return folders.flatMap((folder) =>
        entriesOf(`${folder}/`).flatMap((entry) => (matches(entry.name) ? `${folder}/${entry.name}` : [])),
      )
    },
    [root],
  )
  return paths.filter((path) => existsSync(path))
}

/** Everything inside the folders among `paths`, nearest first. As in `rm -r`, links are not followed. */
function* contentsOf(paths: readonly string[]): Generator<string> {
  const folders = paths.map((path) => path.replace(/\/$/, ''))
  for (const folder of folders) {
    for (const entry of entriesOf(`${folder}/`)) {
      const path = `${folder}/${entry.name}`
      yield path
      if (entry.isDirectory()) folders.push(path)
    }
  }
}

type Breach = 'blockedPaths' | 'allowedPaths'

const MAX_CONTENTS = 100_000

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
      resolve: (path: string) => resolvePath(path, place, cwd),
      breachOf: getOrSet(scopes, place, () => pathScope(config, place)),
    }
  }

  /** A command also reaches what its wildcards match, and what is inside a folder that it reads or deletes. */
  function violationOf(call: ToolExecution): string | undefined {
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
    const violation = isChildCall(call) && !searchesFiles(call) && violationOf(call)
    if (!violation) return undefined
    audit(overreachEvent(ctx, call, 'PATH_SCOPE_EXCEEDED'))
    const reason =
      `${violation}, by which ${Config.row} binds every subagent. Name only paths that are in scope, ` +
      'or leave this to the agent that delegated to you and say so in your reply.'
    return refuse(audit, { rule: 'path_scope', reason }, { call })
  })

  // A search of the whole workspace is ordinary work, so it runs, and finds only what is in scope.
  ctx.on('tools/execute', async (call, next) => {
    const result = await next()
    if (result.isError || !searchesFiles(call) || !isChildCall(call)) return result
    const { resolve, breachOf } = scopeOf(call)
    return { ...result, value: filterSearch(result.value, (path) => !breachOf(resolve(path))) }
  })
}
