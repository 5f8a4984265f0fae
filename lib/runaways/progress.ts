import { type FinishedCall, wasStopped, watchedNothing } from '../dsh/logged-calls.ts'
import { type Message, textOf } from '../dsh/model.ts'
import type { SessionEvent } from '../dsh/session.ts'
import { bareToolName, keepsGoal, mayChangeFiles, toolKind, waits } from '../dsh/tool-catalog.ts'
import type { ToolCall } from '../dsh/tool-pipeline.ts'
import { isGoalRound, isNewTask, isWorkNotice } from '../dsh/transcript.ts'
import { matchesCall } from '../match/calls.ts'
import { BoundedMap, sha256 } from '../values.ts'
import { CallLog } from './call-log.ts'
import { type Circuit, LOOP_RULES, type RunawayStop } from './limits.ts'

/** One call giving one result, again and again, with no progress in between. */
interface Streak {
  result: string
  failed: boolean
  isEdit: boolean
  count: number
  /** The number of repeats from which the call is refused. */
  limit: number
  rule: string
}

const REMEMBERED_CALLS = 256

/** A reply this long is work in itself, such as a chapter. A shorter one only says how things stand. */
const SUBSTANTIAL_CHARS = 300

/** Durations and clock times, which differ between two runs that went the same way. */
const TIMING_FORMS = [
  // 12ms    1.5 s    3 seconds
  String.raw`\b\d{1,9}(?:\.\d{1,9})? ?(?:[mµn]?s|sec(?:ond)?s?)\b`,
  // 12:00:01.250    T12:00:01
  String.raw`\b\d\d:\d\d:\d\d(?:[.,]\d+)?|T\d\d:[\d:.]+`,
  // duration_ms: 4.2
  String.raw`duration_ms:? [\d.]+`,
]
const TIMINGS = new RegExp(TIMING_FORMS.join('|'), 'g')

/** What else differs between two failures with one cause. */
const ID_FORMS = [
  // A request's id, or an address in memory
  String.raw`\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\breq[_-]\w{8,64}|\b0x[\da-f]{8,16}\b`,
  // (node:4312)    pid 4312
  String.raw`\b(?:node:|pid[ :=]{1,2})\d+`,
  // /tmp/tmp.x1Yz/a.js    Temp\build-81
  String.raw`[\\/]te?mp[\\/]\S+`,
]
const IDS = new RegExp(ID_FORMS.join('|'), 'gi')

/** In the name of a tool that dsh does not ship: it moves something on, or watches it, whatever it answers. */
const MOVES_OR_WATCHES = /press|click|scroll|swipe|step|next|wait|sleep|poll|watch|status|progress/i

/** Each identical answer may stand for something new. */
const mayRepeat = (call: ToolCall): boolean => !toolKind(call) && MOVES_OR_WATCHES.test(bareToolName(call.name))

function limitOf({ call, failed }: FinishedCall, circuit: Circuit): Pick<Streak, 'limit' | 'rule'> {
  const rule = circuit.rules.find(({ match }) => matchesCall(match, call))
  if (failed) return { limit: rule?.threshold ?? circuit.threshold, rule: rule ? `circuit:${rule.id}` : 'circuit' }
  const limit = mayRepeat(call) ? Infinity : Math.max(circuit.repeatThreshold, rule?.threshold ?? 0)
  return { limit, rule: 'circuit' }
}

function resultOf({ call, output, failed }: FinishedCall): string {
  if (failed) return sha256(output.replace(IDS, '').replace(TIMINGS, ''))
  return sha256(toolKind(call) === 'shell' ? output.replace(TIMINGS, '') : output)
}

/** Whether a session is getting anywhere. */
export class Progress extends CallLog {
  /** Each call with its result, and each long reply, since the last prompt. One that is seen again is no progress. */
  readonly seen = new BoundedMap<string, true>(REMEMBERED_CALLS)
  /** By call signature. */
  readonly streaks = new BoundedMap<string, Streak>(REMEMBERED_CALLS)
  /** Model requests since anything new happened. */
  idleRequests = 0
  /** The call last refused in this turn, unless something new has happened since. */
  refused: Streak | undefined
  readonly circuit: Circuit

  constructor(circuit: Circuit) {
    super()
    this.circuit = circuit
  }

  /** Why this call must not run again. */
  callStop(call: ToolCall): RunawayStop | undefined {
    // Nearly always nothing is at its limit, and the call need not be hashed.
    if (![...this.streaks.values()].some((streak) => this.#isAtLimit(streak))) return undefined
    const streak = this.streaks.get(this.signatureOf(call))
    return streak && this.#isAtLimit(streak) ? repeatedCall(streak) : undefined
  }

  /** Why no model request may follow, given the messages that would go with it. */
  turnStop(messages: readonly Message[]): RunawayStop | undefined {
    const { refused, idleRequests, circuit } = this
    if (!circuit.enabled || messages.some(isNewTask)) return undefined
    if (refused && this.#repeatsOf(refused) >= refused.limit + circuit.stopAfter) return IGNORED_REFUSALS
    return idleRequests >= circuit.repeatThreshold && messages.some(isGoalRound) ? idleGoal(idleRequests) : undefined
  }

  /** Calls that take turns are one loop, so a call that has come round again answers for every idle request. */
  #repeatsOf({ count, failed }: Streak): number {
    return failed || count < 2 ? count : Math.max(count, this.idleRequests)
  }

  #isAtLimit(streak: Streak): boolean {
    return this.circuit.enabled && this.#repeatsOf(streak) >= streak.limit
  }

  #isNew(key: string): boolean {
    const isNew = !this.seen.has(key)
    this.seen.set(key, true)
    return isNew
  }

