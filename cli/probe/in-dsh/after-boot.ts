import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { launched } from '../../../lib/dsh/launch.ts'
import { appendRecord } from '../../../lib/store/jsonl.ts'
import { messageOf } from '../../../lib/values.ts'
import { type Assignment, type Message, SCRATCH } from '../evidence.ts'
import { ProbeHost } from './probe-host.ts'
import { rowStates } from './rows.ts'

const ROW_REPORT_MS = 500
/** dsh gives its plugins five seconds to dispose. */
const LINGER_MS = 6000

export type Send = (message: Message) => void

/** Waits for the boot, reporting each change in the rows, so that a hang can be pinned on one. */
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

function leave(exit: Context['appExit'], send: Send): void {
  send({ finished: true })
  // The CLI holds it open, so that an app which serves a client there does not end first.
  process.stdin.destroy()
  process.once('beforeExit', () => send({ drained: true }))
  setTimeout(() => {
    send({ lingering: [...new Set(process.getActiveResourcesInfo())] })
    process.exit(0)
  }, LINGER_MS).unref()
  exit(0)
}

/** Makes the `apply` of a plugin that works once dsh has booted, and then ends it. dsh explains a failed boot. */
export const afterBoot =
  (work: (host: ProbeHost, send: Send, assignment: Assignment) => Promise<void>) =>
  (ctx: Context, assignment: Assignment): void => {
    const send: Send = (message) => appendRecord(join(assignment.root, SCRATCH.messages), message)
    const exit = ctx.get('appExit') ?? process.exit
    const host = new ProbeHost(ctx, assignment.root)
    void booted(ctx, send).then(async (ready) => {
      if (!ready) return
      send({ bootMs: Math.round(performance.now()) })
      try {
        host.open()
        await work(host, send, assignment)
      } catch (error) {
        send({ error: messageOf(error) })
      }
      leave(exit, send)
    })
  }
