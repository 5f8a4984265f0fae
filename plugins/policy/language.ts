import type { Context } from '@deepseek-ai/cordis'
import { rootSessionId, type Session } from '../../lib/dsh/session.ts'
import { type Language, languageOf } from '../../lib/stop-message.ts'
import { BoundedMap, getOrSet } from '../../lib/values.ts'
import type { PolicyConfig } from './config.ts'

// Kept by the module, so that they outlast a reload of the policy.
const bySession = new BoundedMap<string, Language>(256)
let latest: Language | undefined

/** Every tool call asks, and the environment is slow to read. */
const configured = new WeakMap<PolicyConfig, Language>()

/** Notes the language of a page that has come into view, and the chat that it shows. */
export function noteBrowser(language: Language, sessionId: string | undefined): void {
  latest = language
  if (sessionId) bySession.set(sessionId, language)
}

/** The language of what is said in a chat. Under `lang: auto` its browser decides, and without one the locale. */
export function languageIn(ctx: Context, config: PolicyConfig, session: Session | undefined): Language {
  if (config.lang !== 'auto' || !latest) return getOrSet(configured, config, () => languageOf(config.lang))
  return (session && bySession.get(rootSessionId(ctx, session))) ?? latest
}
