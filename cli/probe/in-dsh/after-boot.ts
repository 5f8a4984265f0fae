import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { launched } from '../../../lib/dsh/launch.ts'
import { appendRecord } from '../../../lib/store/jsonl.ts'
import { messageOf } from '../../../lib/values.ts'
import { type ProbeConfig, type ProbeMessage, SCRATCH } from '../evidence.ts'
import { askAboutHome } from './home.ts'
import { ProbeHost } from './probe-host.ts'
import { rowStates } from './rows.ts'

const ROW_REPORT_MS = 500
/** dsh gives its plugins five seconds to dispose. */
const LINGER_MS = 6000

export type Send = (message: ProbeMessage) => void

/** Waits for the boot, reporting each change in the rows, so that the CLI can tell which one hangs. */
async function booted(ctx: Context, send: Send): Promise<boolean> {
  let last = ''
  const report = () => {
    const rows = rowStates(ctx)
    if (last !== JSON.stringify(rows)) send({ rows })
    last = JSON.stringify(rows)
  }
  const timer = setInterval(report, ROW_REPORT_MS).unref()
  const settled = () => ctx.get('loader')?.await()
  try {
    await settled()
    report()
    await launched(ctx)
    await settled()
    return ctx.get('loader') !== undefined
  } catch {
    return false
  } finally {
    clearInterval(timer)
  }
}

function finish(exit: Context['appExit'], send: Send): void {
  send({ finished: true })
  // The CLI has held stdin open, so that an app which serves a client on it did not exit early.
  process.stdin.destroy()
  process.once('beforeExit', () => send({ drained: true }))
  setTimeout(() => {
    send({ lingering: [...new Set(process.getActiveResourcesInfo())] })
    process.exit(0)
  }, LINGER_MS).unref()
  exit(0)
}

/** Makes a plugin's `apply`: once dsh has booted, it does `work` and ends dsh. After a failed boot it does nothing. */
export const afterBoot =
  (work: (host: ProbeHost, send: Send, config: ProbeConfig) => Promise<void>) =>
  (ctx: Context, config: ProbeConfig): void => {
    const send: Send = (message) => appendRecord(join(config.root, SCRATCH.messages), message)
    const exit = ctx.get('appExit') ?? process.exit
    const host = new ProbeHost(ctx, config.root)
    void booted(ctx, send).then(async (ready) => {
      if (!ready) return
      // Cordis takes a stack trace at each use of a service, and from here on only an error's message is shown.
      Error.stackTraceLimit = 0
      send({ bootMs: Math.round(performance.now()) })
      try {
        send({ home: await askAboutHome(ctx, config) })
        host.open()
        await work(host, send, config)
      } catch (error) {
        send({ error: messageOf(error) })
      }
      finish(exit, send)
    })
  }
