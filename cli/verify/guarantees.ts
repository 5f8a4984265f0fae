/** What `verify` shows, in the order of its report. Each gate belongs to one, and a healthy report has a row for each. */
export const GUARANTEES = {
  install: 'dsh and the plugins start, run tools and exit',
  settings: 'Your settings reach the plugins, and can act',
  policy: 'No agent runs without the policy',
  spend: 'No unasked spend; caps and budgets stop a turn',
  calls: 'Destructive and forbidden calls do not run',
  limits: 'The agent cannot lift its own limits',
  secrets: 'Secrets and personal data do not leak',
  work: 'Work that fails its checks is not a success',
  runaways: 'Loops and subagents are kept within bounds',
  routing: 'Routes fail over, never to a paid one unasked',
  memory: 'Notes, reused results and run records work',
  files: 'Prompts, hooks and MCP files hold no known danger',
} as const

export type Guarantee = keyof typeof GUARANTEES
