/** GET as pip would. `fetch` will not do: on Node 20 it knows no proxy, and it refuses an address with a login. */
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import type { IncomingMessage } from 'node:http'
import { unescape as percentDecoded } from 'node:querystring'

interface Download {
  /** Where it came from, after redirects. */
  url: URL
  body: Buffer
}

export interface GetOptions {
  /** An address whose login is sent to its own origin, and to no other. */
  login: URL
  accept: string
  maxMb: number
  signal: AbortSignal
  onBytes?(received: number, total: number): void
}

const MAX_REDIRECTS = 10
const STALL_S = 60

/** The proxy for an address, by pip's rules: a name in NO_PROXY covers its subdomains too. */
export function proxyFor({ protocol, hostname, host }: URL, env = process.env): string | undefined {
  const variable = (name: string) => env[name] || env[name.toUpperCase()]
  const exempt = (variable('no_proxy') ?? '').toLowerCase().split(/[\s,]+/)
  const covers = (name: string) => [hostname, host].some((each) => `.${each}`.endsWith(name.replace(/^\*?\.?/, '.')))
  const isDirect = exempt.some((name) => name === '*' || covers(name))
  const ambient = isDirect ? undefined : variable(`${protocol.slice(0, -1)}_proxy`) || variable('all_proxy')
  const proxy = env.PIP_PROXY || ambient
  return proxy && !proxy.includes('://') ? `http://${proxy}` : proxy
}

async function agentFor(url: URL) {
  const proxy = proxyFor(url)
  if (!proxy) return undefined
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy)) throw new Error('the proxy is not an http or https address')
  if (url.protocol === 'http:') return new (await import('http-proxy-agent')).HttpProxyAgent(proxy)
  return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy)
}

async function send(url: URL, { login, accept, signal }: GetOptions): Promise<IncomingMessage> {
  const own = [url, login].find((each) => each.username && each.origin === url.origin)
  const { get } = url.protocol === 'http:' ? await import('node:http') : await import('node:https')
  const request = get(url.origin + url.pathname + url.search, {
    agent: await agentFor(url),
    auth: own && percentDecoded(`${own.username}:${own.password}`),
    ca: process.env.PIP_CERT ? readFileSync(process.env.PIP_CERT) : undefined,
    headers: { accept, 'user-agent': 'dsh-supreme' },
    signal,
  })
  // A proxy that never answers would outlast the signal.
  const [response] = await once(request, 'response', { signal })
  request.on('error', () => {})
  return response
}

async function bodyOf(response: IncomingMessage, { maxMb, onBytes }: GetOptions, alive: () => void): Promise<Buffer> {
  const total = Number(response.headers['content-length'] ?? 0)
  const chunks: Buffer[] = []
  let received = 0
  try {
    for await (const chunk of response) {
      alive()
      chunks.push(chunk)
      received += chunk.length
      if (received > maxMb * 1e6) break
      onBytes?.(received, total)
    }
  } catch {
    throw new Error(`the download was cut short after ${received} bytes`)
  }
  if (received > maxMb * 1e6) throw new Error(`the answer is over the limit of ${maxMb} MB`)
  return Buffer.concat(chunks)
}

/** Rejects with a cause that holds no part of an address but its host, since a login or a token may be in it. */
export async function get(address: URL, options: GetOptions): Promise<Download> {
  const stalled = new AbortController()
  const timer = setTimeout(() => stalled.abort(), STALL_S * 1000)
  const signal = AbortSignal.any([options.signal, stalled.signal])
  let url = address
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await send(url, { ...options, signal })
      const { statusCode = 0, headers } = response
      if (statusCode === 200) return { url, body: await bodyOf(response, options, () => timer.refresh()) }
      response.destroy()
      if (!headers.location || statusCode >= 400) throw new Error(`the answer was HTTP ${statusCode}`)
      url = new URL(headers.location, url)
    }
    throw new Error(`there were over ${MAX_REDIRECTS} redirects`)
  } catch (error) {
    throw stalled.signal.aborted ? new Error(`nothing arrived for ${STALL_S} s`) : error
  } finally {
    clearTimeout(timer)
  }
}
