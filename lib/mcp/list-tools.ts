// Just enough of an MCP client to list a server's tools. It calls none of them.
import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import * as v from 'valibot'
import { commandLine } from '../operator/command-line.ts'
import { isRecord, parseJson } from '../values.ts'
import { PACKAGE_NAME, VERSION } from '../vocabulary.ts'

/** The config of one of dsh's MCP clients, which is the same on both lines. */
export type McpServer = { serverName: string } & (
  | { transport: 'stdio'; command: string; args: string[]; env: Record<string, string>; cwd: string }
  | { transport: 'streamable-http'; url: string; headers: Record<string, string> }
)

type Message = { id?: number; method: string; params?: object }

interface Connection {
  /** The result of a request. Undefined for a notification, and where the server answers with an error. */
  send(message: Message, protocol: string): Promise<unknown>
  close(): void
}

const answerTo = (id: number | undefined, line: string) => {
  const message = parseJson(line)
  return isRecord(message) && message.id === id && !('method' in message) ? message : undefined
}

/** dsh keeps these from a server too. */
const isWithheld = (name: string) => /KEY|PASSWORD|SECRET|TOKEN|^DSH_/i.test(name)

function overStdio(server: McpServer & { transport: 'stdio' }, signal: AbortSignal): Connection {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isWithheld(name)))
  const options = { env: { ...inherited, ...server.env }, cwd: server.cwd || undefined, signal, windowsHide: true }
  // Only a shell finds and starts a batch file, such as `npx`.
  const child =
    process.platform === 'win32'
      ? spawn(commandLine([server.command, ...server.args], 'cmd'), { ...options, shell: true })
      : spawn(server.command, server.args, options)
  const failure = new Promise<never>((_, reject) => {
    child.on('error', reject).on('close', () => reject(new Error('it exited')))
    child.stdin.on('error', reject)
  })
  failure.catch(() => {})
  child.stderr.resume()
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()

  async function resultOf(id: number): Promise<unknown> {
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const answer = answerTo(id, line.value)
      if (answer) return answer.result
    }
    return failure
  }

  return {
    async send(message) {
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
      return message.id === undefined ? undefined : Promise.race([resultOf(message.id), failure])
    },
    close() {
      // A server ends with its input, which reaches it through any launcher, as a signal may not.
      child.stdin.end()
      child.kill()
      for (const stream of [child.stdout, child.stderr]) stream.destroy()
      child.unref()
    },
  }
}

function overHttp({ url, headers }: McpServer & { transport: 'streamable-http' }, signal: AbortSignal): Connection {
  const sent = new Headers(headers)
  sent.set('content-type', 'application/json')
  sent.set('accept', 'application/json, text/event-stream')
  return {
    async send(message, protocol) {
      sent.set('mcp-method', message.method)
      if (message.method !== 'initialize') sent.set('mcp-protocol-version', protocol)
      const body = JSON.stringify({ jsonrpc: '2.0', ...message })
      const response = await fetch(url, { method: 'POST', headers: sent, body, signal })
      const session = response.headers.get('mcp-session-id')
      if (session) sent.set('mcp-session-id', session)
      const text = await response.text()
      const candidates = [text, ...(text.match(/(?<=^data:).*/gm) ?? [])]
      return candidates.map((candidate) => answerTo(message.id, candidate)).find(Boolean)?.result
    },
    close() {
      if (sent.has('mcp-session-id')) fetch(url, { method: 'DELETE', headers: sent, signal }).catch(() => {})
    },
  }
}

const CLIENT = { name: PACKAGE_NAME, version: VERSION }
const WITH_HANDSHAKE = '2025-06-18'
/** This revision has no handshake: each request carries what the handshake did. */
const STATELESS = '2026-07-28'
const STATELESS_META = {
  'io.modelcontextprotocol/protocolVersion': STATELESS,
  'io.modelcontextprotocol/clientInfo': CLIENT,
  'io.modelcontextprotocol/clientCapabilities': {},
}

const hint = v.nullish(v.boolean())
const Tool = v.object({
  name: v.string(),
  annotations: v.nullish(v.object({ destructiveHint: hint, readOnlyHint: hint })),
})
const Page = v.object({ tools: v.array(Tool), nextCursor: v.nullish(v.string()) })

export type McpTool = v.InferOutput<typeof Tool>

/** Opens a connection of its own, which for a stdio server is a second process, and closes it again. */
export async function listTools(server: McpServer, timeoutMs: number): Promise<McpTool[]> {
  const signal = AbortSignal.timeout(timeoutMs)
  const connection = server.transport === 'stdio' ? overStdio(server, signal) : overHttp(server, signal)
  try {
    const params = { protocolVersion: WITH_HANDSHAKE, capabilities: {}, clientInfo: CLIENT }
    const welcome = await connection.send({ id: 0, method: 'initialize', params }, WITH_HANDSHAKE)
    const protocol = isRecord(welcome) ? String(welcome.protocolVersion) : STATELESS
    if (welcome) await connection.send({ method: 'notifications/initialized' }, protocol)
    const _meta = welcome ? undefined : STATELESS_META
    const tools: McpTool[] = []
    let cursor: string | undefined
    for (let id = 1; id === 1 || cursor; id++) {
      const page = await connection.send({ id, method: 'tools/list', params: { cursor, _meta } }, protocol)
      if (!v.is(Page, page)) throw new Error('it gave no list of tools')
      tools.push(...page.tools)
      cursor = page.nextCursor ?? undefined
    }
    return tools
  } finally {
    connection.close()
  }
}
