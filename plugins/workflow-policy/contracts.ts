import type { Context } from '@deepseek-ai/cordis'
import { type FinishedCall, wasStopped } from '../../lib/dsh/logged-calls.ts'
import { isFromPlugin, type Message, pluginMessage } from '../../lib/dsh/model.ts'
import type { SessionEvent } from '../../lib/dsh/session.ts'
import { type ToolKind, toolKind, waits } from '../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../lib/dsh/tool-pipeline.ts'
import { isNewTask } from '../../lib/dsh/transcript.ts'
import { matchesCall } from '../../lib/match/calls.ts'
import { CallLog } from '../../lib/runaways/call-log.ts'
import { type Audit, type Refusal, refuse } from '../shared/audit.ts'
import { followCalls } from '../shared/call-logs.ts'
import { Config, type ProgressConfig } from './config.ts'

const SHOW_NO_STATE: (ToolKind | undefined)[] = ['write', 'session', 'code']

/** The calls of a session that still need a check, by the `reconcile` and `investigate` rules. */
export class Contracts extends CallLog {
  /** By reconcile rule: its last call, which nothing has checked since. */
  readonly unreconciled = new Map<string, { signature: string; failed: boolean }>()
  /** By investigate rule: whether the model has been asked, in this turn, to check its success. */
  readonly unproven = new Map<string, { asked: boolean }>()
  readonly #config: ProgressConfig

  constructor(config: ProgressConfig) {
    super()
    this.#config = config
  }

  retryStop(call: ToolCall): Refusal | undefined {
    for (const { id, match, check, advice } of this.#config.reconcile) {
      const last = this.unreconciled.get(id)
      if (!last || !matchesCall(match, call)) continue
      // After a success, only an exact repeat is a retry.
      if (!last.failed && last.signature !== this.signatureOf(call)) continue
      const cause = last.failed
        ? 'this call is not atomic, and its last try may have taken effect in part. Check the present state before you try again.'
        : 'this call is not atomic, and its last try succeeded. Check the present state before you try again.'
      const how = advice ?? (check && `Use a call that matches ${JSON.stringify(check)}.`)
      return { rule: `reconcile:${id}`, reason: how ? `${cause} ${how}` : cause }
    }
    return undefined
  }

  protected onCall(done: FinishedCall): void {
    if (wasStopped(done)) return
    const { call, output, failed, isError } = done
    const couldShowState = !failed && !waits(call) && !SHOW_NO_STATE.includes(toolKind(call))
    for (const { id, match, check } of this.#config.reconcile) {
      if (matchesCall(match, call)) this.unreconciled.set(id, { signature: this.signatureOf(call), failed })
      // A declared check counts even if it exits badly: that is how `test` and `grep` say no.
      else if (check ? !isError && matchesCall(check, call) : couldShowState) this.unreconciled.delete(id)
    }
    for (const { id, match, proof } of this.#config.investigate) {
      if (failed || !matchesCall(match, call) || (proof && new RegExp(proof).test(output))) continue
      if (!this.unproven.has(id)) this.unproven.set(id, { asked: false })
    }
  }

  protected onEvent({ type, data }: SessionEvent): void {
    if (type === 'turn/start') this.unproven.clear()
    if (type !== 'user/message') return
    // A new prompt may well ask for the same thing again. What a failed call left behind is still unknown.
    if (isNewTask(data)) for (const [id, { failed }] of this.unreconciled) if (!failed) this.unreconciled.delete(id)
    // All the checks that are due enter a step together, so any message of this plugin's comes with them.
    if (isFromPlugin(data, Config.row)) for (const check of this.unproven.values()) check.asked = true
  }
}

function checkRequest({ id, verify, repair }: ProgressConfig['investigate'][number]): Message {
  const request = `Unproven success (rule investigate:${id}). Check the effect before you rely on it: ${verify}`
  return pluginMessage(Config.row, repair ? `${request}\nIf it is missing: ${repair}` : request)
}

export function enforceContracts(ctx: Context, config: ProgressConfig, audit: Audit): void {
  const contractsOf = followCalls(ctx, () => new Contracts(config))

  ctx.tools.guard((call) => {
    const refused = call.agent && contractsOf(call.agent.session).retryStop(call)
    return refused && refuse(audit, refused, { call })
  })

  ctx.on('agent/pre-step', async ({ agent, turn, step }, next) => {
    const decision = await next()
    const { unproven } = contractsOf(agent.session)
    const due = config.investigate.filter(({ id }) => unproven.get(id)?.asked === false)
    if (decision.kind === 'reject' || due.length === 0) return decision
    for (const { id } of due) {
      audit({ event: 'check_requested', rule: `investigate:${id}`, sessionId: agent.id, turn, step })
    }
    return { ...decision, messages: [...decision.messages, ...due.map(checkRequest)] }
  })
}
