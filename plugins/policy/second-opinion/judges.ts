import type { Context } from '@deepseek-ai/cordis'
import { credentialOf } from '../../../lib/dsh/home.ts'
import { BoundedMap, hashValue } from '../../../lib/values.ts'
import type { SecondOpinionConfig } from './config.ts'
import { askJev, type Outage, type Submission } from './jev.ts'
import { PAUSE_MS } from './outages.ts'

/** The probability that a command destroys data, or why there is none. Undefined has nothing to say. */
type Judge = (submission: Submission) => Promise<number | Outage | undefined>

declare module '@deepseek-ai/cordis' {
  interface Events {
    'supreme/probe-opinion'(submission: Submission): number | undefined
  }
}

/** A probe never calls out, so there a gate plays Jev's part. */
export const scriptedJudge =
  (ctx: Context): Judge =>
  async (submission) =>
    ctx.bail('supreme/probe-opinion', submission)

/** Remembers answers, and after an outage does not ask for a while. */
export function jevJudge(ctx: Context, config: SecondOpinionConfig): Judge {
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
