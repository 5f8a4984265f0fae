import { placeOf } from '../../../../lib/command-guard/index.ts'
import { parseConfig } from '../../../../lib/config.ts'
import type { ToolCall } from '../../../../lib/dsh/tool-pipeline.ts'
import { Config } from '../../../../plugins/policy/config.ts'
import type { CallContext } from '../../../../plugins/policy/tools/facts.ts'
import { deciding } from '../../../../plugins/policy/tools/facts.ts'
import { createJudge } from '../../../../plugins/policy/tools/judge.ts'

export const POSIX = placeOf({ workspace: '/home/kim/shop', home: '/home/kim' })
export const WINDOWS = placeOf({ workspace: 'C:\\Users\\kim\\shop', home: 'C:\\Users\\kim' })

export const tool = (name: string, args: unknown = {}): ToolCall => ({ name, arguments: args })
export const pwsh = (command: string) => tool('pwsh', { command })

/** Judges a call, or a bash command, as `allow`, `ask RULE`, `deny RULE` or `monitor RULE`. */
export function judging(config: object = {}, context: Partial<CallContext> = {}) {
  const judge = createJudge(parseConfig(Config, config))
  return (call: string | ToolCall) => {
    const { violations } = judge(typeof call === 'string' ? tool('bash', { command: call }) : call, {
      place: POSIX,
      ...context,
    })
    const first = deciding(violations)?.[0]
    if (first) return `${first.decision} ${first.rule}`
    return violations[0] ? `monitor ${violations[0].rule}` : 'allow'
  }
}
