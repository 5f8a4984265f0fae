import type { Context } from '@deepseek-ai/cordis'
import type { Agent, SlashResult } from '../../lib/dsh/agent.ts'
import { runningProviders } from '../../lib/dsh/model-choice.ts'
import { workspaceOf } from '../../lib/dsh/session.ts'
import { allow } from '../../lib/operator/allow.ts'
import type { Problem } from '../../lib/operator/allow-request.ts'
import { openApprovals } from '../../lib/operator/approvals.ts'
import { slashCommand, supremeCommand } from '../../lib/operator/command-line.ts'
import { limitText } from '../../lib/operator/limits.ts'
import { ALLOW_FLAGS, readFlags } from '../../lib/operator/slash-flags.ts'
import { stopLines } from '../../lib/operator/stops.ts'
import { policyIn } from '../../lib/repository/effective.ts'
import type { Repository } from '../../lib/repository/repository.ts'
import type { Spend } from '../../lib/spend/record.ts'
import { limitsOf } from '../../lib/spend/standing.ts'
import { languageOf } from '../../lib/stop-message.ts'
import { dshHome, stateDir } from '../../lib/store/locations.ts'
import { periodOf } from '../../lib/store/period.ts'
import { readStops } from '../../lib/store/stops.ts'
import { formatCount, formatUsd, printable, suggest } from '../../lib/text.ts'
import { messageOf } from '../../lib/values.ts'
import { VERSION } from '../../lib/vocabulary.ts'
import { auditor } from '../shared/audit.ts'
import { Config, type PolicyConfig } from './config.ts'
import type { Accounts } from './cost/accounts.ts'
import { profileSettings, remarksFor } from './repositories.ts'

interface SlashContext {
  ctx: Context
  accounts: Accounts
  config: PolicyConfig
  repository: Repository | undefined
  agent: Agent
}

const describeSpend = ({ usd, tokens }: Spend) => `${formatUsd(usd)}, ${formatCount(tokens)} tokens`

/** Each line is a sentence, because the web UI shows them joined until the row is opened. */
function spend({ accounts, config, repository, agent }: SlashContext): string {
  const standing = accounts.standing(agent.session)
  const limits = limitsOf(standing, [policyIn(config, repository)])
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

const STOPS_IN_STATUS = 3
const STOPS_IN_LOG = 20

function status(context: SlashContext): string {
  const { ctx, config, repository } = context
  const language = languageOf(config.lang)
  const { stops } = readStops(stateDir(), { latest: STOPS_IN_STATUS })
  return [
    `dsh-supreme ${VERSION}, execution class ${config.executionClass}.`,
    spend(context),
    ...remarksFor(ctx, config, repository, language).map(({ line }) => line),
    auditStatus(ctx),
    ...stopLines(stops, language),
    ...openApprovals(stateDir(), language).lines,
  ].join('\n')
}

const LOG_FLAGS = {
  since: 'log --since 12h',
  until: 'log --until 2027-01-02',
  rule: 'log --rule git-discard',
  session: 'log --session ID',
}

function log({ config }: SlashContext, args: string[]): string | Problem {
  const given = readFlags(args, LOG_FLAGS)
  if ('problem' in given) return given
  const { words, flags } = given
  if (words.length > 0)
    return { problem: '"log" takes only flags.', fix: `For example: ${slashCommand(LOG_FLAGS.since)}` }
  const period = periodOf(flags)
  if ('problem' in period) return period
  const { stops } = readStops(stateDir(), { ...flags, ...period, latest: STOPS_IN_LOG })
  return stopLines(stops, languageOf(config.lang), { withReasons: true }).join('\n')
}

function grant({ ctx, config, repository, agent }: SlashContext, args: string[]): string | Problem {
  const given = readFlags(args, ALLOW_FLAGS)
  if ('problem' in given) return given
  const served = { providers: runningProviders(ctx), routesInUse: ctx.llm.listProviders().map(({ id }) => `${id}/*`) }
  const configs = [policyIn(config, repository)]
  const here = { workspace: workspaceOf(agent.session), profiles: [profileSettings(ctx, config)] }
  const result = allow({ ...given, stateDir: stateDir(), configs, ...here, ...served, command: slashCommand })
  if ('problem' in result) return result
  const [action] = given.words
  const audit = auditor(ctx, Config.row)
  if (action !== 'list') audit({ event: 'operator_action', sessionId: agent.session.id, detail: `allow ${action}` })
  return result.text
}

const ACTIONS = new Map(Object.entries({ status, spend, log, allow: grant }))

function run(input: string, context: SlashContext): string | Problem {
  const [verb = 'status', ...args] = input.split(/\s+/).filter(Boolean)
  const action = ACTIONS.get(verb)
  try {
    return action?.(context, args) ?? { problem: `Unknown action "${verb}".`, fix: suggest(verb, [...ACTIONS.keys()]) }
  } catch (error) {
    return {
      problem: messageOf(error),
      fix: `To see why, run this in a terminal: ${supremeCommand(dshHome(), 'doctor')}`,
    }
  }
}

/** The chat cuts an answer to the width of its row, and lets a person open only one that has a line break. */
const openable = (text: string) => (text.includes('\n') ? text : text.replace(/(?<=\.) (?=[A-Z])|$/, '\n'))

/** `/supreme`, typed by a person in a dsh chat. No model is called. */
export function answer(input: string, context: SlashContext): SlashResult {
  const result = run(input, context)
  if (typeof result === 'string') return { kind: 'success', text: openable(printable(result)) }
  return { kind: 'error', text: printable(`${result.problem}\n${result.fix}`) }
}
