import type { Context } from '@deepseek-ai/cordis'
import { textOfCall } from '../../lib/dsh/call-text.ts'
import { profileNameOf } from '../../lib/dsh/line.ts'
import { delegatorOf, type Session, sessionById, workspaceOf } from '../../lib/dsh/session.ts'
import { webAppPort } from '../../lib/dsh/web-app.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { oneLine, stopSummary } from '../../lib/operator/stops.ts'
import { projectOf } from '../../lib/project.ts'
import { storable } from '../../lib/secrets/excerpt.ts'
import { type Language, languageOf } from '../../lib/stop-message.ts'
import type { AuditEvent } from '../../lib/store/audit.ts'
import { dshHome, isProbe, stateDir } from '../../lib/store/locations.ts'
import { appendStop, OUTCOMES, removeOldStops, type StopRecord } from '../../lib/store/stops.ts'
import { notify, notifyUnlessRepeated } from '../../lib/text.ts'
import { messageOf } from '../../lib/values.ts'
import type { StopReport } from '../shared/audit.ts'
import type { PolicyConfig } from './config.ts'
import type { Secrets } from './secrets/secrets.ts'

const WORDING = {
  en: {
    stopped: 'Stopped ',
    token: 'To let it through once: ',
    unwritable: 'The record of stops cannot be written: ',
  },
  'zh-CN': { stopped: '已拦截 ', token: '如需放行一次：', unwritable: '无法写入拦截记录：' },
}

function parentIdsOf(ctx: Context, session: Session | undefined): string[] {
  const parentId = session && delegatorOf(session)
  return parentId ? [parentId, ...parentIdsOf(ctx, sessionById(ctx, parentId))] : []
}

function subjectOf({ call }: StopReport, { tool, provider, model }: AuditEvent): { tool: string; text: string } {
  if (call) return { tool: call.name, text: textOfCall(call) }
  if (tool) return { tool, text: '' }
  return model ? { tool: 'model', text: `${provider}/${model}` } : { tool: 'turn', text: '' }
}

/** Outside the web app nobody sees a tool's result. dsh itself prints why a model request failed. */
function printStop(stop: StopRecord, language: Language): void {
  const kind = OUTCOMES[stop.outcome]
  const isStopped = kind === 'denied' || kind === 'asked'
  if (stop.tool === 'model' || !(isStopped || stop.outcome === 'auto-approved')) return
  const { stopped, token } = WORDING[language]
  const how = stop.token ? [token + supremeCommand(dshHome(), 'allow', 'once', stop.token)] : []
  notify([(isStopped ? stopped : '') + stopSummary(stop, language), oneLine(stop.reason), ...how].join('\n  '))
}

/** Keeps the record of stops for every plugin. A failure to write it never stops the agent. */
export function recordStops(ctx: Context, config: PolicyConfig, secrets: Secrets): void {
  const language = languageOf(config.lang)
  const warn = notifyUnlessRepeated()

  function attempt(write: () => void): void {
    try {
      write()
    } catch (error) {
      warn(WORDING[language].unwritable + messageOf(error))
    }
  }

  function record(report: StopReport, event: AuditEvent): void {
    const { rule, outcome = 'denied', token } = report
    const session = sessionById(ctx, event.sessionId)
    const parentIds = parentIdsOf(ctx, session)
    const { tool, text } = subjectOf(report, event)
    const stop: StopRecord = {
      v: 1,
      ts: Date.now(),
      project: projectOf(workspaceOf(session)),
      profile: profileNameOf(ctx),
      sessionId: event.sessionId,
      parentIds: parentIds.length > 0 ? parentIds : undefined,
      tool,
      ...storable(text, report.reason, (each) => secrets.find(each, { session, personal: true }), secrets.key),
      rule,
      outcome,
      token,
    }
    if (!isProbe() && webAppPort(ctx) === undefined) printStop(stop, language)
    appendStop(stateDir(), stop)
  }

  ctx.on('supreme/stop', (report, event) => {
    // A title is asked for along with a session's first message, and is refused for the same cause.
    if (event.purpose !== 'session-title') attempt(() => record(report, event))
  })
  ctx.on('session/created', () => attempt(() => removeOldStops(stateDir())))
}
