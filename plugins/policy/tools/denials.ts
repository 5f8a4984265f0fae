import { BoundedMap, sha256 } from '../../../lib/values.ts'
import { identityOf, type PendingCall } from './pending-call.ts'
import { effectsOf } from './steps.ts'
import type { Violation } from './violation.ts'

interface Denial extends Pick<Violation, 'decision' | 'rule'> {
  /** The hash of the call that was stopped. */
  call: string
}

export const RETRY_RULE = 'deny_retry'

const MAX_SESSIONS = 256
const MAX_EFFECTS = 256

/** As strict as the refusal that it repeats, so that what a person could approve then, a token can now. */
const retryOf = ({ decision, rule }: Denial, effects: string[]): Violation => ({
  decision,
  rule: RETRY_RULE,
  effects,
  reason: {
    en: `This does the same as an earlier call that rule ${rule} stopped. Do not reword it: tell the user.`,
    'zh-CN': `此调用与先前被规则 ${rule} 拦截的调用效果相同。请勿改写后重试，而应告知用户。`,
  },
})

/** What each session was refused, as hashes. */
export class Denials {
  readonly #sessions = new BoundedMap<string, BoundedMap<string, Denial>>(MAX_SESSIONS)

  remember(sessionId: string, effects: string[], denial: Denial): void {
    if (effects.length === 0) return
    const denied = this.#sessions.get(sessionId) ?? new BoundedMap(MAX_EFFECTS)
    this.#sessions.set(sessionId, denied)
    for (const effect of effects) denied.set(sha256(effect), denial)
  }

  /** The stopped call itself is no rewording: it meets its own rule again, which a person may still lift. */
  objectTo(pending: PendingCall, isApproved: (call: string) => boolean): Violation | undefined {
    const denied = pending.rootId && this.#sessions.get(pending.rootId)
    if (!denied || !pending.facts) return undefined
    const repeated = effectsOf(pending.facts.steps).filter((effect) => denied.has(sha256(effect)))
    if (repeated.length === 0) return undefined
    const { call } = identityOf(pending)
    const earlier = [...new Set(repeated.flatMap((effect) => denied.get(sha256(effect)) ?? []))].filter(
      (denial) => denial.call !== call && !isApproved(denial.call),
    )
    const strictest = earlier.find(({ decision }) => decision === 'deny') ?? earlier[0]
    return strictest && retryOf(strictest, repeated)
  }

  clear(sessionId: string, effects: string[]): void {
    for (const effect of effects) this.#sessions.get(sessionId)?.delete(sha256(effect))
  }

  release(sessionId: string): void {
    this.#sessions.delete(sessionId)
  }
}
