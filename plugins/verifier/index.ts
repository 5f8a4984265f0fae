import type { Context } from '@deepseek-ai/cordis'
import type { Session } from '../../lib/dsh/session.ts'
import { perRepository, verifierIn } from '../../lib/repository/effective.ts'
import { Config, type VerifierConfig } from './config.ts'
import { offerVerifyTool } from './tool.ts'
import type { Validation } from './validation.ts'

export const name = Config.row
export const inject = ['tools']
export { Config }

export async function apply(ctx: Context, config: VerifierConfig): Promise<void> {
  if (config.sourceLedger.enabled) {
    const { registerSourceTools } = await import('./sources/tools.ts')
    registerSourceTools(ctx, config)
  }
  const configIn = perRepository((repository) => verifierIn(config, repository))
  const configOf = (session: Session) => configIn(ctx.get('supremePolicy')?.repositoryOf(session))

  // Nothing more is loaded until the profile or a session's project has a validator.
  let started: Promise<Validation> | undefined
  function validation(): Promise<Validation> {
    started ??= import('./validation.ts').then(({ startValidation }) => startValidation(ctx, configIn))
    return started
  }
  if (config.validators.length > 0) await validation()
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    if (configOf(agent.session).validators.length > 0) await validation()
    return next()
  })

  offerVerifyTool(ctx, config, configOf, async (...run) => (await validation()).run(...run))
  ctx.provide('supremeVerifier', {
    config,
    configOf,
    evidence: async (session) => (await started)?.evidence(session) ?? [],
    verify: async ({ session }, signal) => (await started)?.run(session, configOf(session).validators, signal) ?? [],
  })
}
