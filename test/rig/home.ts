import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parse, stringify } from 'yaml'
import { bundlePath } from '../../cli/os/bundles.ts'
import { withGate } from '../../cli/profile/fail-closed.ts'
import { type App, DEFAULT_PROFILES, STOCK_BUNDLES } from '../../cli/profile/locations.ts'
import { readRecords, recordFiles } from '../../lib/store/jsonl.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { type Script, STOCK_MODEL, scriptedModel } from './model.ts'
import { IS_TEST, type RunOptions, start, supreme } from './process.ts'
import { runtime, SOURCE } from './runtime.ts'
import { scratch, writeFiles } from './scratch.ts'

export const STOCK_ROUTE = `deepseek-official/${STOCK_MODEL}`

export interface HomeOptions {
  /** `none` leaves the bundle out. */
  composition?: 'core' | 'standard' | 'supreme' | 'lab' | 'none'
  /** Top-level keys for our rows, by row id. */
  config?: Record<string, object>
  /** Further patch rows. */
  rows?: object[]
  /** Routes granted $10 a day. */
  grants?: string[]
  /** The dsh to run, where a test is about one release line. */
  source?: 'wheel' | 'npm'
  /** The stock profiles to make. Default: web and headless. */
  profiles?: App[]
  /** The workspace's files. */
  files?: Record<string, string>
}

interface Conversation extends RunOptions {
  profile?: 'headless' | 'web'
  preset?: string
  /** How the person answers approvals. Left out, nobody does. */
  approve?: boolean
  resume?: string
}

/** A patch row that mounts a plugin written in the test. */
export const inlinePlugin = (id: string, source: string) => ({
  insert: [{ id, name: pathToFileURL(join(scratch({ 'plugin.mjs': source }), 'plugin.mjs')).href }],
})

/** dsh's telemetry and its other providers take a fifth of each boot. They are off unless the test names them. */
function unusedRows({ source, config, rows }: HomeOptions) {
  const named = JSON.stringify([config, rows])
  const telemetry = (source ?? SOURCE) === 'npm' ? ['session-telemetry-otel'] : ['otel', 'session-telemetry-otel']
  const ids = [...(named.includes('otel') ? [] : telemetry), ...(named.includes('pi-ai') ? [] : ['llm-pi-ai'])]
  return ids.map((id) => ({ id, disabled: true }))
}

/** The file that turns them off in any other home. Doctor's search for a cause would take each for a suspect. */
export const QUICK_BOOT = { 'cordis.patch.yml': JSON.stringify(unusedRows({})) }

/** A test's dsh starts as the launcher starts it, and with more room between collections. Each saves a tenth. */
const QUICK_START = IS_TEST ? ['--min-semi-space-size=16', bundlePath('start')] : []

function patchRows({ composition = 'standard', config = {}, rows = [] }: HomeOptions) {
  const stock: { id: string; config?: object }[] =
    composition === 'none'
      ? []
      : parse(readFileSync(join(packageRoot, 'compositions', `${composition}.patch.yml`), 'utf8'))
  const stockConfig = (id: string) => stock.find((row) => row.id === id)?.config
  return [
    ...stock,
    ...Object.entries(config).map(([id, keys]) => ({ id, config: { ...stockConfig(id), ...keys } })),
    ...(composition === 'none' ? [] : withGate([], [], [])),
    ...rows,
  ]
}

/** A home whose profiles link this checkout as their bundle: what `setup` makes, without the wait. */
export function linkedHome(options: HomeOptions = {}) {
  const home = scratch()
  const workspace = scratch(options.files)
  const bundle = options.composition === 'none' ? [] : ['dsh-supreme']
  for (const profile of options.profiles ?? DEFAULT_PROFILES) {
    const folder = join(home, 'profiles', profile)
    const manifest = {
      name: `dsh-profile-${profile}`,
      dependencies: Object.fromEntries(bundle.map((name) => [name, `link:${packageRoot}`])),
      dsh: { profile: { bundles: [...STOCK_BUNDLES[profile], ...bundle] } },
    }
    const unused = IS_TEST && profile !== 'sdk-minimal' ? unusedRows(options) : []
    const patch = stringify([...patchRows(options), ...unused])
    writeFiles(folder, { 'package.json': JSON.stringify(manifest), 'cordis.patch.yml': patch })
    mkdirSync(join(folder, 'node_modules'))
    for (const name of bundle) symlinkSync(packageRoot, join(folder, 'node_modules', name), 'junction')
  }
  const grants = (options.grants ?? [STOCK_ROUTE]).map((route) => ({
    v: 1,
    ts: 0,
    action: 'grant',
    route,
    dailyUsd: 10,
  }))
  writeFiles(home, { 'supreme/grants.jsonl': grants.map((grant) => `${JSON.stringify(grant)}\n`).join('') })
  return homeAt(home, workspace, options.source)
}

/** Ways to act on a home and to look at what happened there. */
export function homeAt(home: string, workspace = scratch(), source = SOURCE) {
  const inHome = (options: RunOptions = {}) => ({ cwd: workspace, ...options, env: { DSH_HOME: home, ...options.env } })

  function startDsh(args: string[], options: RunOptions = {}) {
    const { node, entry, path } = runtime(source)
    const PATH = [...path, options.env?.PATH ?? process.env.PATH].join(delimiter)
    return start(node, [...QUICK_START, entry, ...args], inHome({ ...options, env: { ...options.env, PATH } }))
  }

  async function withModel(script: Script, args: string[], options: RunOptions) {
    const model = await scriptedModel(script)
    const result = await startDsh(args, { ...options, env: { ...model.env, ...options.env } }).done
    model.close()
    const { requests, sideRequests, searches } = model
    return { ...result, requests, sideRequests, searches, results: requests.at(-1)?.results ?? [] }
  }

  function records(folder: string) {
    const found: any[] = []
    const path = join(home, 'supreme', folder)
    for (const file of recordFiles(path)) readRecords(join(path, file), (record) => found.push(record))
    return found
  }

  return {
    home,
    workspace,
    startDsh,
    records,
    audit: (event?: string) => records('audit').filter((record) => !event || record.event === event),
    supreme: (args: string[], options?: RunOptions) => supreme(args, inHome(options)),

    /** One real headless turn. `results` are the tool results that the model saw. */
    turn: (script: Script = [], { task = 'Do the task', ...options }: RunOptions & { task?: string } = {}) =>
      withModel(script, ['--profile', 'headless', task], options),

    /** Several prompts and slash commands in one session, or in a new one after `{ workspace }`. `answers` holds how each ended. */
    async converse(
      inputs: (string | { workspace: string })[],
      script: Script = [],
      { profile = 'web', preset, approve, resume, ...options }: Conversation = {},
    ) {
      const report = join(scratch(), 'report.json')
      const driver = {
        id: 'driver',
        name: new URL('driver.ts', import.meta.url).href,
        config: { inputs, preset, approve, resume, report },
      }
      const runner =
        profile === 'web' ? [] : ['headless-startup', 'headless-runner'].map((id) => ({ id, disabled: true }))
      const overlay = join(scratch({ 'overlay.yml': JSON.stringify([...runner, { insert: [driver] }]) }), 'overlay.yml')
      const appArgs = profile === 'web' ? ['--no-open', '--port', '0'] : []
      const result = await withModel(script, ['--profile', profile, '--patch', overlay, ...appArgs], options)
      assert.equal(result.code, 0, result.output)
      return { ...result, ...JSON.parse(readFileSync(report, 'utf8')) }
    },
  }
}
