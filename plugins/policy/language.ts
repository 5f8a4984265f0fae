import type { Context } from '@deepseek-ai/cordis'
import { rootSessionId, type Session } from '../../lib/dsh/session.ts'
import { type Language, languageOf } from '../../lib/stop-message.ts'
import { BoundedMap } from '../../lib/values.ts'
import type { PolicyConfig } from './config.ts'

// Kept by the module, so that they outlast a reload of the policy.
const bySession = new BoundedMap<string, Language>(256)
let latest: Language | undefined

/** Notes the language of a page that has come into view, and the chat that it shows. */
export function noteBrowser(language: Language, sessionId: string | undefined): void {
  latest = language
  if (sessionId) bySession.set(sessionId, language)
}

/** The language of what is said in a chat. Under `lang: auto` its browser decides, and without one the locale. */
export function languageIn(ctx: Context, { lang }: PolicyConfig, session: Session | undefined): Language {
  if (lang !== 'auto' || !latest) return languageOf(lang)
  return (session && bySession.get(rootSessionId(ctx, session))) ?? latest
}
