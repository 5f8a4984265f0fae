const WORDING = {
  en: { stopped: 'Stopped by supreme ', rule: (id: string) => `(rule ${id}): ` },
  'zh-CN': { stopped: '已被 supreme 拦截', rule: (id: string) => `（规则 ${id}）：` },
}

export type Language = keyof typeof WORDING

export const underRule = (rule: string, reason: string, language: Language): string =>
  WORDING[language].rule(rule) + reason

/** How every plugin words a stop. `reason` says why, and the next step. */
export const stopMessage = (rule: string, reason: string, language: Language = 'en'): string =>
  WORDING[language].stopped + underRule(rule, reason, language)

/** Whether text is such a stop, as it is or as dsh reports a denied call. */
export const isStopMessage = (text: string): boolean =>
  Object.values(WORDING).some(({ stopped }) => text.startsWith(stopped) || text.startsWith(`Error: ${stopped}`))

/** One message in every language. */
export type Localized = Record<Language, string>

/** A message in the language of whoever asked. The CLI names none, and gets English. */
export const say = ({ language = 'en' }: { language?: Language }, message: Localized): string => message[language]

export function languageOf(setting: Language | 'auto', env = process.env): Language {
  if (setting !== 'auto') return setting
  const locale = env.LC_ALL || env.LC_MESSAGES || env.LANG || Intl.DateTimeFormat().resolvedOptions().locale
  return locale.toLowerCase().startsWith('zh') ? 'zh-CN' : 'en'
}
