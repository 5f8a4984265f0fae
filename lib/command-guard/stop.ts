import type { Localized } from '../stop-message.ts'
import { GUARD_RULES, type GuardRule } from './rules.ts'
import { shown } from './words.ts'

export interface Stop {
  decision: 'ask' | 'deny'
  rule: GuardRule
  /** The resolved path, or the statement or resource, that would be hit. */
  target: string
  /** A key that is the same for all commands with this effect, however they are worded. */
  effect: string
  /** What would happen, to what, and a safer way. */
  reason: Localized
}

export interface Effect {
  access: 'read' | 'write' | 'delete'
  /** Resolved. For `folder/*` it is the folder. */
  path: string
}

/** One simple command of a command line. A wrapper and what it runs are both parts. */
export interface Part {
  readonly program: string
  readonly args: readonly string[]
  /** Its words, unquoted and expanded, with the program's bare name first. */
  readonly text: string
  /** Its operands and redirections as resolved paths. Reading this looks at the file system. */
  readonly paths: readonly string[]
  /** What it is known to read, write or delete, stopped or not. Reading this looks at the file system too. */
  readonly effects: readonly Effect[]
  readonly stops: readonly Stop[]
  /** The hosts that it sends to. */
  readonly hosts: readonly string[]
  /** Whether all it does is run other parts. */
  readonly wrapper: boolean
}

const TARGET_LENGTH = 300

function clipped(text: string): string {
  const whole = shown(text)
  return whole.length > TARGET_LENGTH ? `${whole.slice(0, TARGET_LENGTH)}…` : whole
}

export function stopOf(rule: GuardRule, hit: string | Localized): Stop {
  const { decision, en, 'zh-CN': zh } = GUARD_RULES[rule]
  const named = typeof hit === 'string' ? { en: hit, 'zh-CN': hit } : hit
  const target = clipped(named.en)
  return {
    decision,
    rule,
    target,
    effect: `${rule} ${shown(named.en).toLowerCase()}`,
    reason: { en: `${en[0]}: ${target}. ${en[1]}`, 'zh-CN': `${zh[0]}：${clipped(named['zh-CN'])}。${zh[1]}` },
  }
}

/** The first denial of any part, else the first ask. */
export function strictest(parts: readonly Part[]): Stop | undefined {
  let first: Stop | undefined
  for (const { stops } of parts) {
    for (const stop of stops) {
      if (stop.decision === 'deny') return stop
      first ??= stop
    }
  }
  return first
}
