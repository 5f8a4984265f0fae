import { spawn } from 'node:child_process'
import { hostname, tmpdir } from 'node:os'
import { trustedEnvironment } from '../dsh/home.ts'
import { nodeProgram } from '../dsh/line.ts'
import { codeOf } from '../values.ts'
import { LimitLog } from './limit-log.ts'
import { isReached, type Limit, leftOf, resetOf } from './limits.ts'

const TIMEOUT_MS = 10_000

/** Holds the alert for the process that sends it. Its arguments would show the URL to every user of the machine. */
const ALERT_VARIABLE = 'DSH_SUPREME_ALERT'

/** This file is only ever imported on demand, so the build keeps it apart, with its exports. */
const SENDER = `import(${JSON.stringify(import.meta.url)}).then((it) => it.deliver(JSON.parse(process.env.${ALERT_VARIABLE})))`

interface Alert {
  url: string
  stateDir: string
  body: object
}

/** What the webhook is told: figures and names, and nothing that was said or done. */
export function alertBody(limit: Limit, warning: string, source: { route: string; profile: string | undefined }) {
  const { rule, unit, period, used, cap, isEnforced } = limit
  const reset = resetOf(limit, Date.now())
  return {
    text: `supreme on ${hostname()}: ${warning}`,
    event: isReached(limit) ? 'reached' : 'near',
    ...{ rule, unit, period, used, cap, left: leftOf(limit), enforced: isEnforced },
    resetsAt: reset ? new Date(reset).toISOString() : null,
    host: hostname(),
    ...source,
  }
}

/** The status or the code of what went wrong. An error's own message may quote the URL. */
async function post({ url, body }: Alert): Promise<string | undefined> {
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
    await response.body?.cancel()
    return response.ok ? undefined : `HTTP ${response.status}`
  } catch (error) {
    const { cause, name } = error as Error
    return String(codeOf(cause) ?? name)
  }
}

/** One attempt. A failure is noted for the report. */
export async function deliver(alert: Alert): Promise<void> {
  const error = await post(alert)
  if (error) new LimitLog(alert.stateDir).noteAlertFailure(error, Date.now())
}

/** From a process of its own: a headless dsh exits the moment that it is stopped, and must not wait for a webhook. */
export function sendAlert(alert: Alert): void {
  const sendFromHere = () => void deliver(alert).catch(() => {})
  try {
    const sender = spawn(nodeProgram(), ['-e', SENDER], {
      cwd: tmpdir(),
      env: { ...trustedEnvironment(), [ALERT_VARIABLE]: JSON.stringify(alert) },
      stdio: 'ignore',
      detached: true,
      windowsHide: true,
    })
    sender.on('error', sendFromHere).unref()
  } catch {
    sendFromHere()
  }
}
