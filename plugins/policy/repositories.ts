import type { Context } from '@deepseek-ai/cordis'
import { rootSession, type Session, workspaceOf } from '../../lib/dsh/session.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { remarksOn } from '../../lib/operator/repository.ts'
import { perRepository, policyIn } from '../../lib/repository/effective.ts'
import type { ProfileSettings } from '../../lib/repository/items.ts'
import { type Repository, watchRepository } from '../../lib/repository/repository.ts'
import { languageOf } from '../../lib/stop-message.ts'
import { dshHome, stateDir } from '../../lib/store/locations.ts'
import { notifyUnlessRepeated } from '../../lib/text.ts'
import { getOrSet } from '../../lib/values.ts'
import type { PolicyConfig } from './config.ts'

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

/** Tells the operator what of a file does not apply. The model is not told. */
function sayWhatWaits(ctx: Context, config: PolicyConfig, repositoryOf: RepositoryOf): void {
  const tell = notifyUnlessRepeated()
  const command = (...words: string[]) => supremeCommand(dshHome(), ...words)
  ctx.on('session/event', (session, { type }) => {
    const repository = type === 'turn/start' && repositoryOf(session)
    if (!repository) return
    const remarks = remarksOn(repository, profileSettings(ctx, config), command, languageOf(config.lang))
    const lines = remarks.flatMap(({ kind, text, fix }) => (kind === 'applies' ? [] : [text, fix ?? []].flat()))
    if (lines.length > 0) tell(lines.join('\n  '))
  })
}

/** Follows the policy file of each session's project. A child has that of the session that a person started. */
export function trackRepositories(ctx: Context, config: PolicyConfig) {
  const watches = new WeakMap<object, { read: () => Repository | undefined; at: number; last?: Repository }>()

  const repositoryOf: RepositoryOf = (session) => {
    const root = session && rootSession(ctx, session)
    const start = () => ({ read: watchRepository(workspaceOf(root), stateDir()), at: -Infinity })
    const watch = getOrSet(watches, root ?? watches, start)
    const now = performance.now()
    if (now - watch.at > FRESH_MS) Object.assign(watch, { last: watch.read(), at: now })
    return watch.last
  }
  const configIn = perRepository((repository) => policyIn(config, repository))
  const configOf: ConfigOf = (session) => configIn(repositoryOf(session))
  sayWhatWaits(ctx, config, repositoryOf)
  return { repositoryOf, configOf }
}
