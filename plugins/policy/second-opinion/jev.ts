import type { Context } from '@deepseek-ai/cordis'
import * as v from 'valibot'
import { credentialOf } from '../../../lib/dsh/home.ts'
import type { Localized } from '../../../lib/stop-message.ts'
import { BoundedMap, hashValue } from '../../../lib/values.ts'
import type { SecondOpinionConfig } from '../config.ts'

export interface Submission {
  command: string
  /** Their text, by path. */
  scripts?: Record<string, string>
}

export type Outage = 'no_key' | 'bad_key' | 'no_credit' | 'no_answer'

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

async function outageOf(response: Response): Promise<Outage> {
  const body = await response.text()
  if (response.status === 402 || (response.status === 429 && /credit|quota|balance/i.test(body))) return 'no_credit'
  // A page of HTML comes from a proxy on the way, and says nothing about the key.
  const refusesKey = (response.status === 401 || response.status === 403) && !body.trimStart().startsWith('<')
  return refusesKey ? 'bad_key' : 'no_answer'
}

/** The probability that the command destroys data, or why there is none. */
export async function askJev(
  state: Submission,
  key: string,
  { endpoint, model, timeoutMs }: SecondOpinionConfig,
): Promise<number | Outage> {
  try {
    const response = await fetch(endpoint, {
      method: 'POST',
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      body: JSON.stringify({ model, state, questions: QUESTIONS }),
      redirect: 'error',
      signal: AbortSignal.timeout(timeoutMs),
    })
    return response.ok ? v.parse(Answer, await response.json()).answers.destroys_data.noul : await outageOf(response)
  } catch {
    return 'no_answer'
  }
}

const MINUTE_MS = 60_000

/** How long to stop asking after each kind, so that a dead service does not delay every command. */
const PAUSE_MS: Record<Outage, number> = {
  no_key: 0,
  bad_key: 30 * MINUTE_MS,
  no_credit: 15 * MINUTE_MS,
  no_answer: MINUTE_MS / 2,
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
    no_answer: {
      en: `WARNING: commands get no second opinion from Jev, because ${host} gave no usable answer. Check the network and secondOpinion.timeoutMs. The static rules still hold.`,
      'zh-CN': `警告：命令无法获得 Jev 的复核，原因：${host} 未返回有效结果。请检查网络和 secondOpinion.timeoutMs。静态规则仍然生效。`,
    },
  }
  return notices[outage]
}

/** The probability that a command destroys data, or why there is none. Undefined when a probe has scripted no answer. */
type Estimator = (submission: Submission) => Promise<number | Outage | undefined>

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

/** Remembers answers, and after an outage does not ask for a while. */
export function cachedJev(ctx: Context, config: SecondOpinionConfig): Estimator {
  const answers = new BoundedMap<string, number>(config.cacheSize)
  let pause: { outage: Outage; key: string; until: number } | undefined

  return async (submission) => {
    const hash = hashValue(submission)
    const known = answers.get(hash)
    if (known !== undefined) return known
    const key = await credentialOf(ctx, config.credentialRef)
    if (!key) return 'no_key'
    if (pause?.key === key && Date.now() < pause.until) return pause.outage
    const answer = await askJev(submission, key, config)
    if (typeof answer === 'number') answers.set(hash, answer)
    else pause = { outage: answer, key, until: Date.now() + PAUSE_MS[answer] }
    return answer
  }
}
