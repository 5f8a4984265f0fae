import z from '@deepseek-ai/schemastery'
import { type ConfigOf, checked, optional, rowConfig, section, setting, text, wholeNumber } from '../../lib/config.ts'

export const isHttpUrl = (url: string) => /^https?:\/\/[^@/?#]+(?:[/?#]|$)/.test(url) && URL.canParse(url)
const httpUrl = checked(z.string(), 'must be an http or https URL with no password in it.', isHttpUrl)
const headerName = checked(z.string().pattern(/^[\w!#$%&'*+.^`|~-]+$/u), 'not a header name.')
const headerValue = checked(z.string().pattern(/^[\t -~]*$/u), 'must be one line of ASCII text.')

export const Config = rowConfig('supreme-observability', {
  maxFileBytes: setting('A new audit file starts each UTC day, and at this size.', wholeNumber(1000), 5_000_000),
  retentionDays: setting('Audit files older than this are deleted.', wholeNumber(1), 365),
  maxTotalBytes: setting('Above this total, the oldest audit files are deleted.', wholeNumber(1000), 1_000_000_000),
  otlp: section('Trace export to an OTLP/HTTP backend. A key that is left out is read from the `OTEL_*` variables.', {
    endpoint: optional('The base URL; `/v1/traces` is added to its path. Export is off without one.', httpUrl),
    headers: setting('Sent with each request.', z.dict(headerValue, headerName), {}),
    compression: optional('How the JSON body is sent. Default: `none`.', z.union(['none', 'gzip'])),
    serviceName: optional('The `service.name` of every span. Default: `deepseek-harness`.', text),
    serviceVersion: optional('Their `service.version`.', text),
  }),
  langfuse: section('Trace export to Langfuse.', {
    publicKey: optional("The project's public key. Export is off without it.", text),
    secretKey: optional("Best left out: `LANGFUSE_SECRET_KEY` is then read through dsh's credentials.", text),
    baseUrl: setting('The Langfuse server.', httpUrl, 'https://cloud.langfuse.com'),
    release: optional('The release of every trace.', text),
    tags: setting('The tags of every trace.', z.array(text), []),
  }),
  captureContent: setting('Put prompts, replies, tool arguments and results in spans, redacted.', z.boolean(), false),
  batch: section('How spans are batched, for each backend.', {
    maxRecords: setting('Spans in one request.', wholeNumber(1), 256),
    flushIntervalMs: setting('The longest that a span waits.', wholeNumber(1, 3_600_000), 5000),
    maxQueueRecords: setting('Spans that may wait; more are dropped and counted.', wholeNumber(1), 2000),
    exitTimeoutMs: setting('How long an exiting dsh waits for the last spans to be taken.', wholeNumber(0, 4000), 1500),
  }),
  retry: section('Retries of an export that may succeed later.', {
    maxAttempts: setting('Attempts for one batch.', wholeNumber(1), 5),
    baseDelayMs: setting('The first wait, unless the backend sends Retry-After.', wholeNumber(1), 1000),
    factor: setting('Each wait is this many times the last.', z.number().min(1), 2),
    maxDelayMs: setting('The longest such wait.', wholeNumber(1, 3_600_000), 60_000),
  }),
})

export type ObservabilityConfig = ConfigOf<typeof Config>

/** Gives an environment variable, unless it is empty. */
export type Variables = (name: string) => string | undefined

export function isTraced({ otlp, langfuse }: ObservabilityConfig, env: Variables): boolean {
  if (env('OTEL_SDK_DISABLED')?.toLowerCase() === 'true') return false
  const endpoint = otlp.endpoint ?? env('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT') ?? env('OTEL_EXPORTER_OTLP_ENDPOINT')
  return Boolean(endpoint ?? langfuse.publicKey)
}
