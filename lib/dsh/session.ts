import type { Context } from '@deepseek-ai/cordis'
import { getOrSet } from '../values.ts'
import type { ContentBlock, Message, ModelFailure, Route, Usage } from './model.ts'

export interface Session {
  id: string
  header: {
    createdAt: number
    cwd?: string
    parentSession?: string
    origin?: 'subagent'
    delegationDepth?: number
    agentPreset?: string
  }
}

export type TurnEnd =
  { kind: 'completed' | 'aborted' | 'blocked' | 'max-tokens' | 'interrupted' } | { kind: 'error'; error: ModelFailure }

export interface StepPosition {
  turn: number
  step: number
}

/** A sub-call of a `run_code` program is logged as one event. */
interface SubCall {
  name: string
  arguments: unknown
  isError: boolean
  content: ContentBlock[]
}

/** The event types that we read. dsh has more. */
interface SessionEventData {
  'turn/start': { turn: number }
  'turn/end': { turn: number; reason: TurnEnd }
  'step/start': StepPosition
  'step/end': StepPosition
  'user/message': Message
  'assistant/message': StepPosition & { message: Message; usage?: Usage }
  'tool/call': StepPosition & { callId: string; name: string; arguments: string }
  'tool/result': StepPosition & { message: Message; error?: { name: string; code: string }; meta?: unknown }
  'tool/code-dispatch': SubCall
  'tool/ptc-dispatch': SubCall
  'working-directory/change': { cwd: string }
  'model/selection': Route
  'request/context': Route & { contextWindow?: number }
  'approval/policy': { policy: string }
  'compaction/start': object
  'compaction/end': object
  'web/deepseek-search-llm-request': { body?: { model?: string } }
}

export type SessionEvent = {
  [Type in keyof SessionEventData]: { type: Type; seq: number; time: number; data: SessionEventData[Type] }
}[keyof SessionEventData]

type SessionLog = { events: readonly SessionEvent[] } | { snapshotEvents(): readonly SessionEvent[] }

/** The session's whole log. 0.2 copies it whenever it has grown, so keep this off the path of every call. */
export function eventsOf(session: Session): readonly SessionEvent[] {
  const log = session as Session & SessionLog
  return 'snapshotEvents' in log ? log.snapshotEvents() : log.events
}

export const workspaceOf = (session: Session | undefined): string => session?.header.cwd ?? process.cwd()

/** A session that a person forked has a parent too, but is nobody's child. */
export const delegatorOf = ({ header }: Session): string | undefined =>
  header.origin === 'subagent' ? header.parentSession : undefined

const bound = new WeakMap<Context, Pick<Context, 'get' | 'emit'>>()

/** For the path of every tool call. Cordis takes a stack trace each time one of these properties is read. */
export const methodsOf = (ctx: Context): Pick<Context, 'get' | 'emit'> =>
  getOrSet(bound, ctx, () => ({ get: ctx.get.bind(ctx), emit: ctx.emit.bind(ctx) }))

export const sessionById = (ctx: Context, id: string | undefined): Session | undefined =>
  id === undefined ? undefined : methodsOf(ctx).get('sessions')?.get(id)

/** 0 for a session that a person started, 1 for its children, and so on. */
export const depthOf = ({ header }: Session): number => header.delegationDepth ?? 0

const roots = new WeakMap<Session, string>()

/** The id of the session that a person started, for it and for every child that works under it. */
export const rootSessionId = (ctx: Context, session: Session): string =>
  getOrSet(roots, session, () => {
    const delegator = delegatorOf(session)
    const parent = sessionById(ctx, delegator)
    return parent ? rootSessionId(ctx, parent) : (delegator ?? session.id)
  })

/** That session itself, or this one once the root has closed. */
export const rootSession = (ctx: Context, session: Session): Session =>
  (delegatorOf(session) && sessionById(ctx, rootSessionId(ctx, session))) || session

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessions: {
      get(id: string): Session | undefined
      list(): Session[]
      flush(session: Session): Promise<unknown>
    }
  }
  interface Events {
    'session/created'(session: Session): void
    'session/disposed'(session: Session): void
    'session/event'(session: Session, event: SessionEvent): void
  }
}
