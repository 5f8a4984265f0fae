import type { Context } from '@deepseek-ai/cordis'
import { resolvePath } from '../../lib/command-guard/index.ts'
import { delegatorOf, rootSession, type Session, workspaceOf } from '../../lib/dsh/session.ts'
import { searchesFiles } from '../../lib/dsh/tool-catalog.ts'
import { filterSearch } from '../../lib/dsh/tool-results.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { remarksOn } from '../../lib/operator/repository.ts'
import { perRepository, policyIn } from '../../lib/repository/effective.ts'
import type { ProfileSettings } from '../../lib/repository/items.ts'
import { type Repository, watchRepository } from '../../lib/repository/repository.ts'
import { type Language, languageOf } from '../../lib/stop-message.ts'
import { dshHome, stateDir } from '../../lib/store/locations.ts'
import { notifyUnlessRepeated } from '../../lib/text.ts'
import { getOrSet } from '../../lib/values.ts'
import { onEveryCall } from '../shared/tool-calls.ts'
import type { PolicyConfig } from './config.ts'
import { blockedPathMatcher, inTime } from './tools/repository.ts'
import type { SiteOf } from './tools/sites.ts'

/** Several hooks ask about one call. No file changes between two of them unless a tool runs, which takes longer. */
const FRESH_MS = 1

export type RepositoryOf = (session: Session | undefined) => Repository | undefined

/** The same object for as long as the repository's file and the trust in it stay as they are. */
export type ConfigOf = (session: Session | undefined) => PolicyConfig

export const profileSettings = (ctx: Context, policy: PolicyConfig): ProfileSettings => ({
  policy,
  verifier: ctx.get('supremeVerifier')?.config,
  memory: ctx.get('supremeMemoryPolicy')?.config,
})

/** A line for each thing that the file of a session's project does, waits to do or cannot do. */
export function remarksFor(ctx: Context, config: PolicyConfig, repository: Repository | undefined, language: Language) {
  const command = (...words: string[]) => supremeCommand(dshHome(), ...words)
  const remarks = repository && remarksOn(repository, profileSettings(ctx, config), command, language)
  return (remarks ?? []).map(({ kind, text, fix }) => ({ kind, line: fix ? `${text} ${fix}` : text }))
}

/** Tells the operator what of a file does not apply. The model is not told. */
function sayWhatWaits(ctx: Context, config: PolicyConfig, repositoryOf: RepositoryOf): void {
  const tell = notifyUnlessRepeated()
  ctx.on('session/event', (session, { type }) => {
    if (type !== 'turn/start') return
    const remarks = remarksFor(ctx, config, repositoryOf(session), languageOf(config.lang))
    const idle = remarks.filter(({ kind }) => kind !== 'applies')
    if (idle.length > 0) tell(idle.map(({ line }) => line).join('\n  '))
  })
}

/** A search of the whole workspace is ordinary work, so it runs, and finds only what is not blocked. */
function hideBlockedPaths(ctx: Context, configOf: ConfigOf, siteOf: SiteOf): void {
  onEveryCall(ctx, 'tools/execute', (call, next) => {
    const session = call.agent?.session
    const repository = searchesFiles(call) ? configOf(session).repository : undefined
    if (!repository?.blockedPaths.length) return next()
    const { place, cwd } = siteOf(call, session)
    const isBlocked = blockedPathMatcher(repository)(place)
    const isShown = (path: string) => !isBlocked(resolvePath(path, place, cwd))
    return next().then((result) =>
      result.isError ? result : inTime(() => ({ ...result, value: filterSearch(result.value, isShown) })),
    )
  })
}

interface Watch {
  read(): Repository | undefined
  at: number
  last?: Repository
  /** The file as the running turn found it. It holds if `git stash -u` or another branch takes the file away. */
  held?: Repository | undefined
}

/** Follows the policy file of each session's project. A child has that of the session that a person started. */
export function trackRepositories(ctx: Context, config: PolicyConfig, siteOf: SiteOf) {
  const watches = new WeakMap<object, Watch>()

  const watchOf = (root: Session | undefined): Watch =>
    getOrSet(watches, root ?? watches, () => ({ read: watchRepository(workspaceOf(root), stateDir()), at: -Infinity }))

  const repositoryOf: RepositoryOf = (session) => {
    const watch = watchOf(session && rootSession(ctx, session))
    const now = performance.now()
    if (now - watch.at > FRESH_MS) Object.assign(watch, { last: watch.read(), at: now })
    return watch.last ?? watch.held
  }

  ctx.on('session/event', (session, { type }) => {
    if ((type !== 'turn/start' && type !== 'turn/end') || delegatorOf(session)) return
    const watch = watchOf(session)
    const repository = type === 'turn/start' ? watch.read() : undefined
    watch.held = repository?.problem ? undefined : repository
  })
  const configIn = perRepository((repository) => policyIn(config, repository))
  const configOf: ConfigOf = (session) => configIn(repositoryOf(session))
  sayWhatWaits(ctx, config, repositoryOf)
  hideBlockedPaths(ctx, configOf, siteOf)
  return { repositoryOf, configOf }
}
