import type { Context } from '@deepseek-ai/cordis'
import * as v from 'valibot'
import { VERIFY_TOOL } from '../../lib/vocabulary.ts'
import { sessionTool } from '../shared/session-tool.ts'
import { watchChanges } from './changes.ts'
import type { VerifierConfig } from './config.ts'
import { Runner } from './runner.ts'
import type { VerifierService } from './service.ts'
import { describeResults, guardTurnEnds } from './turn-end.ts'

/** The model chooses among the declared validators, and never what they check. */
function verifyTool({ validators }: VerifierConfig, runner: Runner) {
  const Id = v.picklist(validators.map(({ id }) => id))
  return sessionTool({
    name: VERIFY_TOOL,
    description: "Run this project's declared checks on your work.",
    input: v.object({ ids: v.optional(v.pipe(v.array(Id), v.description('Left out, all of them.'))) }),
    async run({ ids }, session, signal) {
      const chosen = ids?.length ? validators.filter(({ id }) => ids.includes(id)) : validators
      return describeResults(await runner.run(session, chosen, signal))
    },
  })
}

export function startValidation(ctx: Context, config: VerifierConfig): Omit<VerifierService, 'config'> {
  const changes = watchChanges(ctx)
  const runner = new Runner(ctx, config, changes)
  ctx.tools.register(verifyTool(config, runner))
  if (config.validators.some(({ required }) => required)) guardTurnEnds(ctx, config, runner, changes)
  return {
    evidence: (session) => runner.evidence(session),
    verify: ({ session }, signal) => runner.run(session, config.validators, signal),
  }
}
