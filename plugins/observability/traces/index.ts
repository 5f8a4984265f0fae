import type { Context } from '@deepseek-ai/cordis'
import { credentialOf } from '../../../lib/dsh/home.ts'
import { onTurnInput } from '../../../lib/dsh/transcript.ts'
import { notify } from '../../../lib/text.ts'
import { type Audit, onModelCall } from '../../shared/audit.ts'
import type { ObservabilityConfig } from '../config.ts'
import { backendsOf } from './backends.ts'
import { createExporter } from './exporter.ts'
import { spanBuilder } from './spans.ts'

export function exportTraces(ctx: Context, config: ObservabilityConfig, audit: Audit) {
  let dropped = 0
  // Looked up ahead, because dsh's credentials are already gone when the last batch leaves.
  let storedKey: Promise<string | undefined> = Promise.resolve(undefined)

  const exporters = backendsOf(config, () => storedKey).map((backend) =>
    createExporter(backend, config, (count, cause) => {
      if (dropped === 0) notify(`Trace spans are being dropped: ${backend.name}, ${cause}.`)
      dropped += count
      audit({ event: 'spans_dropped', count, detail: backend.name, errorClass: cause })
    }),
  )
  const spans = spanBuilder(ctx, config.captureContent, (span) => {
    for (const exporter of exporters) exporter.add(span)
  })

  ctx.on('session/created', (session) => {
    if (config.langfuse.publicKey) storedKey = credentialOf(ctx, 'LANGFUSE_SECRET_KEY')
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
