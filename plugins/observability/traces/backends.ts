import { gzipSync } from 'node:zlib'
import { PACKAGE_NAME, VERSION } from '../../../lib/vocabulary.ts'
import type { ObservabilityConfig } from '../config.ts'
import { type OtlpTarget, urlUnder } from './otlp-settings.ts'

export type Attributes = Record<string, string | number | boolean | string[] | undefined>

export interface Span {
  traceId: string
  spanId: string
  parentSpanId: string | undefined
  name: string
  startMs: number
  endMs: number
  attributes: Attributes
  /** A failure's code. Its message could quote content, so it is not sent. */
  error?: string | undefined
}

const KIND = { internal: 1, client: 3 }
const STATUS_ERROR = 2

function anyValue(value: string | number | boolean | string[]): object {
  if (typeof value === 'boolean') return { boolValue: value }
  if (typeof value === 'string') return { stringValue: value }
  if (typeof value === 'number') return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value }
  return { arrayValue: { values: value.map(anyValue) } }
}

const keyValues = (attributes: Attributes) =>
  Object.entries(attributes).flatMap(([key, value]) => (value === undefined ? [] : { key, value: anyValue(value) }))

const unixNano = (ms: number) => `${Math.round(ms * 1000)}000`

const encodeSpan = ({ startMs, endMs, attributes, error, ...identity }: Span) => ({
  ...identity,
  kind: attributes['gen_ai.operation.name'] === 'chat' ? KIND.client : KIND.internal,
  startTimeUnixNano: unixNano(startMs),
  endTimeUnixNano: unixNano(endMs),
  attributes: keyValues({ ...attributes, 'error.type': error }),
  status: error ? { code: STATUS_ERROR, message: error } : undefined,
})

/** The body of an OTLP/HTTP JSON export request. */
const encodeSpans = (spans: Span[], resource: Attributes): string =>
  JSON.stringify({
    resourceSpans: [
      {
        resource: { attributes: keyValues(resource) },
        scopeSpans: [{ scope: { name: PACKAGE_NAME, version: VERSION }, spans: spans.map(encodeSpan) }],
      },
    ],
  })

export interface Backend {
  name: string
  url: string
  timeoutMs?: number | undefined
  /** Throws when the batch can never be sent. */
  request(spans: Span[]): Promise<{ headers: Record<string, string>; body: string | Buffer }>
}

const JSON_BODY = { 'content-type': 'application/json' }
const USER_AGENT = { 'user-agent': `${PACKAGE_NAME}/${VERSION} (OTLP exporter; JavaScript)` }
const OBSERVATION_TYPES: Record<string, string> = { invoke_agent: 'agent', chat: 'generation', execute_tool: 'tool' }

/** Langfuse adds up its usage buckets, so there the cached tokens must not be counted as input too. */
function langfuseAttributes(
  { attributes, startMs }: Span,
  { release, tags }: ObservabilityConfig['langfuse'],
): Attributes {
  const input = Number(attributes['gen_ai.usage.input_tokens'])
  const cached = Number(attributes['gen_ai.usage.cache_read.input_tokens'])
  const written = Number(attributes['gen_ai.usage.cache_write.input_tokens'] ?? 0)
  const firstChunkMs = startMs + Number(attributes['gen_ai.response.time_to_first_chunk']) * 1000
  const output = Number(attributes['gen_ai.usage.output_tokens'])
  const cost = attributes['dsh.cost_usd']
  return {
    ...attributes,
    'langfuse.release': release,
    'langfuse.trace.tags': tags.length > 0 ? tags : undefined,
    'langfuse.observation.type': OBSERVATION_TYPES[String(attributes['gen_ai.operation.name'])] ?? 'span',
    'langfuse.observation.usage_details': Number.isNaN(input)
      ? undefined
      : JSON.stringify({
          input: input - cached - written,
          input_cached_tokens: cached,
          input_cache_creation: written || undefined,
          output,
        }),
    'langfuse.observation.completion_start_time': firstChunkMs ? JSON.stringify(new Date(firstChunkMs)) : undefined,
    'langfuse.observation.cost_details': cost === undefined ? undefined : JSON.stringify({ total: cost }),
    'langfuse.observation.input': attributes['gen_ai.input.messages'] ?? attributes['gen_ai.tool.call.arguments'],
    'langfuse.observation.output': attributes['gen_ai.output.messages'] ?? attributes['gen_ai.tool.call.result'],
  }
}

export const otlpBackend = ({ url, timeoutMs, gzip, headers: given }: OtlpTarget, resource: Attributes): Backend => ({
  name: 'otlp',
  url,
  timeoutMs,
  async request(spans) {
    const headers = { ...USER_AGENT, ...given, ...JSON_BODY }
    const body = encodeSpans(spans, resource)
    return gzip ? { headers: { ...headers, 'content-encoding': 'gzip' }, body: gzipSync(body) } : { headers, body }
  },
})

export const langfuseBackend = (
  langfuse: ObservabilityConfig['langfuse'],
  resource: Attributes,
  storedKey: () => Promise<string | undefined>,
): Backend => ({
  name: 'langfuse',
  url: urlUnder(langfuse.baseUrl, '/api/public/otel/v1/traces'),
  async request(spans) {
    const secretKey = langfuse.secretKey ?? (await storedKey())
    if (!secretKey) throw new Error('LANGFUSE_SECRET_KEY is not set')
    const authorization = `Basic ${Buffer.from(`${langfuse.publicKey}:${secretKey}`).toString('base64')}`
    const marked = spans.map((span) => ({ ...span, attributes: langfuseAttributes(span, langfuse) }))
    return {
      headers: { ...USER_AGENT, ...JSON_BODY, authorization, 'x-langfuse-ingestion-version': '4' },
      body: encodeSpans(marked, resource),
    }
  },
})
