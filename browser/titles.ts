// What dsh's Plugins page says of the bundle and of each of its rows.

type Entry = Record<'en' | 'zh', [title: string, description: string]>

export const TITLES: Record<string, Entry> = {
  bundle: {
    en: [
      'Supreme',
      'Limits on spend, a guard on destructive calls, and hidden secrets. While it is off, no agent runs. To go without it, run: supreme remove',
    ],
    zh: [
      'Supreme',
      '花费上限、破坏性调用拦截与密钥隐藏。关闭期间任何智能体都无法运行。如需停用，请运行：supreme remove',
    ],
  },
  policy: {
    en: [
      'Policy',
      'Switching it off stops every agent until it is on again. It enforces grants, budgets and the guard, and hides secrets.',
    ],
    zh: ['策略', '关闭后所有智能体都会停止，直到重新开启。它负责执行授权、预算与调用拦截，并隐藏密钥。'],
  },
  observability: {
    en: ['Audit log', 'Records requests, calls and decisions without their contents, and can export traces.'],
    zh: ['审计日志', '记录请求、调用与决策（不含内容），并可导出追踪数据。'],
  },
  verifier: {
    en: ['Verifier', "Runs your checks on the agent's work, and keeps a ledger of sourced claims."],
    zh: ['验证器', '对智能体的工作运行你的检查，并记录有来源的论断。'],
  },
  'memory-policy': {
    en: ['Memory policy', "Decides which notes the model sees, and when a tool's result is reused."],
    zh: ['记忆策略', '决定模型能看到哪些笔记，以及何时复用工具结果。'],
  },
  benchmark: {
    en: ['Run records', 'Records each turn, for the router and for supreme eval.'],
    zh: ['运行记录', '记录每一轮运行，供路由器和 supreme eval 使用。'],
  },
  router: {
    en: ['Model router', 'Chooses among the granted models, and fails over when one is down.'],
    zh: ['模型路由', '在已授权的模型中选择，并在某个模型不可用时切换。'],
  },
  'workflow-policy': {
    en: ['Workflow policy', 'Sets the limits on loops and subagents, and keeps subagents in scope.'],
    zh: ['工作流策略', '设置循环与子智能体的上限，并限定子智能体的工作范围。'],
  },
}
