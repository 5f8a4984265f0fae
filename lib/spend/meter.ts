import { subscribe } from 'node:diagnostics_channel'
import type { ContentBlock, FinishReason, ModelFailure, ModelRequest, StreamChunk, Usage } from '../dsh/model.ts'

const BYTES_PER_TOKEN = 4

/** pi-ai turns a missing count into 0. Below this size, believing it costs next to nothing. */
const SHORT_RESPONSE_BYTES = 400

/** A request may have been billed if it ends in one of these. An error status, or a missing key, costs nothing. */
const CUT_OFF = ['ABORTED', 'TIMEOUT', 'TRANSPORT', 'STREAM_CLOSED', 'MALFORMED_RESPONSE', 'EMPTY_RESPONSE']

const ENDED_EARLY: ModelFailure = { code: 'ABORTED', message: 'The response ended early.' }

export interface MeteredResponse {
  startedAt: number
  latencyMs: number
  ttftMs: number | undefined
  content: ContentBlock[]
  /** Absent when the provider billed nothing. */
  usage: Usage | undefined
  estimated: boolean
  ending: FinishReason['kind']
  failure: ModelFailure | undefined
}

const isCount = (value: unknown): value is number =>
  typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER

/** dsh passes on whatever a gateway sent: `null`, a string, a negative number. */
const countOr0 = (value: unknown): number => (isCount(Number(value)) ? Number(value) : 0)

const tokensIn = (bytes: number) => Math.ceil(bytes / BYTES_PER_TOKEN)

const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value))

interface Observed {
  reported: Partial<Usage>
  outputBytes: number
  /** A response that failed reports the output that it had at its start. */
  hasFailed: boolean
}

/** The reported usage, where each count that is missing or makes no sense is at least our estimate. */
function usageOf({ system, messages, tools }: ModelRequest, { reported, outputBytes, hasFailed }: Observed) {
  const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = reported
  const usage = { ...reported, inputTokens: countOr0(inputTokens), outputTokens: countOr0(outputTokens) }
  for (const key of ['cacheReadTokens', 'cacheWriteTokens'] as const)
    if (key in usage) usage[key] = countOr0(usage[key])
  const cached = countOr0(cacheReadTokens) + countOr0(cacheWriteTokens)
  const isInputSound = [inputTokens, cacheReadTokens, cacheWriteTokens].every(isCount) && usage.inputTokens + cached > 0
  const isOutputSound = isCount(outputTokens) && !hasFailed && (outputTokens > 0 || outputBytes < SHORT_RESPONSE_BYTES)
  if (!isInputSound)
    usage.inputTokens = Math.max(usage.inputTokens, tokensIn(bytesOf([system, messages, tools])) - cached)
  if (!isOutputSound) usage.outputTokens = Math.max(usage.outputTokens, tokensIn(outputBytes))
  return { usage, estimated: !isInputSound || !isOutputSound }
}

const inFlight = new Set<() => void>()
let failedConnections = 0
let isWatching = false

function settleAll(): void {
  for (const settle of inFlight) settle()
}

/** dsh does not handle a closed terminal, so the process would end with its requests uncharged. */
function settleAndHangUp(): void {
  settleAll()
  if (process.listenerCount('SIGHUP') > 0) return
  if (process.platform === 'win32') process.exit(129)
  process.kill(process.pid, 'SIGHUP')
}

/** For the life of the process, since a request can outlast the plugin that admitted it. */
function watchProcess(): void {
  isWatching = true
  process.on('exit', settleAll).prependOnceListener('SIGHUP', settleAndHangUp)
  // dsh gives one code to a connection that was never made and to one that broke after the request had left.
  subscribe('undici:client:connectError', () => void failedConnections++)
}

/** The text that a chunk adds to the response. */
export const deltaOf = (chunk: StreamChunk): string => {
  if (chunk.type === 'tool-call-delta') return chunk.argumentsDelta ?? ''
  return 'text' in chunk ? chunk.text : ''
}

/** Passes a response through unchanged, and reports on it once, however it ends. */
export async function* meter(
  request: ModelRequest,
  respond: () => AsyncIterable<StreamChunk>,
  report: (response: MeteredResponse) => void,
): AsyncIterable<StreamChunk> {
  if (!isWatching) watchProcess()
  const [startedAt, start] = [Date.now(), performance.now()]
  const failedBefore = failedConnections
  const wasCancelled = request.signal?.aborted
  const content: ContentBlock[] = []
  let ttftMs: number | undefined
  let reported: Partial<Usage> = {}
  let streamedBytes = 0

  function wasBilled(failure: ModelFailure | undefined): boolean {
    if (!failure || ttftMs !== undefined || Object.values(reported).some(countOr0)) return true
    const hasLeft = !wasCancelled && failedConnections === failedBefore
    return hasLeft && failure.status === undefined && CUT_OFF.includes(failure.code)
  }

  function finish(reason: FinishReason): void {
    if (!inFlight.delete(settle)) return
    const failure = 'failure' in reason ? reason.failure : undefined
    const outputBytes = Math.max(streamedBytes, content.length > 0 ? bytesOf(content) : 0)
    const charge = wasBilled(failure)
      ? usageOf(request, { reported, outputBytes, hasFailed: failure !== undefined })
      : { usage: undefined, estimated: false }
    report({
      startedAt,
      latencyMs: performance.now() - start,
      ttftMs,
      content,
      ending: reason.kind,
      failure,
      ...charge,
    })
  }

  const settle = () => finish({ kind: 'aborted', failure: ENDED_EARLY })
  inFlight.add(settle)
  try {
    for await (const chunk of respond()) {
      // Before the chunk is passed on, so that the next request already sees this one's spend.
      if (chunk.type === 'finish') finish(chunk.reason)
      else if (chunk.type === 'usage') reported = chunk.usage ?? {}
      else ttftMs ??= performance.now() - start
      if (chunk.type === 'block-end') content.push(chunk.block)
      streamedBytes += Buffer.byteLength(deltaOf(chunk))
      yield chunk
    }
  } finally {
    settle()
  }
}
