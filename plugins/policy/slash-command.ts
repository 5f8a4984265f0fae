import type { Context } from '@deepseek-ai/cordis'
import { runningProviders } from '../../lib/dsh/model-choice.ts'
import { type Session, workspaceOf } from '../../lib/dsh/session.ts'
import { allow } from '../../lib/operator/allow.ts'
import { forExample, type Problem } from '../../lib/operator/allow-request.ts'
import { openApprovals } from '../../lib/operator/approvals.ts'
import { slashCommand, supremeCommand } from '../../lib/operator/command-line.ts'
import { limitText } from '../../lib/operator/limits.ts'
import type { Answer } from '../../lib/operator/panel-view.ts'
import { ALLOW_FLAGS, readFlags } from '../../lib/operator/slash-flags.ts'
import { stopLines } from '../../lib/operator/stops.ts'
import { policyIn } from '../../lib/repository/effective.ts'
import { NO_SPEND, type Spend } from '../../lib/spend/record.ts'
import { limitsOf } from '../../lib/spend/standing.ts'
import { type Language, type Localized, say } from '../../lib/stop-message.ts'
import { dshHome, stateDir } from '../../lib/store/locations.ts'
import { periodOf } from '../../lib/store/period.ts'
import { readStops } from '../../lib/store/stops.ts'
import { formatCount, formatUsd, printable, suggest } from '../../lib/text.ts'
import { messageOf } from '../../lib/values.ts'
import { VERSION } from '../../lib/vocabulary.ts'
import { auditor } from '../shared/audit.ts'
import { Config, type PolicyConfig } from './config.ts'
import type { Accounts } from './cost/accounts.ts'
import { profileSettings, type RepositoryOf, remarksFor } from './repositories.ts'

export interface Operations {
  accounts: Accounts
  config: PolicyConfig
  repositoryOf: RepositoryOf
}

/** Where a person asks. The panel may show no chat, or one that dsh has not loaded. */
export interface Chat extends Operations {
  ctx: Context
  language: Language
  session: Session | undefined
  sessionId: string | undefined
}

const repositoryIn = ({ session, repositoryOf }: Chat) => session && repositoryOf(session)

export const policyOf = (chat: Chat): PolicyConfig => policyIn(chat.config, repositoryIn(chat))

const describeSpend = ({ usd, tokens }: Spend) => `${formatUsd(usd)}, ${formatCount(tokens)} tokens`

/** Each line is a sentence, because the web UI shows them joined until the row is opened. */
function spend(chat: Chat): string {
  const standing = chat.accounts.standing(chat.session)
  const [today, session] = [standing.today, standing.session?.spend() ?? NO_SPEND].map(describeSpend)
  const lines = [
    { en: `Today: ${today}.`, 'zh-CN': `今日：${today}。` },
    { en: `This session, with its children: ${session}.`, 'zh-CN': `本会话（含子会话）：${session}。` },
    ...limitsOf(standing, [policyOf(chat)]).map(limitText),
  ]
  return lines.map((line) => say(chat, line)).join('\n')
}

function auditStatus(ctx: Context): Localized {
  const stats = ctx.bail('supreme/audit-stats')
  if (!stats) return { en: 'Audit log: off.', 'zh-CN': '审计日志：已关闭。' }
  const { written, lost, droppedSpans } = stats
  const records = {
    en: `Audit log: ${written} records written, ${lost} lost`,
    'zh-CN': `审计日志：已写入 ${written} 条，丢失 ${lost} 条`,
  }
  if (droppedSpans === 0) return { en: `${records.en}.`, 'zh-CN': `${records['zh-CN']}。` }
  return {
    en: `${records.en}; ${droppedSpans} trace spans dropped.`,
    'zh-CN': `${records['zh-CN']}；丢弃了 ${droppedSpans} 个追踪 span。`,
  }
}

const STOPS_IN_STATUS = 3
const STOPS_IN_LOG = 20

function status(chat: Chat): string {
  const { ctx, config, language } = chat
  const { stops } = readStops(stateDir(), { latest: STOPS_IN_STATUS })
  return [
    say(chat, {
      en: `dsh-supreme ${VERSION}, execution class ${config.executionClass}.`,
      'zh-CN': `dsh-supreme ${VERSION}，执行类别 ${config.executionClass}。`,
    }),
    spend(chat),
    ...remarksFor(ctx, config, repositoryIn(chat), language).map(({ line }) => line),
    say(chat, auditStatus(ctx)),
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

function log({ language }: Chat, args: string[]): string | Problem {
  const given = readFlags(args, LOG_FLAGS, language)
  if ('problem' in given) return given
  const { words, flags } = given
  if (words.length > 0) {
    const problem = say({ language }, { en: '"log" takes only flags.', 'zh-CN': '“log”只接受选项。' })
    return { problem, fix: forExample({ language, command: slashCommand }, LOG_FLAGS.since) }
  }
  const period = periodOf(flags)
  if ('problem' in period) return period
  const { stops } = readStops(stateDir(), { ...flags, ...period, latest: STOPS_IN_LOG })
  return stopLines(stops, language, { withReasons: true }).join('\n')
}

function grant(chat: Chat, args: string[]): string | Problem {
  const { ctx, accounts, config, session, sessionId, language } = chat
  const given = readFlags(args, ALLOW_FLAGS, language)
  if ('problem' in given) return given
  const result = allow({
    ...given,
    stateDir: stateDir(),
    configs: [policyOf(chat)],
    workspace: workspaceOf(session),
    profiles: [profileSettings(ctx, config)],
    providers: runningProviders(ctx),
    routesInUse: ctx.llm.listProviders().map(({ id }) => `${id}/*`),
    session: accounts.usageOf(session ?? sessionId),
    language,
    command: slashCommand,
  })
  if ('problem' in result) return result
  const [action] = given.words
  const audit = auditor(ctx, Config.row)
  if (action !== 'list') audit({ event: 'operator_action', sessionId, detail: `allow ${action}` })
  return result.text
}

const ACTIONS = new Map(Object.entries({ status, spend, log, allow: grant }))

function run([verb = 'status', ...args]: string[], chat: Chat): string | Problem {
  const action = ACTIONS.get(verb)
  if (!action) {
    const problem = say(chat, { en: `Unknown action "${verb}".`, 'zh-CN': `未知操作“${verb}”。` })
    return { problem, fix: suggest(verb, [...ACTIONS.keys()], chat.language) }
  }
  try {
    return action(chat, args)
  } catch (error) {
    const doctor = supremeCommand(dshHome(), 'doctor')
    const fix = {
      en: `To see why, run this in a terminal: ${doctor}`,
      'zh-CN': `如需查看原因，请在终端运行：${doctor}`,
    }
    return { problem: messageOf(error), fix: say(chat, fix) }
  }
}

/** The chat cuts an answer to the width of its row, and lets a person open only one that has a line break. */
const openable = (text: string) => (text.includes('\n') ? text : text.replace(/(?<=\.) (?=[A-Z])|$/, '\n'))

/** `/supreme`, typed by a person in a dsh chat or sent by the panel. No model is called. */
export function answer(words: string[], chat: Chat): Answer {
  const result = run(words, chat)
  if (typeof result === 'string') return { kind: 'success', text: openable(printable(result)) }
  return { kind: 'error', text: printable(`${result.problem}\n${result.fix}`) }
}