  #movedOn(): void {
    this.idleRequests = 0
    this.refused = undefined
  }

  #startAfresh(): void {
    this.#movedOn()
    this.streaks.clear()
  }

  protected onCall(done: FinishedCall): void {
    const { call, failed, isError } = done
    const signature = this.signatureOf(call)
    const before = this.streaks.get(signature)
    if (before && wasStopped(done) && this.#isAtLimit(before)) {
      before.count++
      this.refused = before
      return
    }
    const result = resultOf(done)
    const isNew = this.#isNew(signature + result)
    // Among the open calls is the program, if any, that made this one.
    const isWait = waits(call) || [...this.open.values()].some(waits)
    // A child may have changed anything, whatever it answers. The number of children has a limit of its own.
    const hasDelegated = !failed && toolKind(call) === 'delegate'
    if (hasDelegated || (isWait && !watchedNothing(done))) {
      this.#startAfresh()
      return
    }

    // Even a command that failed may have changed something first, and so may a job that has now ended.
    if (isNew && !isError && (isWait || mayChangeFiles(call))) this.streaks.clear()
    // dsh refuses to edit a file that was not read first, so there a read is the fix.
    if (isNew && !failed) {
      for (const [key, { isEdit }] of this.streaks) if (isEdit) this.streaks.delete(key)
    }
    const count = before?.result === result ? before.count + 1 : 1
    const isEdit = toolKind(call) === 'write'
    this.streaks.set(signature, { result, failed, isEdit, count, ...limitOf(done, this.circuit) })
    // A goal's own record changes with each round.
    if (isNew && !keepsGoal(call)) this.#movedOn()
    if (!failed && mayRepeat(call)) this.#movedOn()
  }

  protected onEvent({ type, data }: SessionEvent): void {
    if (type === 'user/message') this.#onMessage(data)
    if (type === 'assistant/message') this.#onReply(data.message)
    // The agent gets a step to read whatever woke it, even after a turn that was ended as a loop.
    if (type === 'turn/start') this.refused = undefined
    // dsh goes on with a goal after an error only when a person says so.
    if (type === 'turn/end' && data.reason.kind === 'error') this.#movedOn()
    // The model no longer has what it read.
    if (type === 'compaction/end') this.seen.clear()
  }

  /** dsh's reminders arrive during a loop too, so they reset nothing. Nor does a child's end reset a streak. */
  #onMessage(message: Message): void {
    if (isWorkNotice(message)) this.idleRequests = 0
    if (!isNewTask(message)) return
    this.seen.clear()
    this.#startAfresh()
  }

  #onReply({ content }: Message): void {
    this.idleRequests++
    const text = content.some(({ type }) => type === 'tool-call') ? '' : textOf(content)
    if (text.length >= SUBSTANTIAL_CHARS && this.#isNew(sha256(text))) this.#movedOn()
  }
}

const TRY_ANOTHER_WAY = {
  en: 'Change something first, try another way, or tell the user what is in the way. If you are waiting for something, sleep between tries.',
  'zh-CN': '请先做出改动、换一种方法，或告诉用户遇到了什么障碍。如果是在等待某事，请在两次尝试之间 sleep。',
}

function repeatedCall({ rule, failed, limit }: Streak): RunawayStop {
  const cause = failed
    ? {
        en: `This is a loop: the call failed in the same way ${limit} times, and nothing changed in between.`,
        'zh-CN': `这是一个循环：该调用以同样的方式失败了 ${limit} 次，其间没有任何变化。`,
      }
    : {
        en: 'This is a loop: the call keeps giving the same result, and nothing changes in between.',
        'zh-CN': '这是一个循环：该调用一直返回相同的结果，其间没有任何变化。',
      }
  return {
    rule,
    reason: { en: `${cause.en} ${TRY_ANOTHER_WAY.en}`, 'zh-CN': cause['zh-CN'] + TRY_ANOTHER_WAY['zh-CN'] },
  }
}

const IGNORED_REFUSALS: RunawayStop = {
  rule: LOOP_RULES.call,
  reason: {
    en: 'The agent was in a loop: it kept repeating a call that brought nothing new, so the turn was ended. To go on, send a message that says what to try instead.',
    'zh-CN': '代理陷入了循环：它不断重复一个毫无新结果的调用，因此本轮已结束。如需继续，请发送消息说明改用什么办法。',
  },
}

const idleGoal = (requests: number): RunawayStop => ({
  rule: LOOP_RULES.goal,
  reason: {
    en: `The goal was in a loop: its last ${requests} model requests did no new work, so no more rounds start. To go on, send a message that says what to do next, or use /goal resume.`,
    'zh-CN': `目标陷入了循环：最近 ${requests} 次模型请求都没有新的进展，因此不再开始新的回合。如需继续，请发送消息说明下一步，或使用 /goal resume。`,
  },
})
