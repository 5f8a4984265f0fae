import type { Language } from './stop-message.ts'

export type { Language }

/** One message in every language. */
export type Localized = Record<Language, string>

export function languageOf(setting: Language | 'auto', env = process.env): Language {
  if (setting !== 'auto') return setting
  const locale = env.LC_ALL || env.LC_MESSAGES || env.LANG || Intl.DateTimeFormat().resolvedOptions().locale
  return locale.toLowerCase().startsWith('zh') ? 'zh-CN' : 'en'
}
