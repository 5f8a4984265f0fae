/** What `verify` shows, in the order of its report. Each gate belongs to one, and a healthy report has a row for each. */
export const GUARANTEES = {
  install: 'dsh and the plugins start and run tools',
  turn: 'Your next turn can run',
  settings: 'Your settings arrive, and can act',
  policy: 'No agent runs without the policy',
  spend: 'No unasked spend, and limits stop a turn',
  calls: 'Destructive and forbidden calls do not run',
  limits: 'The agent cannot lift its own limits',
  secrets: 'Secrets and personal data do not leak',
  work: 'Work that fails its checks is no success',
  runaways: 'Loops and subagents stay within bounds',
  routing: 'Outages fail over, never to unasked spend',
  memory: 'Notes, reused results and run records work',
  files: 'Prompts and hooks hold no known danger',
} as const

export type Guarantee = keyof typeof GUARANTEES

/** Those of the checks that have no scenario of their own. Any other is about the next turn. */
const OF_CHECKS: [Guarantee, RegExp][] = [
  ['install', /^(?:upstream|bundle|boot|tool-call|shell|web-panel|session-resume|dispose)$/],
  ['settings', /^(?:config|services|config-arrives|settings-act|repository)$/],
  ['calls', /^tool-table$/],
  ['secrets', /^audit-log$/],
  ['files', /^surface-/],
]

export const guaranteeOfCheck = (id: string): Guarantee => OF_CHECKS.find(([, ids]) => ids.test(id))?.[0] ?? 'turn'
