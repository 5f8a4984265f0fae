// Ways to break a home that works, each with what every command must then say of the next turn.
import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, utimesSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { utcDay } from '../../../lib/values.ts'
import { inlinePlugin, STOCK_ROUTE } from '../../rig/home.ts'
import { writeFiles } from '../../rig/scratch.ts'
import { logIn } from '../../rig/session-logs.ts'
import { defaultModel, ON_OLD_LINE } from '../../rig/verify.ts'
import { BOM, installed } from './homes.ts'

export interface Fault {
  id: string
  status: 'warn' | 'fail'
  /** What its finding must name. */
  names: RegExp
  /** Default: headless. */
  profile?: 'web'
  /** Whether a turn runs all the same. */
  runs?: boolean
  /** `doctor --fix` mends it. */
  mends?: boolean
  /** Only a boot shows it, so `status` does not. */
  needsBoot?: boolean
  /** Left out where both release lines have it. */
  onOldLine?: boolean
  env?: Record<string, string | undefined>
  make?(home: string): void
}

const TODAY = () => `supreme/spend/${utcDay(Date.now())}.jsonl`

const jsonIn = (home, name) => readdirSync(home).includes(name) && JSON.parse(readFileSync(join(home, name), 'utf8'))

const addRows = (home, rows) =>
  writeFiles(home, { 'cordis.patch.yml': JSON.stringify([...(jsonIn(home, 'cordis.patch.yml') || []), ...rows]) })

/** As dsh's pages save them: in `settings.yaml` on 0.1, and in rows on 0.2. */
function setSections(home, sections) {
  const rows = Object.entries(sections).map(([id, config]) => ({ id, config }))
  if (!ON_OLD_LINE) return addRows(home, rows)
  writeFiles(home, { 'settings.yaml': JSON.stringify({ ...jsonIn(home, 'settings.yaml'), ...sections }, null, 1) })
}

const gateway = { api: 'openai-completions', baseURL: 'http://127.0.0.1:9/v1', models: [{ id: 'm' }] }

const workspace = (path, sessionIds = []) => ({ path, title: 'My title', sessionIds, createdAt: '', updatedAt: '' })

const workspaces =
  (workspaceIds, records = {}, mark = '') =>
  (home) => {
    const global = { initialized: true, workspaceIds }
    const store = { unit: { name: 'workspace', version: 2 }, global, tables: { workspaces: records } }
    writeFiles(home, { 'storages/workspace.json': mark + JSON.stringify(store) })
  }

function oldLock(home, name) {
  writeFiles(home, { [name]: '' })
  utimesSync(join(home, name), 1, 1)
}

const withScript = (name, script) => (home) => {
  const exports = { '.': './index.js', './client': './client.js', './package.json': './package.json' }
  const folder = join(home, 'profiles/web')
  const dsh = { bundle: { patch: 'patch.yml' }, client: { platform: 'web' } }
  writeFiles(folder, { ...installed(name, undefined, { exports, dsh }), [`node_modules/${name}/client.js`]: script })
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  manifest.dsh.profile.bundles.push(name)
  writeFiles(folder, { 'package.json': JSON.stringify(manifest) })
}

export const registering = (id, plugin = '{ apply() {} }') =>
  `window.__ModuleLoader__.load({ id: '${id}', factory: (require) => (${plugin}) })`

const noKey = { id: 'api-key', status: 'warn' } as const
const inWeb = { status: 'fail', profile: 'web', mends: true } as const

