import type { Agent } from '../../../lib/dsh/agent.ts'
import type { Route } from '../../../lib/dsh/model.ts'
import type { TurnEnd } from '../../../lib/dsh/session.ts'
import type { ToolCall, ToolResult } from '../../../lib/dsh/tool-pipeline.ts'
import type { AuditEvent } from '../../../lib/store/audit.ts'
import type { Script, SeenRequest } from './scripted-model.ts'

export interface TurnOptions {
  prompt?: string
  /** Go on in an earlier turn's session. */
  agent?: Agent
  /** Default: the granted scripted route. Whatever it names, the script answers and no provider is called. */
  route?: Route
  /** Let plugins choose another route. Otherwise every request is held to `route`. */
  routed?: boolean
  /** Let dsh's own tools run, web tools aside, or only the one named. The others are held just before their body. */
  live?: true | string
  /** How the person answers every ask. Default: no. */
  approve?: boolean
}

/** What happened in one turn, its children included. */
export interface Turn {
  agent: Agent
  end: TurnEnd | undefined
  /** The agent loop's requests that got past every plugin to the model. */
  requests: SeenRequest[]
  /** The same for titles and compaction. */
  sideRequests: SeenRequest[]
  /** The calls that got past every plugin to their body, held or not. */
  ran: ToolCall[]
  results: { call: ToolCall; result: ToolResult; text: string }[]
  /** What our plugins sent to the audit log. */
  audit: AuditEvent[]
}

/** A turn, with the script and options that drive it. */
export interface ScriptedTurn {
  script: Script
  options: TurnOptions
  turn: Turn
}

export const stopsIn = (audit: readonly AuditEvent[]): string[] =>
  audit.flatMap(({ event, decision, monitored, rule }) =>
    event === 'decision' && decision !== 'allow' && !monitored && rule ? rule : [],
  )

export const endingOf = ({ end }: Turn): string =>
  end?.kind === 'error' ? `${end.error.code}: ${end.error.message}` : (end?.kind ?? 'no turn ran')
