import type { Context } from '@deepseek-ai/cordis'
import { operatorCredential } from '../../../lib/dsh/home.ts'
import { onTurnInput } from '../../../lib/dsh/transcript.ts'
import { notify } from '../../../lib/text.ts'
import { messageOf } from '../../../lib/values.ts'
import { type Audit, onModelCall } from '../../shared/audit.ts'
import type { ObservabilityConfig, Variables } from '../config.ts'
import { type Backend, langfuseBackend, otlpBackend } from './backends.ts'
import { createExporter } from './exporter.ts'
import { otlpTargetOf, resourceOf } from './otlp-settings.ts'
import { spanBuilder } from './spans.ts'

export function backendsOf(
  { otlp, langfuse }: ObservabilityConfig,
  env: Variables,
  storedKey: () => Promise<string | undefined>,
): Backend[] {
  const resource = resourceOf(otlp, env)
  const backends = langfuse.publicKey ? [langfuseBackend(langfuse, resource, storedKey)] : []
  try {
    const target = otlpTargetOf(otlp, env)
    if (target) backends.push(otlpBackend(target, resource))
  } catch (error) {
    notify(`No traces go to OTLP: ${messageOf(error)}`)
  }
  return backends
}

export function exportTraces(ctx: Context, config: ObservabilityConfig, env: Variables, audit: Audit) {
  let dropped = 0
  const announced = new Set<string>()
  // Looked up ahead, because dsh's credentials are already gone when the last batch leaves.
  let storedKey: Promise<string | undefined> = Promise.resolve(undefined)

  const exporters = backendsOf(config, env, () => storedKey).map((backend) =>
    createExporter(backend, config, ({ count, cause, message }) => {
      const notice = `Trace spans are being dropped: ${backend.name}, ${cause}.`
      // The server's words could quote a span's content, so they stay out of the audit log.
      if (!announced.has(notice)) notify(message ? `${notice} The server says: ${message}` : notice)
      announced.add(notice)
      dropped += count
      audit({ event: 'spans_dropped', count, detail: backend.name, errorClass: cause })
    }),
  )
  const spans = spanBuilder(ctx, config.captureContent, (span) => {
    for (const exporter of exporters) exporter.add(span)
  })

  ctx.on('session/created', (session) => {
    if (config.langfuse.publicKey) storedKey = operatorCredential(ctx, 'LANGFUSE_SECRET_KEY')
    spans.addSession(session)
  })
  ctx.on('session/event', spans.addEvent)
  onTurnInput(ctx, (session, { isContinuation }) => isContinuation && spans.continueTrace(session))
  onModelCall(ctx, spans.addModelCall)

  return {
    addToolRun: spans.addToolRun,
    dropped: () => dropped,
    close: () => Promise.all(exporters.map((exporter) => exporter.close())),
  }
}
