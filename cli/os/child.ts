import { Failure } from './failure.ts'
import { STOP_SIGNALS, spawnTree } from './spawn.ts'

export interface ChildOptions {
  cwd?: string
  env?: NodeJS.ProcessEnv
  /** After this long the child and all that it started are killed. Default: two minutes. */
  deadlineMs?: number
  /** Leaves its input open, for a server that ends with it. Nothing is written there. */
  holdInput?: boolean
  /** On Windows, it inherits our console, which dsh's sandbox needs for the commands that it starts. */
  sharesConsole?: boolean
  /** Kills it early. */
  signal?: AbortSignal
  /** Sees both streams as they arrive. */
  onOutput?(text: string): void
}

export interface ChildResult {
  /** Null if it never started or was killed. */
  code: number | null
  stdout: string
  stderr: string
  /** Both streams in the order they came: pnpm prints its errors on stdout. */
  output: string
  timedOut: boolean
  /** How it ended, to follow its name: "exited with code 1", "did not finish in 60 s". */
  ending: string
}

/** Of each stream only the end is kept, where a failure shows. */
const KEPT_CHARACTERS = 4 << 20
/** A process that left the tree may hold the streams open for ever. */
const STREAM_GRACE_MS = 2000

const running = new Set<() => void>()
let interrupted = false

function interrupt(): void {
  interrupted = true
  for (const kill of running) kill()
}

/** While children run, a signal stops them and not us, so that the caller can undo its work. */
function killOnSignal(kill: () => void): () => void {
  if (running.size === 0) for (const signal of STOP_SIGNALS) process.on(signal, interrupt)
  running.add(kill)
  return () => {
    running.delete(kill)
    if (running.size === 0 && !interrupted) for (const signal of STOP_SIGNALS) process.off(signal, interrupt)
  }
}

const interruption = () => new Failure('interrupted', 'Stopped before it finished.', 'Run the same command again.')

/** Work of our own that Ctrl-C stops as it stops a child. */
export async function interruptible<Value>(work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  if (interrupted) throw interruption()
  const stop = new AbortController()
  const release = killOnSignal(() => stop.abort())
  return work(stop.signal).finally(() => {
    release()
    if (interrupted) throw interruption()
  })
}

/** Runs a program to its end, with no input. Rejects only on Ctrl-C; any other ending is in the result. */
export async function runChild(
  command: string,
  args: readonly string[],
  { cwd, env, deadlineMs = 120_000, holdInput, sharesConsole, signal, onOutput }: ChildOptions = {},
): Promise<ChildResult> {
  if (interrupted) throw interruption()
  const input = holdInput ? 'pipe' : 'ignore'
  const { child, killTree } = spawnTree(command, args, {
    cwd,
    env,
    stdio: [input, 'pipe', 'pipe'],
    windowsHide: !sharesConsole,
  })
  const result: ChildResult = { code: null, stdout: '', stderr: '', output: '', timedOut: false, ending: '' }
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream]?.setEncoding('utf8').on('data', (text: string) => {
      for (const kept of [stream, 'output'] as const) {
        result[kept] += text
        if (result[kept].length > 2 * KEPT_CHARACTERS) result[kept] = result[kept].slice(-KEPT_CHARACTERS)
      }
      onOutput?.(text)
    })
  }
  const release = killOnSignal(killTree)
  signal?.addEventListener('abort', killTree)
  const deadline = setTimeout(() => {
    result.timedOut = true
    result.ending = `did not finish in ${deadlineMs / 1000} s`
    killTree()
  }, deadlineMs)

  await new Promise((resolve) => {
    child.on('close', resolve)
    child.on('error', (error) => {
      result.ending = `could not start (${error.message})`
    })
    child.on('exit', (code, killedBy) => {
      clearTimeout(deadline)
      result.code = result.timedOut ? null : code
      result.ending ||= killedBy ? `was killed by ${killedBy}` : `exited with code ${code}`
      killTree()
      setTimeout(() => [child.stdout, child.stderr].map((stream) => stream?.destroy()), STREAM_GRACE_MS).unref()
    })
  })
  clearTimeout(deadline)
  signal?.removeEventListener('abort', killTree)
  release()
  if (interrupted) throw interruption()
  return result
}

/** "pnpm exited with code 1:", then the end of what it printed. */
export function describeEnding(name: string, { ending, output }: ChildResult, lines = 30): string {
  const tail = output.trim().split(/\r?\n/).slice(-lines).join('\n')
  return tail ? `${name} ${ending}:\n${tail}` : `${name} ${ending} and printed nothing.`
}

/** Like `Promise.all`, but a failure waits for the rest, so that nothing is still writing when the caller cleans up. */
export async function allFinished<Value>(work: readonly Value[]): Promise<Awaited<Value>[]> {
  await Promise.allSettled(work)
  return Promise.all(work)
}
