// A reply as each of dsh's two wires streams it.

export interface Reply {
  text?: string
  reasoning?: string
  calls?: { name: string; arguments: unknown }[]
  /** `prompt` includes `cached` and `written`, as on the wire. */
  usage?: { prompt: number; cached?: number; written?: number; completion: number }
  /** Answer with this HTTP error and no body. */
  status?: number
  headers?: Record<string, string>
}

const USUAL_USAGE = { prompt: 100, cached: 64, completion: 10 }

const argumentText = (args: unknown) => (typeof args === 'string' ? args : JSON.stringify(args))

/** `/chat/completions`, which 0.1.0 speaks. */
export function chatStream({ text, reasoning, calls, usage = USUAL_USAGE }: Reply) {
  const tool_calls = calls?.map(({ name, arguments: args }, index) => ({
    index,
    id: `call_${crypto.randomUUID()}`,
    type: 'function',
    function: { name, arguments: argumentText(args) },
  }))
  const events = [
    { choices: [{ index: 0, delta: { role: 'assistant', content: text, reasoning_content: reasoning, tool_calls } }] },
    {
      choices: [{ index: 0, delta: {}, finish_reason: calls ? 'tool_calls' : 'stop' }],
      usage: {
        prompt_tokens: usage.prompt,
        completion_tokens: usage.completion,
        prompt_cache_hit_tokens: usage.cached ?? 0,
        prompt_tokens_details: usage.written && { cache_write_tokens: usage.written },
      },
    },
  ]
  return [...events.map((event) => JSON.stringify(event)), '[DONE]'].map((data) => `data: ${data}\n\n`).join('')
}

/** `/v1/messages`, which 0.2 speaks. */
export function messagesStream({ text, reasoning, calls, usage = USUAL_USAGE }: Reply) {
  const blocks = [
    reasoning && [
      { type: 'thinking', thinking: '' },
      { type: 'thinking_delta', thinking: reasoning },
    ],
    text && [
      { type: 'text', text: '' },
      { type: 'text_delta', text },
    ],
    ...(calls ?? []).map(({ name, arguments: args }) => [
      { type: 'tool_use', id: `call_${crypto.randomUUID()}`, name, input: {} },
      { type: 'input_json_delta', partial_json: argumentText(args) },
    ]),
  ].filter(Array.isArray)
  const { prompt, cached = 0, written = 0, completion } = usage
  const input = {
    input_tokens: prompt - cached - written,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: written,
  }
  const events = [
    { type: 'message_start', message: { usage: input } },
    ...blocks.flatMap(([content_block, delta], index) => [
      { type: 'content_block_start', index, content_block },
      { type: 'content_block_delta', index, delta },
      { type: 'content_block_stop', index },
    ]),
    {
      type: 'message_delta',
      delta: { stop_reason: calls ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: completion },
    },
    { type: 'message_stop' },
  ]
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('')
}
