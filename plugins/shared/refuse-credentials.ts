import type { Session } from '../../lib/dsh/session.ts'
import { findSensitive } from '../../lib/secrets/detect.ts'
import { type Audit, refuse } from './audit.ts'

/** The kinds of credential in some texts. */
export const credentialsIn = (texts: readonly (string | undefined)[]): string[] =>
  texts.flatMap((text) => findSensitive(text ?? '').map(({ label }) => label))

/** For a tool that stores what the model gives it. */
export function refuseCredentials(texts: (string | undefined)[], audit: Audit, session: Session, tool: string): void {
  const [kind] = credentialsIn(texts)
  if (!kind) return
  const reason = `not saved, as it holds a credential (${kind}). Say where it is kept instead.`
  throw new Error(refuse(audit, { rule: 'stored_credential', reason }, { sessionId: session.id, tool }))
}
