import type { Context } from '@deepseek-ai/cordis'
import { isRecord } from '../values.ts'
import type { ContentBlock, ModelInfo, Route } from './model.ts'
import type { Session } from './session.ts'
import { visibleMessages } from './transcript.ts'

interface ConversingSession extends Session {
  requestContext(): Route | undefined
}

interface ProviderDirectory {
  listConfigurableProviders?(): { provider: string; settingsNs: string; settingsPath: string[] }[]
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    settings: { get(namespace: string): unknown; describe(): { ns: string; user?: Record<string, unknown> }[] }
    tokenMeter: { measure(session: Session): { totalTokens: number } }
  }
}

/** The route of the session's latest request. It comes from dsh's log, so it survives a resume. */
export function loggedRoute(session: Session): Route | undefined {
  const logged = (session as ConversingSession).requestContext()
  return logged && { provider: logged.provider, model: logged.model }
}

const holdsImage = (content: readonly ContentBlock[]): boolean =>
  content.some((block) => block.type === 'image' || (block.type === 'tool-result' && holdsImage(block.content)))

export const hasImages = (session: Session): boolean =>
  visibleMessages(session).some(({ content }) => holdsImage(content))

export const contextTokens = (ctx: Context, session: Session): number =>
  ctx.get('tokenMeter')?.measure(session).totalTokens ?? 0

export const readsImages = (info: ModelInfo & { inputModalities?: readonly string[] }): boolean =>
  info.inputModalities?.includes('image') ?? false

/** The web app's model picker saves its choice in `settings.yaml`, as the default of every profile. */
export const defaultWasPicked = (ctx: Context): boolean =>
  ctx
    .get('settings')
    ?.describe()
    .some(({ ns, user }) => ns === 'agent-default-model' && user?.model !== undefined) ?? false

/** The name of the credential that dsh sends to a provider, if its settings name one. */
export function credentialRefOf(ctx: Context, provider: string): string | undefined {
  const entry = (ctx.llm as ProviderDirectory).listConfigurableProviders?.().find((it) => it.provider === provider)
  if (!entry) return undefined
  const reference = [...entry.settingsPath, 'apiKeyEnv'].reduce(
    (section, key) => (isRecord(section) ? section[key] : undefined),
    ctx.get('settings')?.get(entry.settingsNs),
  )
  return typeof reference === 'string' ? reference : undefined
}
