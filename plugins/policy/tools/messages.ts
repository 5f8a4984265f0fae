import { howToAllow } from '../../../lib/operator/command-line.ts'
import type { Language, Localized } from '../../../lib/stop-message.ts'
import { stopMessage, underRule } from '../../../lib/stop-message.ts'
import { dshHome } from '../../../lib/store/locations.ts'
import type { Objections } from './violation.ts'

/** Why a call that needed approval did not get it. */
const REFUSALS = {
  rejected: { en: 'The user declined it.', 'zh-CN': '用户已拒绝该调用。' },
  cancelled: { en: 'The request for approval was cancelled.', 'zh-CN': '审批请求已被取消。' },
  unavailable: {
    en: 'It needs approval, and nobody can be asked in a headless run.',
    'zh-CN': '该调用需要审批，但无界面运行时无人可以确认。',
  },
  child: {
    en: 'It needs approval, and a child session cannot ask for it.',
    'zh-CN': '该调用需要审批，但子会话无法发起审批。',
  },
  promptsOff: {
    en: 'It needs approval, and prompts are off in this session (approval policy "never", which full access selects).',
    'zh-CN': '该调用需要审批，但本会话已关闭审批提示（审批策略为 "never"，完全访问模式会选用此策略）。',
  },
  unasked: {
    en: 'It needs approval, and none was asked for: another plugin skipped that step, or an approval was just used up.',
    'zh-CN': '该调用需要审批，但未能发起：其他插件跳过了审批步骤，或批准刚刚已被用掉。',
  },
} satisfies Record<string, Localized>

export type Refusal = keyof typeof REFUSALS

const WORDING = {
  en: {
    asking: 'Held by supreme ',
    also: 'Also ',
    more: (count: number) => `…and ${count} more.`,
    token: (how: string) => `To let this exact call through once when it is repeated, the user can ${how}`,
  },
  'zh-CN': {
    asking: 'supreme 请求确认',
    also: '此外',
    more: (count: number) => `……另有 ${count} 项。`,
    token: (how: string) => `如需在原样重发时放行该调用一次，用户可${how}`,
  },
}

const MAX_REASONS = 5

/** One approval covers the whole call, so a person sees every reason and not only the first. */
function otherReasons(violations: Objections, language: Language): string[] {
  const { also, more } = WORDING[language]
  const lines = [...new Set(violations.map(({ rule, reason }) => also + underRule(rule, reason[language], language)))]
  return [...lines.slice(1, MAX_REASONS), ...(lines.length > MAX_REASONS ? [more(lines.length - MAX_REASONS)] : [])]
}

export function approvalPrompt(violations: Objections, language: Language): string {
  const [{ rule, reason }] = violations
  const opening = WORDING[language].asking + underRule(rule, reason[language], language)
  return [opening, ...otherReasons(violations, language)].join('\n')
}

export function denialMessage(
  violations: Objections,
  language: Language,
  { refusal, token }: { refusal?: Refusal; token?: string } = {},
): string {
  const [{ rule, reason }] = violations
  return [
    stopMessage(rule, reason[language], language),
    ...otherReasons(violations, language),
    refusal && REFUSALS[refusal][language],
    token && WORDING[language].token(howToAllow(dshHome(), ['allow', 'once', token])[language]),
  ]
    .filter(Boolean)
    .join('\n')
}
