import type { Context, Events } from '@deepseek-ai/cordis'
import { finishedCall } from './logged-calls.ts'
import { type Message, textOf, toolResultIn } from './model.ts'
import { eventsOf, type Session, type SessionEvent } from './session.ts'
import { shellCommandOf } from './tool-catalog.ts'
import type { ToolCall } from './tool-pipeline.ts'

/** A message or a tool's output, with the id that finds it again. */
export interface Excerpt {
  id: string
  text: string
}

export const currentTurn = (session: Session): number =>
  eventsOf(session).findLast((event) => event.type === 'turn/start')?.data.turn ?? 0

/** A prompt, or a late answer to a question. dsh's reminders, its notices and other agents have kinds of their own. */
export const isFromPerson = ({ source }: Message): boolean =>
  source.kind === 'user' || source.kind === 'user-question-reply'

/** A person's message, or a child's first. A turn is no such boundary: dsh starts turns by itself. */
export const isPrompt = (event: SessionEvent): boolean => event.type === 'user/message' && isFromPerson(event.data)

/** One of dsh's own plugins is named by `plugin` on 0.1, and by the kind on 0.2. */
const senderOf = ({ source }: Message): string => source.plugin ?? source.kind

/** A task that was scheduled has come due. */
const isScheduled = (message: Message): boolean => senderOf(message) === 'schedule'

export const isNewTask = (message: Message): boolean => isFromPerson(message) || isScheduled(message)

/** The text of `AGENTS.md` and its like. */
export const isInstructions = (message: Message): boolean => senderOf(message) === 'agent-instructions'

/** dsh asks the agent to go on with its goal. */
export const isGoalRound = (message: Message): boolean => senderOf(message) === 'goal'

/** A child or a job has ended, or another agent reports. */
export const isWorkNotice = (message: Message): boolean =>
  ['subagent-settled', 'subagent-report', 'agent-message', 'tool-jobs'].includes(senderOf(message))

interface TurnInput {
  /** What a person wrote, if anyone did. */
  prompt: string | undefined
  /** dsh started the turn to go on with earlier work, as when a child or a job has ended. */
  isContinuation: boolean
}

/** Says what starts each turn, before its first model request. 0.2 logs a prompt only after it has chosen the model. */
export function onTurnInput(ctx: Context, listener: (session: Session, input: TurnInput) => void): void {
  const announce: Events['agent/pre-step'] = ({ agent, turn, step, messages }, next) => {
    if (step > 1) return next()
    const prompt = messages.find(isFromPerson)
    const isContinuation = turn > 1 && !prompt && !messages.some(isScheduled)
    listener(agent.session, { prompt: prompt && textOf(prompt.content), isContinuation })
    return next()
  }
  ctx.on('agent/pre-step', announce, { prepend: true })
}

/** The folder that the event moves its session to, if it does. */
export const folderEnteredBy = (event: SessionEvent): string | undefined =>
  event.type === 'working-directory/change' ? event.data.cwd : undefined

/** What the model is shown: the history less whatever compaction has replaced. */
export const visibleMessages = (session: Session): Message[] =>
  (session as Session & { deriveMessages(): Message[] }).deriveMessages()

/** The last thing that the agent said in the current turn. */
export function lastReply(session: Session): string {
  const event = eventsOf(session).findLast(
    ({ type, data }) => type === 'turn/start' || (type === 'assistant/message' && textOf(data.message.content)),
  )
  return event?.type === 'assistant/message' ? textOf(event.data.message.content) : ''
}

export const personMessages = (session: Session): Excerpt[] =>
  eventsOf(session).flatMap(({ type, data }) =>
    type === 'user/message' && isFromPerson(data) ? { id: data.id, text: textOf(data.content) } : [],
  )

/** A sub-call of a program has no result message, so its place in the log stands for its id. */
function resultId(event: SessionEvent): string {
  const result = event.type === 'tool/result' ? toolResultIn(event.data.message) : undefined
  return result?.toolCallId ?? String(event.seq)
}

/** The output of each shell command that ran, oldest first. */
export function commandOutputs(session: Session): (Excerpt & { command: string })[] {
  const open = new Map<string, ToolCall>()
  return eventsOf(session).flatMap((event) => {
    const finished = finishedCall(event, open)
    const command = finished && shellCommandOf(finished.call)?.command
    return command && !finished.isError ? { id: resultId(event), command, text: finished.output } : []
  })
}
