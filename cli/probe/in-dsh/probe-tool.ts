import type { ToolCall, ToolDefinition } from '../../../lib/dsh/tool-pipeline.ts'

interface ProbeArguments {
  /** What it returns. */
  reply?: string
  /** Throw `reply` instead. */
  fail?: boolean
}

/** A tool that exists in every preset and touches nothing, so a canary may fire through it. */
export const PROBE_TOOL: ToolDefinition = {
  name: 'supreme_probe',
  description: 'Returns its `reply`.',
  parameters: { type: 'object', properties: { reply: { type: 'string' }, fail: { type: 'boolean' } } },
  output: { schema: { type: 'string' }, render: (_args, value) => [{ type: 'text', text: String(value) }] },
  async execute(args) {
    const { reply = 'ok', fail } = args as ProbeArguments
    if (fail) throw new Error(reply)
    return reply
  },
}

export const probeCall = (args: ProbeArguments = {}): ToolCall => ({ name: PROBE_TOOL.name, arguments: args })
