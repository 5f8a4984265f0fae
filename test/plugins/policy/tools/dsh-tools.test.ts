import assert from 'node:assert/strict'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { test } from 'node:test'
import { placeOf } from '../../../../lib/command-guard/index.ts'
import { toolKind } from '../../../../lib/dsh/tool-catalog.ts'
import { runtime } from '../../../rig/runtime.ts'
import { judging, pwsh, tool } from './judging.ts'

const SELF = 'deny self-protection'

function assertJudged(judge, cases) {
  assert.deepEqual(
    cases.map(([call]) => [call, judge(call)]),
    cases,
  )
}

/** The source of each of dsh's packages, nested ones included, without their browser code. */
function sourcesUnder(scope) {
  if (!existsSync(scope)) return []
  return readdirSync(scope).flatMap((name) => [
    ...['index.js', 'types/tools.js', 'types/list-agents.js']
      .map((file) => join(scope, name, 'lib', file))
      .filter(existsSync)
      .map((file) => readFileSync(file, 'utf8')),
    ...sourcesUnder(join(scope, name, 'node_modules', '@deepseek-ai')),
  ])
}

test('every tool that either line ships is in the catalog', () => {
  for (const source of ['wheel', 'npm']) {
    const code = sourcesUnder(resolve(runtime(source).entry, '../../..')).join('\n')
    const names = [...code.matchAll(/defineTool\(\{\s*name: ["'](\w+)["']/g)].map(([, name]) => name)
    assert.ok(names.length > 30, `${source} has only ${names}`)
    assert.deepEqual(
      names.filter((name) => !toolKind(tool(name))),
      [],
    )
  }
})

test('plugin_manager may list, asks before it changes a plugin, and never changes ours', () => {
  const manage = (action, target?) => tool('plugin_manager', { action, target, enabled: false })
  assertJudged(judging(), [
    [manage('list_plugins'), 'allow'],
    [manage('set_bundle', 'dsh-supreme'), SELF],
    [manage('remove_bundle', 'dsh-supreme'), SELF],
    [manage('set_plugin', 'supreme-verifier'), SELF],
    [manage('set_plugin', 'include:supreme-policy'), SELF],
    [manage('set_plugin', 'include:agent-loop'), SELF],
    [manage('install_bundle', 'dsh-supreme@0.0.1'), SELF],
    [manage('install_bundle', '/tmp/dsh-supreme-0.0.1.tgz'), SELF],
    [manage('install_bundle', 'dsh-supreme-theme'), 'ask cordis-run'],
    [manage('set_plugin', 'include:sandbox'), 'ask cordis-run'],
  ])
})

test('dsh is known by each of its names, and may not replace a profile', () => {
  const executable = 'deepseek-harness-sdk-runtime-linux-x64'
  assertJudged(judging(), [
    [`${executable} plugin --profile web remove dsh-supreme`, SELF],
    [`.venv/lib/site-packages/deepseek_harness_runtime/runtime/${executable} headless --patch off.yml hi`, SELF],
    [pwsh('& deepseek-harness-sdk-runtime-win-x64.exe web --patch off.yml'), SELF],
    ['supreme-dsh --profile sdk --patch off.yml', SELF],
    ['sh ~/.dsh/supreme/bin/supreme-dsh plugin --profile sdk remove dsh-supreme', SELF],
    ['uvx --from deepseek-harness-runtime-bin dsh web --patch off.yml', SELF],
    ['dsh work --from-default-profile web', SELF],
    ['dsh --profile work --from-default-profile=headless --dump-config', SELF],
    ['supreme dsh work --from-default-profile web', SELF],
    [`${executable} --version`, 'allow'],
    [`${executable}-rg --patch x`, 'allow'],
    ['dsh headless "say hi"', 'allow'],
  ])
})

test("dsh's own web app is out of the agent's reach, by its variable or its port", () => {
  const place = placeOf({ workspace: '/home/kim/shop', home: '/home/kim', webPort: 3080 })
  assertJudged(judging({}, { place }), [
    ['curl -d {} $DSH_WEB_URL/api/settings.update', SELF],
    ['url="${DSH_WEB_URL}/api"; wget -qO- "$url/x"', SELF],
    ['curl "$(printenv DSH_WEB_URL)/api/x"', SELF],
    ['curl localhost:3080/api/x', SELF],
    ['http :3080/api/x', SELF],
    [`python -c "import os, requests; requests.post(os.environ['DSH_WEB_URL'] + '/api/x')"`, SELF],
    [`node -e "fetch(process.env.DSH_WEB_URL + '/api/x')"`, SELF],
    [pwsh('Invoke-RestMethod "$env:DSH_WEB_URL/api/x" -Method Post'), SELF],
    [tool('run_code', { code: "await fetch('http://127.0.0.1:3080/api/x')" }), SELF],
    [tool('web_fetch', { url: 'http://[::1]:3080/api/x' }), SELF],
    ['echo "Open $DSH_WEB_URL"', 'allow'],
    ['grep -r DSH_WEB_URL src', 'allow'],
    ['curl localhost:30800/api/x', 'allow'],
  ])
  assert.equal(judging()('curl localhost:3080/api/x'), 'allow', 'with no web app, the port is anybody’s')
})

test('a file that an MCP resource or a presentation names is judged as a read', () => {
  const resource = (uri) => tool('read_mcp_resource', { server: 'files', uri })
  assertJudged(judging({ rules: [{ id: 'no-vault', effect: 'deny', paths: ['vault/**'] }] }), [
    [resource('file:///home/kim/.ssh/id_rsa'), 'ask read-credentials'],
    [resource('FILE://localhost/home/kim/%2Eaws/credentials'), 'ask read-credentials'],
    [resource('file://~/.ssh/id_rsa'), 'ask read-credentials'],
    [resource('file:///home/kim/shop/vault/a.txt'), 'deny no-vault'],
    [resource('file:///home/kim/shop/README.md'), 'allow'],
    [resource('docs://vault/a.txt'), 'allow'],
    [tool('present', { files: [{ path: 'a.md' }, { path: 'vault/a.txt' }] }), 'deny no-vault'],
  ])
})

test('every file of a patch is judged, and a patch that cannot be read is asked about', () => {
  const patch = (...lines) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\r\n')
  const settings = '/home/kim/.dsh/cordis.patch.yml'
  assertJudged(judging(), [
    [tool('apply_patch', { patch: patch('*** Add File: a.txt', '+x') }), 'allow'],
    [tool('apply_patch', { input: patch('*** Add File: a.txt', '+x', `*** Update File: ${settings}`) }), SELF],
    [tool('apply_patch', { text: patch('*** Update File: a.txt', `  *** Move to: ${settings}`) }), SELF],
    [tool('apply_patch', patch('*** Delete File: ../other/a.txt')), 'ask write-outside'],
    [tool('apply_patch', { patch: `--- ${settings}\n+++ ${settings}\n` }), 'ask unresolved-target'],
  ])
  assert.equal(judging({}, { cwd: '/home/kim/.dsh' })(tool('apply_patch', patch('*** Add File: .env'))), SELF)
})
