import assert from 'node:assert/strict'
import { connect } from 'node:net'
import { pipeline } from 'node:stream'
import { describe, test } from 'node:test'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { realHome } from '../rig/installation.ts'
import { bash, scriptedModel } from '../rig/model.ts'
import { CLI, start } from '../rig/process.ts'
import { runtime, runtimeEnv } from '../rig/runtime.ts'
import { scratch } from '../rig/scratch.ts'
import { serve } from '../rig/server.ts'
import { until } from '../rig/until.ts'

const standIn = (source: string) =>
  scratch({
    'package.json': JSON.stringify({
      name: '@deepseek-ai/dsh',
      version: '1.0.0',
      bin: 'bin.js',
      engines: { node: '*' },
    }),
    'bin.js': source,
  })

// A newer Node replaces itself with dsh; an older one has to stand between dsh and the caller.
for (const [name, node] of Object.entries({ 'this Node': process.execPath, "dsh's Node": runtime().node })) {
  describe(`on ${name}`, () => {
    const { home } = realHome()
    const begin = (source: string, args: string[], input?: string) =>
      start(node, [CLI, '--home', home, '--dsh', standIn(source), 'dsh', ...args], { input })

    test('arguments, input, the home and the exit code pass through', async () => {
      const args = ['--json', '--help', 'a "b" $c', '']
      const source = `
        console.log(JSON.stringify([process.argv.slice(2), process.env.DSH_HOME, require('fs').readFileSync(0, 'utf8')]))
        process.exitCode = 7`
      const { code, stdout, stderr } = await begin(source, args, 'typed').done
      assert.deepEqual([code, JSON.parse(stdout), stderr], [7, [args, home, 'typed'], ''])
    })

    test('a signal reaches dsh', { skip: process.platform === 'win32' }, async () => {
      const source = `process.on('SIGTERM', () => process.exit(9)); setTimeout(() => {}, 6e4); console.log('up')`
      const { child, output, done } = begin(source, [])
      await until(() => output.stdout, 'dsh is up')
      child.kill('SIGTERM')
      assert.equal((await done).code, 9)
    })
  })
}

test("the agent's commands keep the user's PATH order, and an ungoverned profile is called so", async () => {
  const DSH_UPSTREAM_ROOT = standIn('console.log(process.env.PATH)')
  const PATH = scratch()
  const { stdout, stderr } = await realHome().supreme(['dsh', 'web'], { env: { DSH_UPSTREAM_ROOT, PATH } })
  assert.ok(stdout.startsWith(PATH), stdout)
  assert.match(stderr, /"web" is NOT governed.* setup --profile web/)
})

test("dsh 0.1 goes through the proxy, but not to this machine, and the agent's commands get no setting of ours", async () => {
  const [model, local] = [
    await scriptedModel([bash('env | grep -i proxy')]),
    await serve((_, response) => response.end()),
  ]
  // A proxy on loopback, which takes every tunnel to the scripted model. The name `model.invalid` is never looked up.
  const proxy = await serve((_, response) => response.writeHead(502).end())
  const tunnels: string[] = []
  proxy.server.on('connect', ({ url }, client) => {
    tunnels.push(url)
    const server = connect(Number(new URL(model.url).port), '127.0.0.1')
    client.write('HTTP/1.1 200 OK\r\n\r\n')
    pipeline(client, server, client, () => {})
  })
  const callsLocal = inlinePlugin('local', `export const apply = async () => void (await fetch('${local.url}'))`)
  const dsh = linkedHome({ source: 'npm', profiles: ['headless'], rows: [callsLocal] })
  const variables = { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url }
  const env = { ...runtimeEnv('npm'), ...variables, DEEPSEEK_BASE_URL: 'http://model.invalid' }
  const { code, output } = await dsh.supreme(['dsh', '--profile', 'headless', 'task'], { env })
  assert.equal(code, 0, output)
  assert.deepEqual([...new Set(tunnels)], ['model.invalid:80'])
  const seen = model.requests.at(-1).results[0].match(/^(?!npm_)\w*proxy\w*(?==)/gim)
  assert.deepEqual(seen.sort(), Object.keys(variables).sort())

  const explained = JSON.parse((await dsh.supreme(['doctor', '--quick', '--json'], { env })).stdout)
  const { detail, fix } = explained.checks.find(({ id }) => id === 'proxy')
  assert.match(
    `${detail}\n${fix}`,
    /0\.1 ignores HTTPS_PROXY.*\nSet NODE_USE_ENV_PROXY=1, or start dsh with: .* dsh web$/,
  )
})
