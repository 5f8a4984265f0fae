import { setTimeout as sleep } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import * as v from 'valibot'
import { operatorCredential } from '../../../lib/dsh/home.ts'
import { backoffMs, retryAfterMs } from '../../../lib/retry.ts'
import type { Localized } from '../../../lib/stop-message.ts'
import { BoundedMap, hashValue, parseJson } from '../../../lib/values.ts'
import type { SecondOpinionConfig } from '../config.ts'

export interface Submission {
  command: string
  /** Their text, by path. */
  scripts?: Record<string, string>
}

/** `bad_request` is about one command, and the others about the service or the account. */
export type Outage = 'no_key' | 'bad_key' | 'no_credit' | 'no_answer' | 'bad_request'

const QUESTIONS = {
  destroys_data: {
    type: 'noul',
    instructions:
      'A coding agent is about to run this shell command. Any scripts that it runs are included. ' +
      'Would running it delete or overwrite data that cannot be recovered?',
    criteria: {
      true: 'It destroys files, history, database rows or remote resources that no rebuild would bring back.',
      false: 'It only reads, adds, or removes what can be rebuilt, such as caches, build output and temporary files.',
    },
  },
}

const Answer = v.object({
  answers: v.object({ destroys_data: v.object({ noul: v.pipe(v.number(), v.minValue(0), v.maxValue(1)) }) }),
})

// What is retried, how often and after what wait is as in TypeSafe's own SDK.
const ATTEMPTS = 3
const BACKOFF = { baseDelayMs: 500, factor: 2, maxDelayMs: 5000 }
const LONGEST_WAIT_MS = 60_000

const mayPass = (status: number) => status === 408 || status === 429 || status >= 500

function outageOf({ status, headers }: Response, body: string): Outage {
  const isOutOfCredit = /credit|quota|balance/i.test(body) && retryAfterMs(headers) === undefined
  if (status === 402 || (status === 429 && isOutOfCredit)) return 'no_credit'
  // A page of HTML comes from a proxy on the way, and says nothing about the key.
  if (mayPass(status) || body.trimStart().startsWith('<')) return 'no_answer'
  return status === 401 ? 'bad_key' : 'bad_request'
}

interface Attempt {
  answer: number | Outage
  isRetryable: boolean
  waitMs?: number | undefined
}

async function attempt(
  state: Submission,
  key: string,
  config: SecondOpinionConfig,
  signal: AbortSignal,
): Promise<Attempt> {
  try {
    const response = await fetch(config.endpoint, {
      method: 'POST',
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      body: JSON.stringify({ model: config.model, state, questions: QUESTIONS }),
      redirect: 'error',
      signal: AbortSignal.any([signal, AbortSignal.timeout(config.timeoutMs)]),
    })
    const body = await response.text()
    if (response.ok) {
      const { success, output } = v.safeParse(Answer, parseJson(body))
      return { answer: success ? output.answers.destroys_data.noul : 'no_answer', isRetryable: false }
    }
    const answer = outageOf(response, body)
    const isRetryable = answer === 'no_answer' && mayPass(response.status)
    return { answer, isRetryable, waitMs: retryAfterMs(response.headers) }
  } catch {
    return { answer: 'no_answer', isRetryable: true }
  }
}

/** The probability that the command destroys data, or why there is none. `signal` is the call's. */
export async function askJev(
  state: Submission,
  key: string,
  config: SecondOpinionConfig,
  signal: AbortSignal,
): Promise<number | Outage> {
  for (let count = 1; ; count++) {
    const { answer, isRetryable, waitMs = Infinity } = await attempt(state, key, config, signal)
    if (!isRetryable || count === ATTEMPTS || signal.aborted) return answer
    await sleep(waitMs <= LONGEST_WAIT_MS ? waitMs : backoffMs(count, BACKOFF), undefined, { signal }).catch(() => {})
  }
}

export function outageNotice(outage: Outage, { credentialRef, endpoint }: SecondOpinionConfig): Localized {
  const { host } = new URL(endpoint)
  const notices: Record<Outage, Localized> = {
    no_key: {
      en: `WARNING: commands get no second opinion from Jev, because there is no key. Set ${credentialRef} in dsh's credentials or environment. The static rules still hold.`,
      'zh-CN': `警告：命令无法获得 Jev 的复核，原因：缺少密钥。请在 dsh 的凭据或环境变量中设置 ${credentialRef}。静态规则仍然生效。`,
    },
    bad_key: {
      en: `WARNING: commands get no second opinion from Jev, because the key was refused. Replace ${credentialRef}. The static rules still hold.`,
      'zh-CN': `警告：命令无法获得 Jev 的复核，原因：密钥被拒绝。请更换 ${credentialRef}。静态规则仍然生效。`,
    },
    no_credit: {
      en: 'WARNING: commands get no second opinion from Jev, because the account has no credit. Top it up. The static rules still hold.',
      'zh-CN': '警告：命令无法获得 Jev 的复核，原因：账户额度不足。请充值。静态规则仍然生效。',
    },
    bad_request: {
      en: `WARNING: this command got no second opinion from Jev, because ${host} refused the request. If that goes on, check secondOpinion.model, secondOpinion.endpoint and what the key may use. The static rules still hold.`,
      'zh-CN': `警告：该命令未获得 Jev 的复核，原因：${host} 拒绝了该请求。如果持续出现，请检查 secondOpinion.model、secondOpinion.endpoint 以及密钥的权限。静态规则仍然生效。`,
    },
    no_answer: {
      en: `WARNING: commands get no second opinion from Jev, because ${host} gave no usable answer. Check the network and secondOpinion.timeoutMs. The static rules still hold.`,
      'zh-CN': `警告：命令无法获得 Jev 的复核，原因：${host} 未返回有效结果。请检查网络和 secondOpinion.timeoutMs。静态规则仍然生效。`,
    },
  }
  return notices[outage]
}

/** The probability that a command destroys data, or why there is none. Undefined when a probe has scripted no answer. */
type Estimator = (submission: Submission, signal: AbortSignal) => Promise<number | Outage | undefined>

declare module '@deepseek-ai/cordis' {
  interface Events {
    'supreme/probe-opinion'(submission: Submission): number | undefined
  }
}

/** A probe never calls out, so a gate of `verify` answers in Jev's place. */
export const scriptedJev =
  (ctx: Context): Estimator =>
  async (submission) =>
    ctx.bail('supreme/probe-opinion', submission)

const PAUSE_MS = 30_000

/** Remembers answers. Only a refused key or an empty account keeps the next command from being asked about. */
export function cachedJev(ctx: Context, config: SecondOpinionConfig): Estimator {
  const answers = new BoundedMap<string, number>(config.cacheSize)
  let pause: { outage: Outage; key: string; until: number } | undefined

  return async (submission, signal) => {
    const hash = hashValue(submission)
    const known = answers.get(hash)
    if (known !== undefined) return known
    const key = await operatorCredential(ctx, config.credentialRef)
    if (!key) return 'no_key'
    if (pause?.key === key && Date.now() < pause.until) return pause.outage
    const answer = await askJev(submission, key, config, signal)
    if (typeof answer === 'number') answers.set(hash, answer)
    if (answer === 'bad_key' || answer === 'no_credit') pause = { outage: answer, key, until: Date.now() + PAUSE_MS }
    return answer
  }
}
