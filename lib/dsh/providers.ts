import { isRecord } from '../values.ts'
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

const LOOPBACK_URL = /^https?:\/\/(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?::\d+)?(?:\/|$)/i

function providerOf(id: string, config: unknown): Provider {
  const { models, baseURL } = isRecord(config) ? config : {}
  const listed = Array.isArray(models) ? models.map((model) => model?.id) : []
  return { id, models: listed.filter((each) => typeof each === 'string'), isLocal: LOOPBACK_URL.test(String(baseURL)) }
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
