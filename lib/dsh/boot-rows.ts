import { join } from 'node:path'
import { CREDENTIALS_FILE, SETTINGS_FILE } from './home.ts'
import type { Line } from './line.ts'

/** What a row is given for one boot. `config` is merged into the row's own. */
export interface RowChange {
  disabled?: true
  config?: Record<string, unknown>
}

interface BootOverride {
  /** The row's id in dsh's own bundles, for a profile whose files could not be read. */
  stockId?: string
  /** `path` is free, in a scratch folder. */
  change(path: string): RowChange
}

export const stockModule = (name: string): string => `@deepseek-ai/${name}`

const off = (): RowChange => ({ disabled: true })

/**
 * What keeps a boot from running a task, opening a browser, taking a fixed port or writing to the home's stores, by
 * module. The web server stays, on a free loopback port, because other people's plugins wait for it.
 */
export const BOOT_OVERRIDES: Record<string, BootOverride> = {
  'dsh-headless/startup': { stockId: 'headless-startup', change: off },
  'dsh-headless': { stockId: 'headless-runner', change: off },
  'dsh-host-webserver': { stockId: 'webserver', change: () => ({ config: { host: '127.0.0.1', port: 0 } }) },
  'dsh-web-app': { stockId: 'web-runtime', change: () => ({ config: { openBrowser: false, printUrl: false } }) },
  'dsh-session-persistence-jsonl': { stockId: 'session-persistence-jsonl', change: (root) => ({ config: { root } }) },
  'dsh-session-persistence-sqlite': { change: (path) => ({ config: { path } }) },
  // Scratch sessions need not survive a crash, and syncing them before every step is half of a scenario's time.
  'dsh-session-checkpoint-policy': { change: off },
  'dsh-session-query-sqlite': { change: () => ({ config: { path: ':memory:', openAt: 'never' } }) },
  'dsh-storage-json': { stockId: 'storage-json', change: (root) => ({ config: { root } }) },
  'dsh-storage-sqlite': { change: (path) => ({ config: { path } }) },
}

/** These only keep the web page up to date, with a `git` process and a file for each turn. No gate depends on them. */
export const PAGE_BOOKKEEPING = ['dsh-workspace-changes', 'dsh-session-projection-cache'].map(stockModule)

/** As it boots, 0.2 renames a home's `settings.yaml` and imports it. 0.1 reads that file with another module. */
export const SETTINGS_IMPORTER = { module: 'dsh-settings', service: 'settings' }

/** As it boots, 0.2 rewrites this module's file in a layout that 0.1 cannot read, and adds the web app's secret. */
export const CREDENTIALS_MODULE = 'dsh-credentials-local'

export const credentialsFile = (home: string): string => join(home, CREDENTIALS_FILE)
export const settingsFile = (home: string): string => join(home, SETTINGS_FILE)

interface RequiredKey {
  module: string
  key: string
  expected: string
  accepts(value: unknown): boolean
  /** Left out where both lines ask for it. */
  line?: Line
}

const isText = (value: unknown) => typeof value === 'string' && value !== ''

export const isPort = (value: unknown): value is number =>
  Number.isInteger(value) && Number(value) >= 0 && Number(value) <= 65_535

/** What dsh asks of the keys that `BOOT_OVERRIDES` replace, and that a boot with them therefore does not judge. */
export const REQUIRED_KEYS: readonly RequiredKey[] = [
  {
    module: 'dsh-host-webserver',
    key: 'host',
    expected: '127.0.0.1 or 0.0.0.0',
    accepts: (value) => value === '127.0.0.1' || value === '0.0.0.0',
    line: '0.1',
  },
  {
    module: 'dsh-host-webserver',
    key: 'host',
    expected: "the IP address of one of this machine's interfaces",
    accepts: (value) => /^(?:\d+(?:\.\d+){3}|.*:.*)$/.test(String(value)) && !/^[0.:]+$/.test(String(value)),
    line: '0.2',
  },
  { module: 'dsh-host-webserver', key: 'port', expected: 'a port number', accepts: isPort },
  { module: 'dsh-session-persistence-jsonl', key: 'root', expected: 'a folder', accepts: isText },
  { module: 'dsh-storage-json', key: 'root', expected: 'a folder', accepts: isText },
  { module: 'dsh-headless', key: 'task', expected: 'the task', accepts: isText },
]

/** With one of these off, a profile boots and then takes no task. */
export const APP_MODULES = [
  'dsh-headless/startup',
  'dsh-headless',
  'dsh-sdk-app',
  'dsh-sdk-jsonrpc-server',
  'dsh-acp-app',
  'dsh-acp',
]

/** The keys whose text goes into the system prompt: 0.1's, then 0.2's, then those of a preset's persona on 0.2. */
export const PERSONA_KEYS = ['persona', 'personaPrefix', 'personaSuffix', 'prefix', 'suffix']
