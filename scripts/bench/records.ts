import { join } from 'node:path'
import { spendFolder } from '../../lib/spend/record.ts'
import { auditFolder } from '../../lib/store/audit.ts'
import { appendLines } from '../../lib/store/jsonl.ts'
import { runsFolder } from '../../lib/store/runs.ts'
import { KEPT_DAYS, type StopRecord, stopsFolder } from '../../lib/store/stops.ts'
import { DAY_MS, utcDay } from '../../lib/values.ts'

const TOOLS = ['bash', 'read', 'edit', 'grep', 'web_search']
const RULES = ['git-discard', 'delete-outside', 'read-credentials', 'git-force-push']
const PROJECTS = ['/home/dev/shop', '/home/dev/billing-api', '/home/dev/docs-site']
const STEPS_PER_SESSION = 20

/** Made-up but well-formed history, ending today: three records a step, in the audit log and the ledger. */
export function writeHistory(stateDir: string, days: number, stepsPerDay: number): void {
  let state = 1
  const random = () => {
    state = (state * 48271) % 2147483647
    return state / 2147483647
  }
  const pick = (choices: string[]) => choices[Math.floor(random() ** 2 * choices.length)]

  for (let age = days - 1; age >= 0; age--) {
    const day = utcDay(Date.now() - age * DAY_MS)
    const [audit, spend, runs]: [object[], object[], object[]] = [[], [], []]
    const [size, hitRate] = [0.3 + random(), 0.8 + random() / 6]
    let sessionId = ''
    let origin = {}
    for (let seq = 0; seq < stepsPerDay; seq++) {
      const step = seq % STEPS_PER_SESSION
      if (step === 0) sessionId = `session-${crypto.randomUUID()}`
      if (step === 0) origin = { project: pick(PROJECTS), profile: pick(['web', 'headless']) }
      const ts = Date.parse(day) + Math.floor((seq / stepsPerDay) * (age > 0 ? DAY_MS : Date.now() % DAY_MS))
      const base = { v: 1, ts, pid: 1, seq, sessionId }
      const route = { provider: 'deepseek-official', model: pick(['deepseek-v4-flash', 'deepseek-v4-pro']) }
      const usageIn = Math.round(40_000 * size * random())
      const usage = {
        usageIn,
        usageCached: Math.round(usageIn * hitRate),
        usageOut: 400,
        costUsd: usageIn / (route.model?.endsWith('pro') ? 4e6 : 2e7),
      }
      const latencyMs = Math.round(300 / (random() + 0.03))
      spend.push({
        v: 1,
        ts,
        route: `${route.provider}/${route.model}`,
        sessionId,
        rootSessionId: sessionId,
        ...origin,
        ...usage,
      })
      audit.push({ ...base, event: 'llm_request', ...route, ...usage, latencyMs })
      if (random() < 0.005)
        audit.push({ ...base, event: 'decision', decision: pick(['ask', 'deny']), rule: pick(RULES), tool: 'bash' })
      audit.push({
        ...base,
        event: 'tool_call',
        tool: pick(TOOLS),
        latencyMs: latencyMs >> 3,
        errorClass: random() < 0.03 ? 'TOOL_ERROR' : undefined,
      })
      if (step < STEPS_PER_SESSION - 1) continue
      audit.push({ ...base, event: 'turn_end', outcome: 'completed' })
      const counts = { toolCount: STEPS_PER_SESSION, subagentCount: 0, workflowCount: 0 }
      const result = { outcome: 'completed', success: true, evidenceBacked: false, qualityScore: 1 }
      runs.push({
        v: 1,
        runId: sessionId,
        sessionId,
        taskCategory: 'general',
        supremeVersion: '0',
        startedAt: ts,
        latencyMs,
        ...route,
        ...usage,
        ...counts,
        ...result,
      })
    }
    const write = (file: string, records: object[]) =>
      appendLines(
        file,
        records.map((record) => JSON.stringify(record)),
      )
    write(join(auditFolder(stateDir), `${day}.0000.jsonl`), audit)
    write(join(spendFolder(stateDir), `${day}.jsonl`), spend)
    write(join(runsFolder(stateDir), `${day}.jsonl`), runs)
  }
}

const stopAt = (ts: number, index: number): StopRecord => ({
  v: 1,
  ts,
  project: `/home/kim/project-${index % 7}`,
  sessionId: `session-${crypto.randomUUID()}`,
  tool: 'bash',
  call: `cd services/api-${index} && npm test -- --reporter dot &&\n  git push origin release/${index}`,
  rule: `rule-${index % 12}`,
  reason: `Pushes are reviewed. The rule matches "git push origin release/${index}".`,
  outcome: 'unattended',
  token: 'ALLOW-3f9c2a71b0de',
})

/** A record of stops that is full: every day that it is kept for has this many. */
export function writeStops(stateDir: string, perDay: number): void {
  for (let age = 0; age < KEPT_DAYS; age++) {
    const day = utcDay(Date.now() - age * DAY_MS)
    const stops = Array.from({ length: perDay }, (_, index) => JSON.stringify(stopAt(Date.parse(day) + index, index)))
    appendLines(join(stopsFolder(stateDir), `${day}.jsonl`), stops)
  }
}
