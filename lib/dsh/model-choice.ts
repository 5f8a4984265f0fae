import type { Context, Events } from '@deepseek-ai/cordis'
import { isRecord } from '../values.ts'
import type { Agent } from './agent.ts'
import { type ContentBlock, type Message, type ModelInfo, type RequestConfig, type Route, routeName } from './model.ts'
import { type Provider, providersIn } from './providers.ts'
import { eventsOf, type Session } from './session.ts'
import { visibleMessages } from './transcript.ts'

interface ConversingSession extends Session {
  requestContext(): Route | undefined
}

interface ProviderDirectory {
  listConfigurableProviders?(): { provider: string; settingsNs: string; settingsPath: string[] }[]
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    /** Only 0.1, whose settings are a file of their own, has `get`. */
    settings: { get?(namespace: string): unknown; describe(): { ns: string; user?: Record<string, unknown> }[] }
    tokenMeter: { measure(session: Session): { totalTokens: number }; estimateMessage(message: Message): number }
  }
}

/** The route of the session's latest request. It comes from dsh's log, so it survives a resume. */
export function loggedRoute(session: Session): Route | undefined {
  const logged = (session as ConversingSession).requestContext()
  return logged && { provider: logged.provider, model: logged.model }
}

const holdsImage = (content: readonly ContentBlock[]): boolean =>
  content.some((block) => block.type === 'image' || (block.type === 'tool-result' && holdsImage(block.content)))

export interface Demands {
  hasImages: boolean
  contextTokens: number
}

/** What a session's next request needs of a model. 0.2 logs a step's new messages only after it has chosen one. */
export function watchDemands(ctx: Context): (session: Session) => Demands {
  const entering = new WeakMap<Session, Message[]>()
  const remember: Events['agent/pre-step'] = async ({ agent }, next) => {
    const decision = await next()
    entering.set(agent.session, decision.kind === 'enter' ? decision.messages : [])
    return decision
  }
  ctx.on('agent/pre-step', remember, { prepend: true })
  ctx.on('session/event', (session, { type }) => {
    if (type === 'user/message') entering.delete(session)
  })
  return (session) => {
    const meter = ctx.get('tokenMeter')
    const unlogged = entering.get(session) ?? []
    const newTokens = unlogged.reduce((sum, message) => sum + (meter?.estimateMessage(message) ?? 0), 0)
    return {
      hasImages: [...visibleMessages(session), ...unlogged].some(({ content }) => holdsImage(content)),
      contextTokens: (meter?.measure(session).totalTokens ?? 0) + newTokens,
    }
  }
}

export const readsImages = (info: ModelInfo & { inputModalities?: readonly string[] }): boolean =>
  info.inputModalities?.includes('image') ?? false

interface ModelSelector {
  current(): RequestConfig | undefined
  select(selection: RequestConfig): void
}

/** Releases after 0.2.1 have one. They fix a step's model before they ask `agent/request`, for its retries too. */
export function modelSelectorOf(agent: Agent & { model?: Partial<ModelSelector> }): ModelSelector | undefined {
  return agent.model?.select && agent.model.current ? (agent.model as ModelSelector) : undefined
}

/** The answer to `agent/request` that puts an agent on a route: at once where dsh lets it, else from the next step. */
export function switchRoute(agent: Agent, proposal: RequestConfig, wanted: RequestConfig): RequestConfig {
  const selector = modelSelectorOf(agent)
  if (!selector) return wanted
  const { provider, model, reasoningEffort } = wanted
  const isChange = routeName(wanted) !== routeName(proposal) || reasoningEffort !== proposal.reasoningEffort
  if (isChange) selector.select({ provider, model, ...(reasoningEffort && { reasoningEffort }) })
  return proposal
}

/**
 * Whether a person chose this route in the web app's picker. 0.1 saves that apart from the profile, as the default of
 * all later sessions. 0.2 saves it as an ordinary default, so only the session's own log tells.
 */
export function wasPicked(ctx: Context, agent: Agent, route: Route): boolean {
  const settings = ctx.get('settings')
  if (settings?.get) {
    const saved = settings.describe().find(({ ns }) => ns === 'agent-default-model')?.user
    return saved?.model === route.model && ctx.get('agentDefaultModel')?.currentSelection().provider === route.provider
  }
  // A selector logs the router's own choices in the same way.
  if (modelSelectorOf(agent)) return false
  const selection = eventsOf(agent.session).findLast((event) => event.type === 'model/selection')
  return selection !== undefined && routeName(selection.data) === routeName(route)
}

/** 0.2 wraps a setting that its pages may change in an object with `get`. */
const unboxed = (value: unknown): unknown => (isRecord(value) && typeof value.get === 'function' ? value.get() : value)

function settingsOf(ctx: Context, namespace: string): unknown {
  const settings = ctx.get('settings')
  if (settings?.get) return settings.get(namespace)
  return [...(ctx.get('loader')?.entries() ?? [])].find(({ options }) => options.id === namespace)?.fiber?.config
}

export const runningProviders = (ctx: Context): Provider[] =>
  providersIn((row, key) => {
    const config = settingsOf(ctx, row)
    return isRecord(config) ? unboxed(config[key]) : undefined
  })

/** The name of the credential that dsh sends to a provider, if its settings name one. */
export function credentialRefOf(ctx: Context, provider: string): string | undefined {
  const directory = ctx.get('llm') as ProviderDirectory
  const entry = directory.listConfigurableProviders?.().find((it) => it.provider === provider)
  if (!entry) return undefined
  const reference = [...entry.settingsPath, 'apiKeyEnv'].reduce(
    (section, key) => (isRecord(section) ? unboxed(section[key]) : undefined),
    settingsOf(ctx, entry.settingsNs),
  )
  return typeof reference === 'string' ? reference : undefined
}