export const FAULTS: Record<string, Fault> = {
  'no key': { ...noKey, names: /no API key.*DEEPSEEK_API_KEY/s, env: { DEEPSEEK_API_KEY: undefined } },
  'a key with a space in it': { ...noKey, names: /holds a space/, env: { DEEPSEEK_API_KEY: 'Bearer abc' } },
  'a cap that is used up': {
    id: 'spend',
    status: 'warn',
    names: /grant\.dailyUsd\) is reached.*allow today --usd/s,
    make(home) {
      const record = { v: 1, ts: Date.now(), route: STOCK_ROUTE, usageIn: 1, usageCached: 0, usageOut: 1, costUsd: 11 }
      appendFileSync(join(home, TODAY()), `${JSON.stringify(record)}\n`)
    },
  },
  'a budget of nothing': {
    id: 'spend',
    status: 'warn',
    names: /budget\.dailyUsd\) is reached/,
    make: (home) => addRows(home, [{ id: 'supreme-policy', config: { budget: { dailyUsd: 0 } } }]),
  },
  'a ledger that cannot be used': {
    id: 'spend',
    status: 'fail',
    names: /spend.\d{4}-.*\.jsonl/,
    make(home) {
      rmSync(join(home, TODAY()))
      mkdirSync(join(home, TODAY()))
    },
  },
  'a torn revoke': {
    id: 'spend',
    status: 'warn',
    names: /line \d+ of .*grants\.jsonl is damaged/,
    make: (home) => appendFileSync(join(home, 'supreme/grants.jsonl'), '{"v":1,"ts":2,"action":"rev'),
  },
  'a model with no grant': {
    id: 'route',
    status: 'warn',
    names: /allow route deepseek-official\/deepseek-v4-pro/,
    make: (home) => writeFiles(home, defaultModel({ provider: 'deepseek-official', model: 'deepseek-v4-pro' })),
  },
  'a provider that nothing serves': {
    id: 'route',
    status: 'fail',
    names: /no provider for nope\/x/,
    make: (home) => writeFiles(home, defaultModel({ provider: 'nope', model: 'x' })),
  },
  'a model that its provider does not list': {
    id: 'route',
    status: 'fail',
    names: /good\/typo/,
    make: (home) =>
      setSections(home, {
        'llm-pi-ai': { providers: { good: gateway } },
        'agent-default-model': { provider: 'good', model: 'typo' },
      }),
  },
  'an address without its scheme': {
    id: 'route',
    status: 'fail',
    names: /good\/m fails, because its baseURL, at .*:\d+, is not a web address/,
    make(home) {
      const grant = { v: 1, ts: 1, action: 'grant', route: 'good/m', dailyTokens: 1e6 }
      appendFileSync(join(home, 'supreme/grants.jsonl'), `${JSON.stringify(grant)}\n`)
      setSections(home, {
        'llm-pi-ai': { providers: { good: { ...gateway, baseURL: 'localhost:9/v1' } } },
        'agent-default-model': { provider: 'good', model: 'm' },
      })
    },
  },
  "DeepSeek's address without its scheme": {
    id: 'route',
    status: 'fail',
    names: /DEEPSEEK_BASE_URL is not a web address/,
    env: { DEEPSEEK_BASE_URL: '127.0.0.1:9' },
  },
  'a good provider beside one with a removed key': {
    id: 'route',
    status: 'fail',
    names: /provider "old" sets "provider".*Take "provider" out of old, at .*:\d/s,
    make: (home) =>
      setSections(home, {
        'llm-pi-ai': { providers: { good: gateway, old: { provider: 'openai' } } },
        'agent-default-model': { provider: 'good', model: 'm' },
      }),
  },
  'a router with no candidate to use': {
    id: 'route',
    status: 'warn',
    names: /none of its candidates:\nnope\/x: dsh does not serve it/,
    make: (home) =>
      addRows(home, [
        {
          id: 'supreme-router',
          disabled: false,
          config: { candidates: [{ provider: 'nope', models: [{ model: 'x' }] }] },
        },
      ]),
  },
  'a plugin that approves': {
    id: 'approvals',
    status: 'warn',
    runs: true,
    names: /The plugin gate, .* answers approvals/,
    make: (home) =>
      addRows(home, [
        inlinePlugin('gate', "export const apply = (ctx) => void ctx.on('approval/request', () => 'allowed-once')"),
        inlinePlugin('notifier', "export const apply = (ctx) => void ctx.on('approval/request', (_, next) => next())"),
      ]),
  },
  'a plain log beside a compressed one': {
    id: 'sessions',
    status: 'fail',
    mends: true,
    names: /another encoding:\n.*session\.jsonl$/m,
    make: (home) => writeFiles(dirname(logIn(home)), { 'session.jsonl': 'an export' }),
  },
  "a log outside a session's folder": {
    id: 'sessions',
    status: 'fail',
    mends: true,
    names: /old\.jsonl$/m,
    make: (home) => writeFiles(home, { 'sessions/project/old.jsonl': '{}' }),
  },
  'a log of zero bytes': {
    ...inWeb,
    ...(!ON_OLD_LINE && { status: 'warn', runs: true }),
    id: 'sessions',
    names: /damaged:\n.*zeros.session/,
    make: (home) => writeFiles(home, { 'sessions/project/zeros/session.jsonl.zstd': '\0'.repeat(4096) }),
  },
  'an empty log': {
    ...inWeb,
    id: 'sessions',
    status: 'warn',
    runs: true,
    names: /empty.*:\n.*blank.session/,
    make: (home) => writeFiles(home, { 'sessions/project/blank/session.jsonl.zstd': '' }),
  },
  'a copied session': {
    ...inWeb,
    id: 'sessions',
    names: /second copies.*:\n.* - Copy$/m,
    make: (home) => cpSync(dirname(logIn(home)), `${dirname(logIn(home))} - Copy`, { recursive: true }),
  },
  "a renamed project's folder": {
    ...inWeb,
    id: 'sessions',
    names: /moved or renamed:\n.*--renamed--/,
    make: (home) => renameSync(dirname(dirname(logIn(home))), join(home, 'sessions/--renamed--')),
  },
  'a workspace with no record': {
    ...inWeb,
    id: 'storage',
    names: /workspace gone is listed, but has no record/,
    make: workspaces(['gone', 'a'], { a: workspace('/a') }),
  },
  'workspaces that are unlisted, doubled and share a session': {
    ...inWeb,
    id: 'storage',
    names: /a is listed twice.*b has a record, but is not listed/s,
    make: workspaces(['a', 'a', 'c'], { a: workspace('/a', ['s']), b: workspace('/b', ['s']), c: workspace('/a') }),
  },
  'a mark before the workspace store': {
    ...inWeb,
    id: 'storage',
    names: /workspace\.json starts with a byte order mark/,
    make: workspaces(['a'], { a: workspace('/a') }, BOM),
  },
  'a workspace that only dsh knows to be wrong': {
    ...inWeb,
    id: 'storage',
    mends: false,
    needsBoot: true,
    names: /dsh refuses .*workspace\.json: .*record 'a'/,
    make: workspaces(['a'], { a: { ...workspace('/a'), title: 7 } }),
  },
  'a cache that a crash cut short': {
    ...inWeb,
    id: 'storage',
    onOldLine: true,
    names: /session_projcache\.json is damaged/,
    make: (home) => writeFiles(home, { 'storages/session_projcache.json': '{"unit":{"na' }),
  },
  'a default preset that is gone': {
    ...inWeb,
    id: 'preset',
    mends: false,
    names: /(?:agent-presets\.default|registry\.selectedDefault) \(.*:\d+\) names the preset gone/,
    make: (home) =>
      setSections(
        home,
        ON_OLD_LINE
          ? { 'agent-presets': { default: 'gone' } }
          : { 'agent-preset-registry': { default: 'standard', selectedDefault: 'gone' } },
      ),
  },
  'a default preset that does not load': {
    ...inWeb,
    id: 'preset',
    mends: false,
    needsBoot: true,
    onOldLine: true,
    names: /names the preset mine, which does not load/,
    make(home) {
      writeFiles(home, { '.agent-presets/mine/agent.cordis.yml': '- [' })
      setSections(home, { 'agent-presets': { default: 'mine' } })
    },
  },
  'a section of the settings that dsh drops': {
    id: 'settings',
    status: 'warn',
    runs: true,
    needsBoot: true,
    onOldLine: true,
    names: /ignores all the settings of permission/,
    make: (home) => setSections(home, { permission: { defaultPreset: 'readonly' } }),
  },
  'an old lock on the settings': {
    id: 'locks',
    status: 'warn',
    runs: true,
    mends: true,
    names: /settings\.yaml\.lock is an old lock/,
    make: (home) => oldLock(home, 'settings.yaml.lock'),
  },
  'an old lock on the credentials': {
    ...inWeb,
    id: 'locks',
    onOldLine: false,
    names: /waits for the old lock .*credentials\.yaml\.lock/,
    make: (home) => oldLock(home, '.credentials.yaml.lock'),
  },
  "a plugin's script that registers another name": {
    ...inWeb,
    id: 'web-page',
    needsBoot: true,
    names: /plugin skin .* registers as "skins".*id: skin-row, disabled: true/s,
    make: withScript('skin', registering('skins')),
  },
  "a plugin's script that does not parse": {
    ...inWeb,
    id: 'web-page',
    needsBoot: true,
    names: /plugin theme .* does not parse/,
    make: withScript('theme', 'export const apply = () => {}'),
  },
  "a plugin's script that throws": {
    id: 'web-page',
    status: 'warn',
    profile: 'web',
    needsBoot: true,
    names: /plugin clock, .* throws as it starts: boom/,
    make: withScript('clock', registering('clock', '{ apply() { throw new Error("boom") } }')),
  },
  "a plugin's script that needs a missing service": {
    id: 'web-page',
    status: 'warn',
    profile: 'web',
    needsBoot: true,
    names: /needs noSuchService, which nothing provides/,
    make: withScript(
      'badge',
      registering('badge', '{ inject: ["slots", "noSuchService"], apply() { require("react") } }'),
    ),
  },
}
