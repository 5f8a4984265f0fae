// What the policy and its panel in dsh's web page say to each other. All figures and sentences arrive ready to show.
import type { Language } from '../stop-message.ts'

/** dsh asks for its cookie on every path under `/api`. */
export const PANEL_PATH = '/api/supreme/panel'

export interface PanelRequest {
  language: Language
  /** The chat that the page shows. */
  sessionId?: string | undefined
  /** Only an open panel is sent the details. */
  isOpen: boolean
  /** The words after `/supreme`, of an `allow` to carry out first. */
  words?: string[] | undefined
}

export type Level = 'fine' | 'near' | 'reached'

export interface LimitView {
  name: string
  rule: string
  level: Level
  /** A whole number, which is 100 only once the limit is reached. */
  percent: number
  /** `$0.83 of $1.00 a day`. */
  use: string
  left: string
  resetsAt?: number | undefined
  isEnforced: boolean
}

/** An `allow` that would let work go on. A person may change its amounts. */
export interface Offer {
  cause: string
  label: string
  words: string[]
  amounts: { flag: string; label: string; value: string }[]
}

export interface StopView {
  ts: number
  tool: string
  call: string
  rule: string
  reason: string
  project: string
  outcome: string
  hasRun: boolean
  /** On the latest stop of a call whose token is open. */
  approval?: { token: string; cwd: string; isApproved: boolean } | undefined
}

export interface SpendView {
  usd: string
  tokens: string
}

export interface Details {
  today: SpendView
  chat?: SpendView | undefined
  offers: Offer[]
  limits: LimitView[]
  /** Oldest first. `share` is of the highest day. */
  days: { day: string; amount: string; share: number }[]
  /** Newest first. */
  stops: StopView[]
}

/** As dsh's chat commands answer. */
export interface Answer {
  kind: 'success' | 'error'
  text: string
}

export interface PanelView {
  today: string
  nearest?: LimitView | undefined
  details?: Details | undefined
}

export type PanelReply = { answer?: Answer | undefined } & ({ view: PanelView } | { problem: string })
