import { type FinishedCall, finishedCall } from '../../../lib/dsh/logged-calls.ts'
import { type Message, textOf } from '../../../lib/dsh/model.ts'
import type { SessionEvent } from '../../../lib/dsh/session.ts'
import { mayChangeFiles, operativeArguments, type ToolKind, toolKind, waits } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { folderEnteredBy, isFromPerson, isScheduled } from '../../../lib/dsh/transcript.ts'
import { isStopMessage, stopMessage } from '../../../lib/stop-message.ts'
import { BoundedMap, hashValue, sha256 } from '../../../lib/values.ts'
import type { ProgressConfig } from './config.ts'
import { matches } from './match.ts'

/** One call giving one result, again and again, with no progress in between. */
interface Streak {
  result: string
  failed: boolean
  isEdit: boolean
  count: number
  /** The count from which the circuit refuses the call. */
  limit: number
  rule: string
}

export interface Progress {
  /** The last event that is folded in. */
  seq: number
  execution: 'none' | 'success' | 'failed'
  effect: 'progressed' | 'stalled' | 'unknown'
  /** Where the session has gone, once it has left its workspace. The same call is another one there. */
  folder: string | undefined
  open: Map<string, ToolCall>
  /** Each call and result since the last prompt. Seeing a pair again is no news. */
  seen: BoundedMap<string, true>
  /** By call signature. */
  streaks: BoundedMap<string, Streak>
  /** By reconcile rule: its last call, which nothing has checked since. */
  unreconciled: Map<string, { signature: string; failed: boolean }>
  /** By investigate rule: whether the model has been asked, in this turn, to check its success. */
  unproven: Map<string, { asked: boolean }>
}

const REMEMBERED_CALLS = 256

const SHOW_NO_STATE: (ToolKind | undefined)[] = ['write', 'session', 'code']

/** Durations and clock times, which differ between two runs that failed in the same way. */
const TIMINGS =
  /\b\d{1,9}(?:\.\d{1,9})? ?(?:[mµn]?s|sec(?:ond)?s?)\b|\b\d\d:\d\d:\d\d(?:[.,]\d+)?|T\d\d:[\d:.]+|duration_ms:? [\d.]+/g

export const signatureOf = (call: ToolCall, { folder }: Progress): string =>
  hashValue([call.name, operativeArguments(call), folder])

export const checkRequestOf = (ruleId: string): string => `Unproven success (rule investigate:${ruleId})`

const noProgress = (): Progress => ({
  seq: -1,
  execution: 'none',
  effect: 'unknown',
  folder: undefined,
  open: new Map(),
  seen: new BoundedMap(REMEMBERED_CALLS),
  streaks: new BoundedMap(REMEMBERED_CALLS),
  unreconciled: new Map(),
  unproven: new Map(),
})

function limitOf({ call, failed }: FinishedCall, { circuit }: ProgressConfig): Pick<Streak, 'limit' | 'rule'> {
  const rule = circuit.rules.find(({ match }) => matches(match, call))
  if (failed) return { limit: rule?.threshold ?? circuit.threshold, rule: rule ? `circuit:${rule.id}` : 'circuit' }
  // A child or an unknown tool may do something new with each identical answer, as a key press in a browser does.
  const isOpaque = [undefined, 'delegate'].includes(toolKind(call))
  return { limit: isOpaque ? Infinity : Math.max(circuit.repeatThreshold, rule?.threshold ?? 0), rule: 'circuit' }
}

function foldEffect(progress: Progress, done: FinishedCall, signature: string, config: ProgressConfig): void {
  const { call, output, failed, isError } = done
  const { seen, streaks } = progress
  // Among the open calls is the program, if any, that made this one.
  if (waits(call) || [...progress.open.values()].some(waits)) {
    progress.effect = 'unknown'
    streaks.clear()
    return
  }
  const result = sha256(failed ? output.replace(TIMINGS, '') : output)
  const isNews = !seen.has(signature + result)
  seen.set(signature + result, true)
  const before = streaks.get(signature)
  // Even a command that failed may have changed something first.
  if (isNews && !isError && mayChangeFiles(call)) streaks.clear()
  // dsh refuses to edit a file that was not read first, so there a read is the fix.
  if (isNews && !failed) for (const [key, { isEdit }] of streaks) if (isEdit) streaks.delete(key)
  const count = before?.result === result ? before.count + 1 : 1
  streaks.set(signature, { result, failed, isEdit: toolKind(call) === 'write', count, ...limitOf(done, config) })
  if (isNews) progress.effect = failed ? 'unknown' : 'progressed'
  else progress.effect = 'stalled'
}

function foldContracts(progress: Progress, done: FinishedCall, signature: string, config: ProgressConfig): void {
  const { call, output, failed, isError } = done
  const couldShowState = !failed && !waits(call) && !SHOW_NO_STATE.includes(toolKind(call))
  for (const { id, match, check } of config.reconcile) {
    if (matches(match, call)) progress.unreconciled.set(id, { signature, failed })
    // A declared check counts even if it exits badly: that is how `test` and `grep` say no.
    else if (check ? !isError && matches(check, call) : couldShowState) progress.unreconciled.delete(id)
  }
  for (const { id, match, proof } of config.investigate) {
    if (failed || !matches(match, call) || (proof && new RegExp(proof).test(output))) continue
    progress.effect = 'unknown'
    if (!progress.unproven.has(id)) progress.unproven.set(id, { asked: false })
  }
}

function foldCall(progress: Progress, done: FinishedCall, config: ProgressConfig): void {
  const signature = signatureOf(done.call, progress)
  progress.execution = done.failed ? 'failed' : 'success'
  const streak = progress.streaks.get(signature)
  const neverRan = done.isError && isStopMessage(done.output)
  if (streak && neverRan && done.output.includes(stopMessage(streak.rule, ''))) {
    streak.count++
    progress.effect = 'stalled'
    return
  }
  foldEffect(progress, done, signature, config)
  if (!neverRan) foldContracts(progress, done, signature, config)
}

function startAfresh({ seen, streaks, unreconciled }: Progress): void {
  seen.clear()
  streaks.clear()
  // A new prompt may well ask for the same thing again. What a failed call left behind is still unknown.
  for (const [id, { failed }] of unreconciled) if (!failed) unreconciled.delete(id)
}

function foldMessage(progress: Progress, message: Message): void {
  // dsh's reminders and a child's end come with the loop itself. A scheduled task comes after a wait.
  if (isFromPerson(message) || isScheduled(message)) startAfresh(progress)
  for (const [id, check] of progress.unproven) check.asked ||= textOf(message.content).includes(checkRequestOf(id))
}

function startTurn(progress: Progress): void {
  progress.open.clear()
  progress.unproven.clear()
  // The agent gets a step to read whatever woke it, even after a turn that the circuit ended.
  progress.effect = 'unknown'
}

/** Folds one event into `progress`. It reads nothing else, so a replayed log gives what the live session gave. */
export function advance(progress: Progress, event: SessionEvent, config: ProgressConfig): Progress {
  if (event.seq <= progress.seq) return progress
  progress.seq = event.seq
  if (event.type === 'turn/start') startTurn(progress)
  if (event.type === 'user/message') foldMessage(progress, event.data)
  progress.folder = folderEnteredBy(event) ?? progress.folder
  const done = finishedCall(event, progress.open)
  if (done) foldCall(progress, done, config)
  return progress
}

export const replay = (events: readonly SessionEvent[], config: ProgressConfig): Progress =>
  events.reduce((progress, event) => advance(progress, event, config), noProgress())
