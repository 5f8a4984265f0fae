import assert from 'node:assert/strict'
import { test } from 'node:test'
import { proxyFor } from '../../../cli/runtime/provision/wheel/http.ts'
import { downloadWheel } from '../../../cli/runtime/provision/wheel/package-index.ts'
import { sha256 } from '../../../lib/values.ts'
import { sendJson, serve } from '../../rig/server.ts'

const BYTES = 'the bytes of a wheel'
const wheel = { name: 'deepseek_harness_runtime_bin-1.0+local-py3-none-any.whl', sha256: sha256(BYTES) }
const LOGIN = 'me%40corp:p%2Fss%@'
const BASIC = `Basic ${btoa('me@corp:p/ss%')}`
const download = async () => String(await downloadWheel(wheel, () => {}))
const withLogin = (url: string) => url.replace('//', `//${LOGIN}`)

test.beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/^PIP_|_proxy$/i.test(name)) delete process.env[name]
})

/** Answers a page with `page`, and anything else with the wheel. */
async function index(page: (response) => unknown) {
  const seen: (string | undefined)[][] = []
  const { url } = await serve((_body, response, { url = '', headers }) => {
    seen.push([url, headers.authorization])
    return url.endsWith('/') ? page(response) : response.end(BYTES)
  })
  return { url, seen }
}

const escaped = encodeURIComponent(wheel.name)
const PAGES = {
  JSON: (response) => sendJson(response, { files: [{ url: 'other.whl' }, { url: `../../f/${escaped}?a=1&b=2` }] }),
  HTML: (response) =>
    response.end(`<a href='other.whl'>x</a>\r\n<A data-x="&gt;=3" HREF="/f/${escaped}?a=1&amp;b=2#sha256=0">x</A>`),
}

for (const [form, page] of Object.entries(PAGES)) {
  test(`a wheel is found in an index's ${form}, and its login is sent with both requests`, async () => {
    const { url, seen } = await index(page)
    process.env.PIP_INDEX_URL = `${withLogin(url)}/simple${form === 'JSON' ? '/' : ''}`
    assert.equal(await download(), BYTES)
    assert.deepEqual(seen, [
      ['/simple/deepseek-harness-runtime-bin/', BASIC],
      [`/f/${escaped}?a=1&b=2`, BASIC],
    ])
  })
}

test('links are read from where a redirect led, and the login does not follow to another origin', async () => {
  const mirror = await index((response) => response.end(`<a href="${escaped}">`))
  const first = await index((response) => response.writeHead(302, { location: `${mirror.url}/moved/` }).end())
  process.env.PIP_INDEX_URL = withLogin(first.url)
  assert.equal(await download(), BYTES)
  assert.deepEqual(mirror.seen, [
    ['/moved/', undefined],
    [`/moved/${escaped}`, undefined],
  ])
})

test('requests go through the proxy, with its login', async () => {
  const seen: unknown[] = []
  const proxy = await serve((_body, response, { url = '', headers }) => {
    seen.push([url, headers['proxy-authorization']])
    response.end(url.endsWith('/') ? `<a href="https://127.0.0.1:9/${escaped}">` : '')
  })
  proxy.server.on('connect', ({ url, headers }, socket) => {
    seen.push([url, headers['proxy-authorization']])
    socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n')
  })
  const address = proxy.url.replace('//', '//me:secret@')
  Object.assign(process.env, { PIP_INDEX_URL: 'http://127.0.0.1:9', http_proxy: address, HTTPS_PROXY: address })
  await assert.rejects(download(), { message: /from 127\.0\.0\.1:9: the answer was HTTP 407\.$/, fix: /HTTPS_PROXY/ })
  const basic = `Basic ${btoa('me:secret')}`
  assert.deepEqual(seen, [
    ['http://127.0.0.1:9/deepseek-harness-runtime-bin/', basic],
    ['127.0.0.1:9', basic],
  ])
})

test('a proxy is chosen as pip chooses it', () => {
  const url = new URL('https://pypi.corp.example:8443/simple')
  const chosen = (env) => proxyFor(url, { HTTPS_PROXY: 'gate:3128', ...env })
  for (const NO_PROXY of ['', 'orp.example', 'corp.example:1', 'a,,b'])
    assert.equal(chosen({ NO_PROXY }), 'http://gate:3128')
  for (const no_proxy of ['*', 'a, Corp.Example', '.example', '*.example', 'pypi.corp.example:8443']) {
    assert.equal(chosen({ no_proxy }), undefined, no_proxy)
  }
  assert.equal(chosen({ PIP_PROXY: 'https://own', NO_PROXY: '*' }), 'https://own')
  assert.equal(proxyFor(url, { HTTP_PROXY: 'http://plain', ALL_PROXY: 'http://all' }), 'http://all')
})

test('an address that cannot be used is named by its variable, never quoted', async () => {
  for (const [env, expected] of [
    [{ PIP_INDEX_URL: 'https://me:hush#hush@127.0.0.1:9/simple' }, /^PIP_INDEX_URL is not an http or https address\.$/],
    [{ PIP_INDEX_URL: 'file:///hush' }, /^PIP_INDEX_URL is not/],
    [{ PIP_INDEX_URL: 'http://127.0.0.1:9/hush', ALL_PROXY: 'socks5://me:hush@127.0.0.1:9' }, /proxy is not an http/],
  ] as const) {
    Object.assign(process.env, env)
    const { message, fix } = await download().catch((error) => error)
    assert.match(message, expected)
    assert.doesNotMatch(message + fix, /hush/)
  }
})
