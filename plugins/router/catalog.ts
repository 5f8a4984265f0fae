import type { Context } from '@deepseek-ai/cordis'
import { credentialOf } from '../../lib/dsh/home.ts'
import { type ModelInfo, type Route, routeName } from '../../lib/dsh/model.ts'
import { credentialRefOf, readsImages } from '../../lib/dsh/model-choice.ts'
import type { Admission } from '../policy/service.ts'
import type { RouterConfig } from './config.ts'

/** A route as the config declares it, the policy prices it and dsh knows it. */
export interface RouteCandidate extends Route, Pick<Admission, 'costClass' | 'price'> {
  name: string
  providerAvailable: boolean
  credentialAvailable: boolean
  modelValid: boolean
  capabilities: readonly string[]
  /** Infinite when nobody knows. */
  contextWindow: number
  quotaHeadroom: number
  failureDomain: string
  capabilityClass?: string | undefined
  cotVisibility?: string | undefined
}

type Declared = RouterConfig['candidates'][number]

/** Short enough that a key added in the web app counts by the next prompt. */
const FRESH_MS = 2000

export const modelInfo = (ctx: Context, { provider, model }: Route): Promise<ModelInfo | undefined> =>
  ctx.llm.resolveModelInfo(provider, model).catch(() => undefined)

async function hasCredential(ctx: Context, { provider, credentialRef }: Declared): Promise<boolean> {
  const reference = credentialRef ?? credentialRefOf(ctx, provider)
  return reference === undefined || (await credentialOf(ctx, reference)) !== undefined
}

async function candidatesOf(ctx: Context, declared: Declared): Promise<RouteCandidate[]> {
  const { provider, quotaHeadroom, models } = declared
  const providerAvailable = ctx.llm.listProviders().some(({ id }) => id === provider)
  const credentialAvailable = await hasCredential(ctx, declared)
  return Promise.all(
    models.map(async ({ model, capabilities, contextWindow, failureDomain, capabilityClass, cotVisibility }) => {
      const info = await modelInfo(ctx, { provider, model })
      const { costClass, price } = ctx.supremePolicy.evaluateRoute({ provider, model })
      return {
        costClass,
        price,
        provider,
        model,
        name: routeName({ provider, model }),
        providerAvailable,
        credentialAvailable,
        modelValid: info !== undefined,
        capabilities: info && readsImages(info) ? [...new Set([...capabilities, 'image'])] : capabilities,
        contextWindow: contextWindow || (info?.context?.contextWindow ?? Infinity),
        quotaHeadroom,
        failureDomain: failureDomain ?? provider,
        capabilityClass,
        cotVisibility,
      }
    }),
  )
}

/** Lists the candidates, asking dsh about them only now and then. */
export function catalog(ctx: Context, declared: readonly Declared[]): () => Promise<RouteCandidate[]> {
  let known: { at: number; candidates: Promise<RouteCandidate[]> } | undefined
  return () => {
    const at = performance.now()
    if (!known || at - known.at > FRESH_MS) {
      const byProvider = Promise.all(declared.map((provider) => candidatesOf(ctx, provider)))
      known = { at, candidates: byProvider.then((all) => all.flat()) }
    }
    return known.candidates
  }
}
