import type { Violation } from '../tools/violation.ts'
import type { SecondOpinionConfig } from './config.ts'

/** Undefined lets the command run. `revisions` counts how often in a row the session has been told to revise. */
export function opinionOn(probability: number, revisions: number, config: SecondOpinionConfig): Violation | undefined {
  if (probability < config.lowThreshold) return undefined
  const percent = Math.round(probability * 100)
  const reason = (en: string, zh: string) => ({
    en: `Jev puts the chance that this command destroys data for good at ${percent}%. ${en}`,
    'zh-CN': `Jev 判断该命令造成不可恢复的数据丢失的概率为 ${percent}%。${zh}`,
  })
  if (probability >= config.highThreshold)
    return {
      decision: config.blockInAskMode,
      rule: 'second_opinion_block',
      reason: reason(
        'Find a way that keeps the data, or leave it to the user.',
        '请改用能保留数据的做法，或交由用户处理。',
      ),
    }
  if (revisions >= config.retryLimit)
    return {
      decision: 'ask',
      rule: 'second_opinion_escalate',
      reason: reason('Revising has not helped, so the user must decide.', '多次修改仍未通过，需由用户决定。'),
    }
  return {
    decision: config.reviseInAskMode,
    rule: 'second_opinion_revise',
    revisable: true,
    reason: reason('Try a dry run, narrow its scope, or make a backup first.', '请先试运行、缩小范围或做好备份。'),
  }
}
