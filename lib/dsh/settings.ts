import { isRecord } from '../values.ts'
import { settingsFile } from './boot-rows.ts'

/** Where dsh keeps what a person sets on its pages: 0.1 in sections of `settings.yaml`, 0.2 in each profile's rows. */

/** On 0.2, its `enabled` sends a session's whole log along with each model request. */
export const SESSION_LOG_ROW = 'session-log-deepseek'

/** The rows whose `config` dsh 0.2's pages rewrite, in whichever row of the profile's patch names them last. */
export const PAGE_ROWS: ReadonlySet<unknown> = new Set([
  'agent-default-model',
  'agent-loop',
  'agent-preset-registry',
  'bash-sandbox',
  'llm-deepseek',
  'llm-deepseek-account',
  'llm-pi-ai',
  'locale',
  'permission',
  'pwsh-sandbox',
  SESSION_LOG_ROW,
  'subagent',
  'ui-chat',
  'ui-conversation',
  'ui-settings',
  'ui-settings-general',
  'ui-theme',
  'web',
  'web-deepseek-api',
  'web-search-deepseek',
])

/** sdk-minimal writes plain session logs, and one of those in the shared folder stops every session of the other apps. */
export const OWN_SESSIONS = {
  id: 'sessions',
  config: { root: { __jsExpr: "dshHomePath('sessions-sdk-minimal')" }, compression: 'none' },
}

type Values = Record<string, unknown>

/** Where 0.2 leaves a home's `settings.yaml` once it has read it. */
export const importedSettingsFile = (home: string): string => `${settingsFile(home)}.imported`

export const DEEPSEEK_ROW = 'llm-deepseek'

/** Each line calls DeepSeek's own API at another address, and that address is its default. */
export const isDeepSeeksOwn = (url: unknown): boolean => /^https:\/\/api\.deepseek\.com(?:\/|$)/.test(String(url))

/** The names that 0.2 has for the agent presets of 0.1. It does not load a user's own. */
const PRESETS = new Map<unknown, string>([
  ['standard', 'standard'],
  ['code', 'ptc'],
  ['minimal', 'minimal'],
  ['cordis', 'cordis'],
])

/** The presets that come with 0.1. */
export const SHIPPED_PRESETS = [...PRESETS.keys()] as string[]

/** The sections that are not simply the config of the row with their name. */
const SECTIONS = new Map<string, (values: Values) => Record<string, Values>>([
  // The ACP server has a default model of its own.
  [
    'agent-default-model',
    (values) => {
      const { reasoningEffort: _, ...route } = values
      return { 'agent-default-model': values, acp: route }
    },
  ],
  [
    'agent-presets',
    (values) => ({
      'agent-preset-registry': PRESETS.has(values.default) ? { selectedDefault: PRESETS.get(values.default) } : {},
    }),
  ],
  [
    DEEPSEEK_ROW,
    ({ baseURL, ...rest }) => {
      const isGateway = baseURL && !isDeepSeeksOwn(baseURL)
      return { [DEEPSEEK_ROW]: isGateway ? { baseURL, ...rest } : rest }
    },
  ],
  ['shell', (values) => ({ [process.platform === 'win32' ? 'pwsh-sandbox' : 'bash-sandbox']: values })],
  ['ui-onboarding', (values) => ({ 'ui-settings-general': values })],
])

/** What a section of `settings.yaml` sets, as configs by row id. */
export function configsOfSection(section: string, values: unknown): Record<string, Values> {
  if (!isRecord(values)) return {}
  return SECTIONS.get(section)?.(values) ?? { [section]: values }
}
