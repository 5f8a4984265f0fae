import type { Localized } from '../../../lib/stop-message.ts'
import type { SecondOpinionConfig } from './config.ts'
import type { Outage } from './jev.ts'

const MINUTE_MS = 60_000

/** How long to stop asking after each kind, so that a dead service does not delay every command. */
export const PAUSE_MS: Record<Outage, number> = {
  no_key: 0,
  bad_key: 30 * MINUTE_MS,
  no_credit: 15 * MINUTE_MS,
  no_answer: MINUTE_MS / 2,
}

export function outageNotice(outage: Outage, { credentialRef, endpoint }: SecondOpinionConfig): Localized {
  const { host } = new URL(endpoint)
  const causes: Record<Outage, Localized> = {
    no_key: {
      en: `there is no key. Set ${credentialRef} in dsh's credentials or environment`,
      'zh-CN': `缺少密钥。请在 dsh 的凭据或环境变量中设置 ${credentialRef}`,
    },
    bad_key: { en: `the key was refused. Replace ${credentialRef}`, 'zh-CN': `密钥被拒绝。请更换 ${credentialRef}` },
    no_credit: { en: 'the account has no credit. Top it up', 'zh-CN': '账户额度不足。请充值' },
    no_answer: {
      en: `${host} gave no usable answer. Check the network and secondOpinion.timeoutMs`,
      'zh-CN': `${host} 未返回有效结果。请检查网络和 secondOpinion.timeoutMs`,
    },
  }
  return {
    en: `WARNING: commands get no second opinion from Jev, because ${causes[outage].en}. The static rules still hold.`,
    'zh-CN': `警告：命令无法获得 Jev 的复核，原因：${causes[outage]['zh-CN']}。静态规则仍然生效。`,
  }
}
