// The OTLP backend's settings: our config, over the variables of the OpenTelemetry exporter specification.
import { unescape as percentDecoded } from 'node:querystring'
import { isHttpUrl, type ObservabilityConfig, type Variables } from '../config.ts'

export interface OtlpTarget {
  url: string
  headers: Record<string, string>
  gzip: boolean
  timeoutMs: number | undefined
}

/** `a=1,b=2`, percent-encoded. A value may hold `=`, as base64 does. */
const pairsIn = (list = ''): [string, string][] =>
  list.split(',').flatMap((pair) => {
    const [, key, value = ''] = /^\s*([^=\s]+)\s*=(.*)$/.exec(pair) ?? []
    return key ? [[percentDecoded(key), percentDecoded(value.trim())]] : []
  })

/** Adds to the path, and leaves the query where it is. */
export function urlUnder(base: string, path: string): string {
  const url = new URL(base)
  const folder = url.pathname.replace(/\/+$/, '')
  url.pathname = folder.endsWith(path) ? folder : folder + path
  return url.href
}

export function resourceOf({ serviceName, serviceVersion }: ObservabilityConfig['otlp'], env: Variables) {
  const attributes = Object.fromEntries(pairsIn(env('OTEL_RESOURCE_ATTRIBUTES')))
  return {
    ...attributes,
    'service.name': serviceName ?? env('OTEL_SERVICE_NAME') ?? attributes['service.name'] ?? 'deepseek-harness',
    'service.version': serviceVersion ?? attributes['service.version'],
  }
}

const optionOf = (env: Variables, name: string) =>
  env(`OTEL_EXPORTER_OTLP_TRACES_${name}`) ?? env(`OTEL_EXPORTER_OTLP_${name}`)

/** Throws where the variables ask for traces that we cannot send. No message quotes a URL, which may hold a token. */
function urlFromVariables(env: Variables): string | undefined {
  const endpoint = optionOf(env, 'ENDPOINT')
  const exporters = env('OTEL_TRACES_EXPORTER')
    ?.toLowerCase()
    .split(/\s*,\s*/) ?? ['otlp']
  if (!endpoint || !exporters.includes('otlp')) return undefined
  if (optionOf(env, 'PROTOCOL')?.toLowerCase() === 'grpc') {
    throw new Error('the OTEL_ variables ask for gRPC. Name the HTTP endpoint, with the protocol http/json.')
  }
  if (!isHttpUrl(endpoint)) {
    throw new Error('the endpoint in the OTEL_ variables must be an http or https URL with no password in it.')
  }
  return env('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT') ?? urlUnder(endpoint, '/v1/traces')
}

/** The variables' headers hold the token for the variables' endpoint, so no other server gets them. */
function variablesApplyTo(url: string, env: Variables): boolean {
  const theirs = optionOf(env, 'ENDPOINT') ?? url
  return URL.canParse(theirs) && new URL(theirs).origin === new URL(url).origin
}

export function otlpTargetOf(otlp: ObservabilityConfig['otlp'], env: Variables): OtlpTarget | undefined {
  const url = otlp.endpoint ? urlUnder(otlp.endpoint, '/v1/traces') : urlFromVariables(env)
  if (!url) return undefined
  const option = (name: string) => (variablesApplyTo(url, env) ? optionOf(env, name) : undefined)
  const headers = [...pairsIn(option('HEADERS')), ...Object.entries(otlp.headers)]
  const timeout = option('TIMEOUT')?.match(/^[1-9]\d{0,8}$/)?.[0]
  return {
    url,
    headers: Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value])),
    gzip: (otlp.compression ?? option('COMPRESSION')?.toLowerCase()) === 'gzip',
    timeoutMs: timeout ? Number(timeout) : undefined,
  }
}
