import { BoundedMap, getOrSet, sha256 } from '../../../lib/values.ts'
import type { Violation } from './facts.ts'
import { type CallStep, effectsOf } from './steps.ts'

export const RETRY_RULE = 'deny_retry'

interface Denial extends Pick<Violation, 'decision' | 'rule'> {
  /** The hash of the call that was stopped. */
  call: string
}

/** It has the decision of the earlier stop, so that a person can still approve the retry of an `ask`. */
function retryOf({ decision, rule }: Denial, effects: string[]): Violation {
  const forPerson = {
    en: `This does the same as an earlier call that rule ${rule} stopped.`,
    'zh-CN': `此调用与先前被规则 ${rule} 拦截的调用效果相同。`,
  }
  const reason = {
    en: `${forPerson.en} Do not reword it: tell the user.`,
    'zh-CN': `${forPerson['zh-CN']}请勿改写后重试，而应告知用户。`,
  }
  return { decision, rule: RETRY_RULE, effects, reason, forPerson }
}

/** What the guard advises before a discard. A later call is then no retry, though its rule may still stop it. */
const savesWork = ({ text = '', stops }: CallStep) =>
  stops.length === 0 && /^git .*\b(?:stash(?! (?:list|show))|commit|push|branch [^-])/.test(text)

const isAboutUnsavedWork = ({ rule }: Denial) => /^(?:git-discard|git-history|unsaved-work)$/.test(rule)

const MAX_SESSIONS = 256
const MAX_EFFECTS = 256

/** What each session was refused, and what was approved for the rest of it. Its children share both. */
export class Answers {
  /** By the hash of the effect. */
  readonly #denied = new BoundedMap<string, BoundedMap<string, Denial>>(MAX_SESSIONS)
  readonly #approved = new BoundedMap<string, Set<string>>(MAX_SESSIONS)

  noteRefusal(sessionId: string, effects: string[], denial: Denial): void {
    if (effects.length === 0) return
    const denied = getOrSet(this.#denied, sessionId, () => new BoundedMap(MAX_EFFECTS))
    for (const effect of effects) denied.set(sha256(effect), denial)
  }

  noteApproval(sessionId: string, violations: readonly Violation[]): void {
    for (const { effects = [], holdsFor = [] } of violations) {
      for (const effect of effects) this.#denied.get(sessionId)?.delete(sha256(effect))
      for (const key of holdsFor) getOrSet(this.#approved, sessionId, () => new Set()).add(key)
    }
  }

  /** Whether an earlier approval covers this `ask`. */
  covers(sessionId: string, { decision, holdsFor = [] }: Violation): boolean {
    const approved = this.#approved.get(sessionId)
    return decision === 'ask' && holdsFor.length > 0 && holdsFor.every((key) => approved?.has(key))
  }

  /** Finds a reworded retry of a refusal that still `stands`. */
  retryIn(sessionId: string, steps: readonly CallStep[], stands: (denial: Denial) => boolean): Violation | undefined {
    const denied = this.#denied.get(sessionId)
    if (!denied) return undefined
    for (const [effect, denial] of steps.some(savesWork) ? denied : [])
      if (isAboutUnsavedWork(denial)) denied.delete(effect)
    const repeated = effectsOf(steps).filter((effect) => denied.has(sha256(effect)))
    const earlier = [...new Set(repeated.flatMap((effect) => denied.get(sha256(effect)) ?? []))].filter(stands)
    const strictest = earlier.find(({ decision }) => decision === 'deny') ?? earlier[0]
    return strictest && retryOf(strictest, repeated)
  }

  forgetRefusals(sessionId: string): void {
    this.#denied.delete(sessionId)
  }

  release(sessionId: string): void {
    this.forgetRefusals(sessionId)
    this.#approved.delete(sessionId)
  }
}
