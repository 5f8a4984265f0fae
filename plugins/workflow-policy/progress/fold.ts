import { type FinishedCall, finishedCall } from '../../../lib/dsh/logged-calls.ts'
import { isFromPlugin, type Message } from '../../../lib/dsh/model.ts'
import type { SessionEvent } from '../../../lib/dsh/session.ts'
import {
  mayChangeFiles,
  operativeArguments,
  shellCommandOf,
  type ToolKind,
  toolKind,
  waits,
} from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { folderEnteredBy, isFromPerson, isScheduled } from '../../../lib/dsh/transcript.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import { isStopMessage } from '../../../lib/stop-message.ts'
import { BoundedMap, getOrSet, hashValue, sha256 } from '../../../lib/values.ts'
import { Config, type Match, type ProgressConfig } from '../config.ts'

const toolMatchers = new Map<string, ReturnType<typeof toolMatcher>>()

function coversTool(tool: string | undefined, call: ToolCall): boolean {
  // A file, a plan or a program that mentions a command does not run it.
  if (tool === undefined) return [undefined, 'shell'].includes(toolKind(call))
  // A rule written for one shell must hold on the platform that has the other.
  const glob = tool === 'bash' || tool === 'pwsh' ? 'shell' : tool
  return getOrSet(toolMatchers, glob, () => toolMatcher([glob]))(call)
}

export function matchesCall({ tool, pattern }: Match, call: ToolCall): boolean {
  if (!coversTool(tool, call)) return false
  if (pattern === undefined) return true
  return new RegExp(pattern).test(shellCommandOf(call)?.command ?? JSON.stringify(call.arguments) ?? '')
}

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

