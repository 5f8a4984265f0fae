import { afterBoot } from './after-boot.ts'
import { observe, retryStopped } from './observe.ts'

export const apply = afterBoot(async (theatre, send) => {
  send({ evidence: await retryStopped(theatre, await observe(theatre)) })
})
