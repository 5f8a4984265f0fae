import { parseArgs } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent, SlashResult } from '../../lib/dsh/agent.ts'
import { runningProviders } from '../../lib/dsh/model-choice.ts'
import { allow } from '../../lib/operator/allow.ts'
import { slashCommand } from '../../lib/operator/command-line.ts'
import { limitText } from '../../lib/operator/limits.ts'
import type { Spend } from '../../lib/spend/record.ts'
import { limitsOf } from '../../lib/spend/standing.ts'
import { languageOf } from '../../lib/stop-message.ts'
import { stateDir } from '../../lib/store/locations.ts'
import { formatCount, formatUsd, suggest } from '../../lib/text.ts'
import { codeOf, messageOf } from '../../lib/values.ts'
import { VERSION } from '../../lib/vocabulary.ts'
import { auditor } from '../shared/audit.ts'
import { Config, type PolicyConfig } from './config.ts'
import type { Accounts } from './cost/accounts.ts'

interface SlashContext {
  ctx: Context
  accounts: Accounts
  config: PolicyConfig
  agent: Agent
}

const describeSpend = ({ usd, tokens }: Spend) => `${formatUsd(usd)}, ${formatCount(tokens)} tokens`

/** Each line is a sentence, because the web UI shows them joined until the row is opened. */
function spend({ accounts, config, agent }: SlashContext): string {
  const standing = accounts.standing(agent.session)
  const limits = limitsOf(standing, [config])
  return [
    `Today: ${describeSpend(standing.today)}.`,
    `This session, with its children: ${describeSpend(standing.session.spend())}.`,
    ...limits.map((limit) => limitText(limit)[languageOf(config.lang)]),
  ].join('\n')
}

function auditStatus(ctx: Context): string {
  const stats = ctx.bail('supreme/audit-stats')
  if (!stats) return 'Audit log: off.'
  const { written, lost, droppedSpans } = stats
  if (droppedSpans === 0) return `Audit log: ${written} records written, ${lost} lost.`
  return `Audit log: ${written} records written, ${lost} lost; ${droppedSpans} trace spans dropped.`
}

function status(context: SlashContext): string {
  const heading = `dsh-supreme ${VERSION}, execution class ${context.config.executionClass}.`
  return [heading, spend(context), auditStatus(context.ctx)].join('\n')
}

function grant(args: string[], { ctx, config, agent }: SlashContext): SlashResult {
  const amount = { type: 'string' } as const
  const options = {
    'daily-usd': amount,
    'daily-tokens': amount,
    usd: amount,
    tokens: amount,
    free: { type: 'boolean' },
  } as const
  const { positionals: words, values: flags } = parseArgs({ args, options, allowPositionals: true })
  const served = { providers: runningProviders(ctx), routesInUse: ctx.llm.listProviders().map(({ id }) => `${id}/*`) }
  const result = allow({ words, flags, stateDir: stateDir(), configs: [config], ...served, command: slashCommand })
  if ('problem' in result) return { kind: 'error', text: `${result.problem} ${result.fix}` }
  const audit = auditor(ctx, Config.row)
  if (words[0] !== 'list') audit({ event: 'operator_action', sessionId: agent.session.id, detail: `allow ${words[0]}` })
  return { kind: 'success', text: result.text }
}

/** `/supreme`, typed by a person in a dsh chat. No model is called. */
export function answer(input: string, context: SlashContext): SlashResult {
  const [verb = 'status', ...args] = input.split(/\s+/).filter(Boolean)
  try {
    if (verb === 'status') return { kind: 'success', text: status(context) }
    if (verb === 'spend') return { kind: 'success', text: spend(context) }
    if (verb === 'allow') return grant(args, context)
    return { kind: 'error', text: `Unknown action "${verb}". ${suggest(verb, ['status', 'spend', 'allow'])}` }
  } catch (error) {
    const isUnknownFlag = codeOf(error) === 'ERR_PARSE_ARGS_UNKNOWN_OPTION'
    return {
      kind: 'error',
      text: isUnknownFlag ? 'Unknown flag. Use --daily-usd or --daily-tokens.' : messageOf(error),
    }
  }
}
