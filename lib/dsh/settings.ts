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
