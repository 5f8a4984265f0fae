import { spawn } from 'node:child_process'
import { join } from 'node:path'
import { findOnPath } from '../../cli/os/search-path.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { scratch } from './scratch.ts'

export interface RunOptions {
  cwd?: string
  env?: Record<string, string | undefined>
  input?: string
  timeout?: number
}

const NOBODY_LISTENS = 'http://127.0.0.1:9'
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(DSH_|DEEPSEEK_|OTEL_|SUPREME_|GITHUB_|NODE_TEST|FORCE_COLOR|LC_|LANGUAGE)/.test(name),
)

/** The benchmarks share this rig, and must get dsh and the machine as they come. */
export const IS_TEST = 'NODE_TEST_CONTEXT' in process.env

/** For a test that reaches a registry. The others go without, since every Node would parse the certificates. */
export const ONLINE = { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS }

/** No test inherits a real home, key or endpoint. */
export const isolated = {
  ...Object.fromEntries(inherited),
  ...(IS_TEST && { NODE_EXTRA_CA_CERTS: undefined }),
  LANG: 'C.UTF-8',
  DSH_HOME: scratch(),
  DSH_TELEMETRY_DISABLED: '1',
  DEEPSEEK_API_KEY: 'scripted',
  DEEPSEEK_BASE_URL: NOBODY_LISTENS,
  DEEPSEEK_SEARCH_BASE_URL: NOBODY_LISTENS,
  DEEPSEEK_WEB_API_BASE_URL: NOBODY_LISTENS,
  DSH_TELEMETRY_OTLP_URL: NOBODY_LISTENS,
  DSH_PRODUCT_ANALYTICS_OTLP_URL: NOBODY_LISTENS,
  SUPREME_RUNTIME_DIR: join(packageRoot, '.cache', 'runtime'),
  NODE_COMPILE_CACHE: join(packageRoot, '.cache', 'compiled'),
}

export function start(command: string, args: string[], { cwd, env, input, timeout = 180_000 }: RunOptions = {}) {
  const child = spawn(command, args, {
    cwd: cwd ?? scratch(),
    env: { ...isolated, ...env },
    timeout,
    killSignal: 'SIGKILL',
  })
  const output = { stdout: '', stderr: '' }
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text
    })
  }
  child.stdin.on('error', () => {}).end(input)
  const done = new Promise<typeof output & { code: number | null; output: string }>((resolve, reject) => {
    child.on('error', reject).on('close', (code) => resolve({ ...output, code, output: output.stdout + output.stderr }))
  })
  return { child, output, done }
}

export const run = (command: string, args: string[], options?: RunOptions) => start(command, args, options).done

export const CLI = join(packageRoot, 'dist', 'cli', 'main.cjs')

/** Runs the built CLI. */
export const supreme = (args: string[], options?: RunOptions) => run(process.execPath, [CLI, ...args], options)

export async function supremeJson(args: string[], options?: RunOptions) {
  const result = await supreme(['--json', ...args], options)
  return { ...result, json: JSON.parse(result.stdout) }
}

const isRoot = process.getuid?.() === 0

/** The words before a command that must be refused a write. Root writes anywhere, unless it gives that power up. */
export const asOrdinaryUser = isRoot ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-dac_override'] : []
export const cannotBeRefused = process.platform === 'win32' || (isRoot && findOnPath('setpriv').length === 0)
