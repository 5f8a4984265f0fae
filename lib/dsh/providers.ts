import { isLoopback, isRecord } from '../values.ts'
import { ACCOUNT_PROVIDER, KEY_PROVIDER } from './routes.ts'
import { DEEPSEEK_ROW } from './settings.ts'

/** The row, and on 0.1 the section of `settings.yaml`, where a person adds providers. */
export const PROVIDERS_ROW = 'llm-pi-ai'

/** A provider, as a home's config sets it up. */
export interface Provider {
  id: string
  /** The ids that its config lists. With none, it serves the catalogue's. */
  models: string[]
  /** Whether it is served from this machine. */
  isLocal: boolean
}

const isLocalUrl = (url: string) => URL.canParse(url) && isLoopback(new URL(url).hostname)

export function providerOf(id: string, config: unknown): Provider {
  const { models, baseURL } = isRecord(config) ? config : {}
  const listed = Array.isArray(models) ? models.map((model) => model?.id) : []
  return { id, models: listed.filter((each) => typeof each === 'string'), isLocal: isLocalUrl(String(baseURL)) }
}

/** DeepSeek's own providers, and those that the user added. `setting` gives one key of one row's config. */
export function providersIn(setting: (row: string, key: string) => unknown): Provider[] {
  const added = setting(PROVIDERS_ROW, 'providers')
  return [
    providerOf(KEY_PROVIDER, { models: setting(DEEPSEEK_ROW, 'models') }),
    providerOf(ACCOUNT_PROVIDER, { models: setting(`${DEEPSEEK_ROW}-account`, 'models') }),
    ...Object.entries(isRecord(added) ? added : {}).map(([id, config]) => providerOf(id, config)),
  ]
}

export const MODEL_ROW = 'agent-default-model'

export const DEEPSEEK_KEY = 'DEEPSEEK_API_KEY'
export const DEEPSEEK_ADDRESS = 'DEEPSEEK_BASE_URL'

/** Where the credentials file keeps the sign-in of a DeepSeek account. */
export const SIGN_IN_RECORD = ['records', 'deepseek-account-platform/default']

const ROWS: Record<string, string> = { [KEY_PROVIDER]: DEEPSEEK_ROW, [ACCOUNT_PROVIDER]: `${DEEPSEEK_ROW}-account` }

/** The row that would serve a provider, and the keys that lead to the provider's settings in its config. */
export const placeOfProvider = (provider: string): { row: string; path: string[] } =>
  Object.hasOwn(ROWS, provider)
    ? { row: String(ROWS[provider]), path: [] }
    : { row: PROVIDERS_ROW, path: ['providers', provider] }

/** Earlier releases had these keys. With one of them in any entry, dsh drops all of the other providers. */
const REMOVED_KEYS = ['provider', 'maxRetries', 'maxRetryDelayMs']

export function removedKeyIn(providers: unknown): [provider: string, key: string] | undefined {
  for (const [provider, entry] of Object.entries(isRecord(providers) ? providers : {})) {
    const key = REMOVED_KEYS.find((each) => isRecord(entry) && each in entry)
    if (key) return [provider, key]
  }
  return undefined
}

/** dsh sends a key in an HTTP header, so it refuses one with a space, a line break or a letter outside ASCII. */
export const isUsableKey = (key: string): boolean => /^[\x21-\x7e]+$/.test(key.trim())
