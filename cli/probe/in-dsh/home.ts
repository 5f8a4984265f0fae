/** Asks the running dsh what it makes of the real home. All of it only reads. */
import type { Context, Fiber } from '@deepseek-ai/cordis'
import { credentialOf } from '../../../lib/dsh/home.ts'
import { FIBER_STATES, type LoaderEntry, startingRoute } from '../../../lib/dsh/launch.ts'
import { credentialRefOf } from '../../../lib/dsh/model-choice.ts'
import { ACCOUNT_PROVIDER } from '../../../lib/dsh/routes.ts'
import { listSessionsAt } from '../../../lib/dsh/stored-sessions.ts'
import { pageBundles } from '../../../lib/dsh/web-app.ts'
import { messageOf } from '../../../lib/values.ts'
import type { HomeEvidence, ProbeConfig } from '../evidence.ts'

/** dsh takes seconds over thousands of sessions. The CLI's own look at each of them has no such limit. */
const MAX_SESSIONS = 200

const refusalOf = (attempt: Promise<unknown> | undefined) => attempt?.then(() => undefined, messageOf)

/** 0.1 drops a section of `settings.yaml` that its plugin refuses, and says nothing. */
async function refusedSettings(ctx: Context): Promise<HomeEvidence['refusedSettings']> {
  if (!ctx.get('settings')?.get) return []
  const failed = [...ctx.registry.values()]
    .flatMap(({ fibers }) => [...fibers])
    .filter(({ state, inject }) => FIBER_STATES[state] === 'failed' && 'settings' in inject)
  const describe = async (fiber: Fiber & { entry?: LoaderEntry }) => ({
    row: fiber.entry?.options.id ?? fiber.name,
    reason: String(await refusalOf(fiber.await())),
  })
  return Promise.all(failed.map(describe))
}

async function askAboutModel(ctx: Context): Promise<Pick<HomeEvidence, 'hasKey' | 'modelRefusal'>> {
  const [route, llm] = [startingRoute(ctx), ctx.get('llm')]
  // The models of an account are listed by a server.
  if (!route || !llm || route.provider === ACCOUNT_PROVIDER) return {}
  const reference = credentialRefOf(ctx, route.provider)
  return {
    hasKey: reference !== undefined && (await credentialOf(ctx, reference)) !== undefined,
    modelRefusal: await refusalOf(llm.resolveCallConfig(route)),
  }
}

export async function askAboutHome(ctx: Context, { sessions }: ProbeConfig): Promise<HomeEvidence> {
  // If they cannot be listed, no agent starts either, and that is reported.
  const listed = ctx.get('agentPresets')?.list()
  const presets = (await listed?.catch(() => [])) ?? []
  return {
    ...(await askAboutModel(ctx)),
    sessionsRefusal: sessions && (await refusalOf(listSessionsAt(ctx, sessions, MAX_SESSIONS))),
    refusedSettings: await refusedSettings(ctx),
    presets: presets.map(({ id, broken }) => ({ id, broken })),
    pageBundles: pageBundles(ctx),
  }
}
