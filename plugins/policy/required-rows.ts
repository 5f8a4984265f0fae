import type { Context } from '@deepseek-ai/cordis'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { stopMessage } from '../../lib/stop-message.ts'
import { dshHome } from '../../lib/store/locations.ts'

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
export function requireRows(ctx: Context): void {
  ctx.on('agent/pre-step', async (_step, next) => {
    // It may only be reloading.
    if (rowThatIsDown(ctx)) await ctx.get('loader')?.await()
    const row = rowThatIsDown(ctx)
    if (!row) return next()
    const reason = `${row} is turned on but did not load, so no agent runs. To see why, run: ${supremeCommand(dshHome(), 'doctor')}`
    throw new Error(stopMessage('fail-closed', reason))
  })
}
