import type { Context } from '@deepseek-ai/cordis'
import { sessionById } from '../../lib/dsh/session.ts'
import { extendWebPage } from '../../lib/dsh/web-page.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { PANEL_PATH } from '../../lib/operator/panel-view.ts'
import { stopMessage } from '../../lib/stop-message.ts'
import { dshHome, panelFolder } from '../../lib/store/locations.ts'
import { auditor } from '../shared/audit.ts'
import { Config, type PolicyConfig } from './config.ts'
import { openAccounts } from './cost/accounts.ts'
import { gateModelRequests, gateToolSpend } from './cost/gates.ts'
import { languageIn } from './language.ts'
import { trackRepositories } from './repositories.ts'
import { stopRunaways } from './runaways/index.ts'
import { screenPrompt } from './secrets/prompt.ts'
import { screenResults } from './secrets/results.ts'
import { openSecrets } from './secrets/secrets.ts'
import type { Operations } from './slash-command.ts'
import { recordStops } from './stops.ts'
import { enforce } from './tools/enforce.ts'
import { riskClassifier } from './tools/facts.ts'
import { trackOwnWork } from './tools/look.ts'
import { trackSites } from './tools/sites.ts'
import { readCall } from './tools/steps.ts'

export const name = Config.row
export const inject = ['llm', 'tools']
export { Config }

/** The other plugins that can stop an agent: their services, by row. */
const REQUIRED = new Map([
  ['supreme-verifier', 'supremeVerifier'],
  ['supreme-workflow-policy', 'supremeWorkflowPolicy'],
])

function rowThatIsDown(ctx: Context): string | undefined {
  for (const entry of ctx.get('loader')?.entries() ?? []) {
    const service = REQUIRED.get(entry.options.id)
    if (service && !entry.disabled && !ctx.get(service)) return entry.options.id
  }
  return undefined
}

/**
 * dsh 0.2 runs on when a row fails to load. The agent loop cannot simply wait for these rows, since any layer may
 * switch them off, and an edit that reloads one would abort every turn.
 */
function requireRows(ctx: Context): void {
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    // It may only be reloading.
    if (rowThatIsDown(ctx)) await ctx.get('loader')?.await()
    const row = rowThatIsDown(ctx)
    if (!row) return next()
    const reason = `${row} is turned on but did not load, so no agent runs. To see why, run: ${supremeCommand(dshHome(), 'doctor')}`
    const rule = 'fail-closed'
    ctx.emit('supreme/stop', { rule, reason }, { event: 'decision', sessionId: agent.id })
    throw new Error(stopMessage(rule, reason))
  })
}

/** The code that answers `/supreme` is loaded when a person first types it. */
function offerSlashCommand(ctx: Context, operations: Operations): void {
  ctx.inject(['commands'], ({ commands }) => {
    commands.register({
      name: 'supreme',
      description: 'Show spend, limits and stops, grant a model, or allow a stopped call',
      input: { hint: 'status | spend | log | allow route|today|project|once|list|revoke' },
      async handler({ agent: { session }, rawInput }) {
        const { answer } = await import('./slash-command.ts')
        const language = languageIn(ctx, operations.config, session)
        const words = rawInput.split(/\s+/).filter(Boolean)
        return answer(words, { ...operations, ctx, language, session, sessionId: session.id })
      },
    })
  })
}

/** The code that answers the panel is loaded when a page first asks. */
function offerPanel(ctx: Context, operations: Operations): void {
  extendWebPage(ctx, {
    folder: panelFolder,
    path: PANEL_PATH,
    answer: async (request) => (await import('./panel.ts')).answerPanel(ctx, operations, request),
  })
}

export async function apply(ctx: Context, config: PolicyConfig): Promise<void> {
  const jev = config.secondOpinion.enabled ? await import('./second-opinion/index.ts') : undefined
  const alerts = config.alerts.webhook ? await import('../../lib/spend/alert.ts') : undefined
  const audit = auditor(ctx, Config.row)
  const siteOf = trackSites(ctx)
  const { repositoryOf, configOf } = trackRepositories(ctx, config, siteOf)
  const accounts = openAccounts(ctx, config, alerts, configOf)
  const secrets = openSecrets(ctx, config, siteOf, configOf)
  const judged = new WeakMap()
  recordStops(ctx, config, secrets)
  gateModelRequests(ctx, accounts)
  gateToolSpend(ctx, accounts, config)
  enforce(ctx, config, {
    audit,
    siteOf,
    configOf,
    judged,
    look: trackOwnWork(ctx, configOf),
    adviser: jev?.secondOpinion(ctx, config, secrets),
    knowledgeOf: secrets.of,
  })
  // After the meter, which then sees a response as it was cut, and charges for it.
  const setRunawayLimits = stopRunaways(ctx, config, audit)
  screenResults(ctx, config, { audit, secrets, siteOf, configOf, judged })
  screenPrompt(ctx, config, audit, secrets)
  const operations = { config, accounts, repositoryOf }
  offerSlashCommand(ctx, operations)
  offerPanel(ctx, operations)
  requireRows(ctx)
  // Last, because the agent loop starts as soon as this service exists.
  ctx.provide('supremePolicy', {
    config,
    evaluateRoute: (route, sessionId) => accounts.evaluate(route, { session: sessionById(ctx, sessionId) }),
    redact: secrets.redact,
    classifyToolRisk: riskClassifier(config.toolRisks),
    setRunawayLimits,
    repositoryOf,
    siteOf,
    pathsOf: (call, session) => readCall(call, siteOf(call, session), config).steps.flatMap(({ effects }) => effects),
  })
}
