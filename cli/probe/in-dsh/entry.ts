import { afterBoot } from './after-boot.ts'
import { observe, retryStopped } from './observe.ts'

export const apply = afterBoot(async (host, send) => {
  send({ evidence: await retryStopped(host, await observe(host)) })
})
