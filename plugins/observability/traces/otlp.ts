import { PACKAGE_NAME, VERSION } from '../../../lib/vocabulary.ts'

export type Attributes = Record<string, string | number | string[] | undefined>

export interface Span {
  traceId: string
  spanId: string
  parentSpanId: string | undefined
  name: string
  startMs: number
  endMs: number
  attributes: Attributes
  /** A failure's code. Its message could quote content, so it stays behind. */
  error?: string | undefined
}

const KIND = { internal: 1, client: 3 }
const STATUS_ERROR = 2

function anyValue(value: string | number | string[]): object {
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
export const encodeSpans = (spans: Span[], resource: Attributes): string =>
  JSON.stringify({
    resourceSpans: [
      {
        resource: { attributes: keyValues(resource) },
        scopeSpans: [{ scope: { name: PACKAGE_NAME, version: VERSION }, spans: spans.map(encodeSpan) }],
      },
    ],
  })
