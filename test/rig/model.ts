import { setTimeout } from 'node:timers/promises'
import { SOURCE } from './runtime.ts'
import { sendJson, serve } from './server.ts'
import { chatStream, messagesStream, type Reply } from './wires.ts'

export type { Reply }

/** The name by which the dsh under test asks for its default model. */
export const STOCK_MODEL = SOURCE === 'npm' ? 'deepseek-v4-flash' : 'deepseek-flash'

/** The web preset in which the model calls tools from a program. */
export const CODE_PRESET = SOURCE === 'npm' ? 'code' : 'ptc'

export interface SeenRequest {
  body: any
  model: string
  /** How many times the model has already answered in this conversation. */
  step: number
  /** All the text of the user messages. */
  prompt: string
  /** The text of each tool result so far. */
  results: string[]
}

/** Replies by step, ending in "done"; or a function, for conversations that branch. */
export type Script = Reply[] | ((request: SeenRequest) => Reply | undefined | Promise<Reply | undefined>)

export const call = (name: string, args: unknown): Reply => ({ calls: [{ name, arguments: args }] })
export const bash = (command: string) => call('bash', { command, description: 'Run a command' })

export const subagent = (prompt = 'CHILD', more = {}) =>
  call('subagent', { description: 'Help', prompt, run_in_background: false, ...more })

/** Unlike a subagent, a workflow's child is waited for on both lines. */
export const workflow = (script = "return agent('CHILD')", more = {}) =>
  call('workflow', { script, meta: { name: 'job', description: 'A job' }, ...more })

export const isChild = ({ prompt }: SeenRequest) => /^CHILD/m.test(prompt)

/** The parent's replies, and those of each child whose prompt starts with CHILD. */
export const family =
  (parent: Reply[], child: Reply[] = []) =>
  (request: SeenRequest) =>
    (isChild(request) ? child : parent)[request.step]

/** How many more turns a `subagent` call costs its parent: 0.2 waits for no child, and wakes the parent at its end. */
export const WAKE_UPS = SOURCE === 'npm' ? 0 : 1

/** As `family`, but a child that is not waited for starts work only once its parent's turn has ended. */
export function slowFamily(parent: Reply[], child: Reply[] = [], isWaitedFor = WAKE_UPS === 0) {
  const script = family(parent, child)
  let release = () => {}
  const parentDone = new Promise<void>((resolve) => {
    release = resolve
  }).then(() => setTimeout(300))
  return async (request: SeenRequest) => {
    if (isChild(request) && !isWaitedFor) await parentDone
    if (!isChild(request) && !script(request)?.calls) release()
    return script(request)
  }
}

const SEARCH_ANSWER = {
  content: [
    {
      type: 'web_search_tool_result',
      content: [{ type: 'web_search_result', url: 'https://example.com/', title: 'Example' }],
    },
  ],
}

const blocksOf = (content: any): any[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? [])

const textOf = (content: unknown) =>
  blocksOf(content)
    .flatMap((block) => block.text ?? [])
    .join('\n')

/** On the Messages wire, a tool's result is a block of a user message. */
function describe(body: { model: string; messages: { role: string; content: unknown }[] }): SeenRequest {
  const from = (role: string) => body.messages.filter((message) => message.role === role)
  const resultBlocks = from('user').flatMap(({ content }) =>
    blocksOf(content).filter(({ type }) => type === 'tool_result'),
  )
  return {
    body,
    model: body.model,
    step: from('assistant').length,
    prompt: from('user')
      .map(({ content }) => textOf(content))
      .join('\n'),
    results: [...from('tool'), ...resultBlocks].map(({ content }) => textOf(content)),
  }
}

/** DeepSeek's API on loopback. Requests without tools (titles, compaction) get a fixed answer, outside the script. */
export async function scriptedModel(script: Script = []) {
  const requests: SeenRequest[] = []
  const sideRequests: SeenRequest[] = []
  const searches: unknown[] = []
  const server = await serve(async (body, response, { url }) => {
    // An account's list of models, or the upload of an image. dsh can do without both.
    if (!body) return response.writeHead(404).end()
    const isMessages = url?.endsWith('/messages')
    if (isMessages && !body.stream) {
      searches.push(body)
      return sendJson(response, SEARCH_ANSWER)
    }
    const request = describe(body)
    let reply: Reply | undefined = { text: 'A title', usage: { prompt: 10, completion: 2 } }
    if (body.tools?.length) {
      requests.push(request)
      reply = Array.isArray(script) ? script[request.step] : await script(request)
    } else sideRequests.push(request)
    if (reply?.status) return response.writeHead(reply.status, reply.headers).end()
    const stream = (isMessages ? messagesStream : chatStream)(reply ?? { text: 'done' })
    return response.writeHead(200, { 'content-type': 'text/event-stream' }).end(stream)
  })
  const env = {
    DEEPSEEK_BASE_URL: server.url,
    DEEPSEEK_SEARCH_BASE_URL: server.url,
  }
  return { ...server, env, requests, sideRequests, searches }
}