export interface SessionProgress {
  /** The last event that is folded in. */
  seq: number
  execution: 'none' | 'success' | 'failed'
  effect: 'progressed' | 'stalled' | 'unknown'
  /** The session's folder, once it has left its workspace. A call counts separately in each folder. */
  folder: string | undefined
  open: Map<string, ToolCall>
  /** Each call and result since the last prompt. A pair that is seen again is no progress. */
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
const TIMING_FORMS = [
  // 12ms    1.5 s    3 seconds
  String.raw`\b\d{1,9}(?:\.\d{1,9})? ?(?:[mµn]?s|sec(?:ond)?s?)\b`,
  // 12:00:01.250    T12:00:01
  String.raw`\b\d\d:\d\d:\d\d(?:[.,]\d+)?|T\d\d:[\d:.]+`,
  // duration_ms: 4.2
  String.raw`duration_ms:? [\d.]+`,
]
const TIMINGS = new RegExp(TIMING_FORMS.join('|'), 'g')

export const signatureOf = (call: ToolCall, { folder }: SessionProgress): string =>
  hashValue([call.name, operativeArguments(call), folder])

export const isAtLimit = ({ count, limit }: Streak): boolean => count >= limit

const noProgress = (): SessionProgress => ({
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
  const rule = circuit.rules.find(({ match }) => matchesCall(match, call))
  if (failed) return { limit: rule?.threshold ?? circuit.threshold, rule: rule ? `circuit:${rule.id}` : 'circuit' }
  // A child or an unknown tool may do something new with each identical answer, as a key press in a browser does.
  const isOpaque = [undefined, 'delegate'].includes(toolKind(call))
  return { limit: isOpaque ? Infinity : Math.max(circuit.repeatThreshold, rule?.threshold ?? 0), rule: 'circuit' }
}

function foldEffect(progress: SessionProgress, done: FinishedCall, signature: string, config: ProgressConfig): void {
  const { call, output, failed, isError } = done
  const { seen, streaks } = progress
  // Among the open calls is the program, if any, that made this one.
  if (waits(call) || [...progress.open.values()].some(waits)) {
    progress.effect = 'unknown'
    streaks.clear()
    return
  }
  const result = sha256(failed ? output.replace(TIMINGS, '') : output)
  const isNew = !seen.has(signature + result)
  seen.set(signature + result, true)
  const before = streaks.get(signature)
  // Even a command that failed may have changed something first.
  if (isNew && !isError && mayChangeFiles(call)) streaks.clear()
  // dsh refuses to edit a file that was not read first, so there a read is the fix.
  if (isNew && !failed) {
    for (const [key, { isEdit }] of streaks) if (isEdit) streaks.delete(key)
  }
  const count = before?.result === result ? before.count + 1 : 1
  streaks.set(signature, { result, failed, isEdit: toolKind(call) === 'write', count, ...limitOf(done, config) })
  if (isNew) progress.effect = failed ? 'unknown' : 'progressed'
  else progress.effect = 'stalled'
}

function foldContracts(progress: SessionProgress, done: FinishedCall, signature: string, config: ProgressConfig): void {
  const { call, output, failed, isError } = done
  const couldShowState = !failed && !waits(call) && !SHOW_NO_STATE.includes(toolKind(call))
  for (const { id, match, check } of config.reconcile) {
    if (matchesCall(match, call)) progress.unreconciled.set(id, { signature, failed })
    // A declared check counts even if it exits badly: that is how `test` and `grep` say no.
    else if (check ? !isError && matchesCall(check, call) : couldShowState) progress.unreconciled.delete(id)
  }
  for (const { id, match, proof } of config.investigate) {
    if (failed || !matchesCall(match, call) || (proof && new RegExp(proof).test(output))) continue
    progress.effect = 'unknown'
    if (!progress.unproven.has(id)) progress.unproven.set(id, { asked: false })
  }
}

function foldCall(progress: SessionProgress, done: FinishedCall, config: ProgressConfig): void {
  const signature = signatureOf(done.call, progress)
  progress.execution = done.failed ? 'failed' : 'success'
  const streak = progress.streaks.get(signature)
  // dsh logs a guard's denial as text, with no code.
  const neverRan = done.isError && isStopMessage(done.output)
  if (neverRan && config.circuit.enabled && streak && isAtLimit(streak)) {
    streak.count++
    progress.effect = 'stalled'
    return
  }
  foldEffect(progress, done, signature, config)
  if (!neverRan) foldContracts(progress, done, signature, config)
}

function startAfresh({ seen, streaks, unreconciled }: SessionProgress): void {
  seen.clear()
  streaks.clear()
  // A new prompt may well ask for the same thing again. What a failed call left behind is still unknown.
  for (const [id, { failed }] of unreconciled) if (!failed) unreconciled.delete(id)
}

function foldMessage(progress: SessionProgress, message: Message): void {
  // dsh's reminders and a child's end arrive during a loop too, so they reset nothing.
  if (isFromPerson(message) || isScheduled(message)) startAfresh(progress)
  // All the checks that are due enter a step together, so any message of this plugin's comes with them.
  if (isFromPlugin(message, Config.row)) for (const check of progress.unproven.values()) check.asked = true
}

function startTurn(progress: SessionProgress): void {
  progress.open.clear()
  progress.unproven.clear()
  // The agent gets a step to read whatever woke it, even after a turn that the circuit ended.
  progress.effect = 'unknown'
}

/** Folds one event into `progress`. It reads nothing else, so a replayed log gives what the live session gave. */
export function advance(progress: SessionProgress, event: SessionEvent, config: ProgressConfig): SessionProgress {
  if (event.seq <= progress.seq) return progress
  progress.seq = event.seq
  if (event.type === 'turn/start') startTurn(progress)
  if (event.type === 'user/message') foldMessage(progress, event.data)
  progress.folder = folderEnteredBy(event) ?? progress.folder
  const done = finishedCall(event, progress.open)
  if (done) foldCall(progress, done, config)
  return progress
}

export const replay = (events: readonly SessionEvent[], config: ProgressConfig): SessionProgress =>
  events.reduce((progress, event) => advance(progress, event, config), noProgress())
