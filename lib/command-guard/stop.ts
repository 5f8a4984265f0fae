import type { Localized } from '../stop-message.ts'
import { GUARD_RULES, type GuardRule, type Wording } from './rules.ts'
import { shown } from './words.ts'

export interface Stop {
  decision: 'ask' | 'deny'
  rule: GuardRule
  /** The resolved path, or the statement or resource, that would be hit. */
  target: string
  /** A key that is the same for all commands with this effect, however they are worded. */
  effect: string
  /** For the model: what would happen, to what, and a safer way. */
  reason: Localized
  /** For a prompt or the log: what would happen, to what, and what to weigh. */
  forPerson: Localized
}

export interface Effect {
  access: 'read' | 'write' | 'delete'
  /** Resolved. For `folder/*` it is the folder. */
  path: string
}

/** One simple command of a command line. A wrapper and what it runs are both parts. */
export interface Part {
  readonly program: string
  readonly cwd: string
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

/** An option has several spellings, so it is shown but is no part of an effect's key. */
const OPTIONS = / --?[a-z]\S*/g

export function stopOf(rule: GuardRule, hit: string | Localized, wording: Wording = GUARD_RULES[rule]): Stop {
  const { en, 'zh-CN': zh } = wording
  const named = typeof hit === 'string' ? { en: hit, 'zh-CN': hit } : hit
  const target = clipped(named.en)
  const endingWith = (sentence: 1 | 2): Localized => ({
    en: `${en[0]}: ${target}. ${en[sentence]}`,
    'zh-CN': `${zh[0]}：${clipped(named['zh-CN'])}。${zh[sentence]}`,
  })
  return {
    decision: GUARD_RULES[rule].decision,
    rule,
    target,
    effect: `${rule} ${shown(named.en).toLowerCase().replace(OPTIONS, '')}`,
    reason: endingWith(1),
    forPerson: endingWith(2),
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
