import type { ModelFailure } from '../../lib/dsh/model.ts'
import { type FailureClass, failureClassOf, ROUTE_FAULTS } from '../../lib/dsh/model-failure.ts'
import type { RouterConfig } from './config.ts'

interface BreakerState {
  /** Failures since the last answer. */
  failures: number
  failedAt: number
  openUntil: number
  /** Before this, a request is sure to fail. The cooldown may be longer, as it is only a precaution. */
  futileUntil: number
  /** While half open, others wait this long for the one trial request. */
  trialUntil: number
}

/** Unlike an outage, these do not pass in a moment. */
const LASTING_FAULTS: readonly FailureClass[] = ['QUOTA', 'AUTH', 'INVALID_MODEL']

/** A breaker for each route: open after a failure, half open after a cooldown, closed by an answer. */
export class Breakers {
  readonly #states = new Map<string, BreakerState>()
  readonly #settings: RouterConfig['circuit']

  constructor(settings: RouterConfig['circuit']) {
    this.#settings = settings
  }

  isOpen(route: string, now: number): boolean {
    const state = this.#states.get(route)
    return state !== undefined && (now < state.openUntil || now < state.trialUntil)
  }

  isFutile(route: string, now: number): boolean {
    return now < (this.#states.get(route)?.futileUntil ?? now)
  }

  /** 0.5 just after a failure, and back to 1 over the window. */
  health(route: string, now: number): number {
    const state = this.#states.get(route)
    return state ? 0.5 + 0.5 * Math.min(1, (now - state.failedAt) / this.#settings.windowMs) : 1
  }

  /** A request is sent. If the breaker is half open, this is its trial. */
  attempted(route: string, now: number): void {
    const state = this.#states.get(route)
    if (state?.failures && !this.isOpen(route, now)) state.trialUntil = now + this.#settings.cooldownMs
  }

  answered(route: string, now: number): void {
    const state = this.#states.get(route)
    // An answer during the cooldown may be to a request that was sent before the failure.
    if (state && now >= state.openUntil) Object.assign(state, { failures: 0, trialUntil: 0 })
  }

  /** Returns how long the route now cools down, or undefined if the failure is not its own. */
  failed(route: string, failure: ModelFailure, now: number): number | undefined {
    const failureClass = failureClassOf(failure)
    if (!ROUTE_FAULTS.includes(failureClass)) return undefined
    const { cooldownMs, maxCooldownMs } = this.#settings
    const before = this.#states.get(route) ?? { failures: 0, openUntil: 0 }
    // Requests that fail together are one outage, and lengthen the backoff once.
    const failures = now < before.openUntil ? before.failures : before.failures + 1
    const backoff = failureClass === 'QUOTA' ? maxCooldownMs : Math.min(cooldownMs * 2 ** (failures - 1), maxCooldownMs)
    const openUntil = Math.max(before.openUntil, now + (failure.providerRetryAfterMs ?? backoff))
    const isSure = failure.providerRetryAfterMs !== undefined || LASTING_FAULTS.includes(failureClass)
    this.#states.set(route, {
      failures,
      failedAt: now,
      openUntil,
      futileUntil: isSure ? openUntil : now,
      trialUntil: 0,
    })
    return openUntil - now
  }
}
