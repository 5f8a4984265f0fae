import type { Context } from '@deepseek-ai/cordis'
import type { Session } from './session.ts'

interface ShellRequest {
  command: string
  workdir: string
  timeoutMs: number
  signal: AbortSignal
}

export interface ShellRun {
  /** Null when a signal ended the command. */
  exitCode: number | null
  timedOut: boolean
  stdout: { text: string }
  stderr: { text: string }
}

/** 0.1 has `run`, and 0.2 `execute`. */
type ShellService = { resolve(request: ShellRequest & { sandboxPolicy: unknown }): object } & (
  | { run(spec: object): Promise<ShellRun> }
  | { execute(spec: object): Promise<{ result(): Promise<ShellRun> }> }
)

interface Subprocess {
  done: Promise<Pick<ShellRun, 'exitCode'>>
  collected: Record<'stdout' | 'stderr', { readFrom(offset: number): { text: string } }>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    shell: ShellService
    subprocess: { spawn(spec: object): Subprocess }
    sandboxPolicy: { resolve(scope: { session: Session }): { mode: string } }
  }
}

const OUTPUT = { maxBytes: 1 << 16 }
const GRACE_MS = 1000

/** For `sdk-minimal`, whose agent has a terminal in place of the shell service, and no sandbox. */
async function runUnconfined(subprocess: Context['subprocess'], request: ShellRequest): Promise<ShellRun> {
  const timeout = AbortSignal.timeout(request.timeoutMs)
  const shell = process.platform === 'win32' ? ['powershell', '-NoProfile', '-Command'] : ['bash', '-c']
  const { done, collected } = subprocess.spawn({
    argv: [...shell, request.command],
    cwd: request.workdir,
    stdio: { stdin: 'ignore', stdout: OUTPUT, stderr: OUTPUT },
    graceMs: GRACE_MS,
    signal: AbortSignal.any([request.signal, timeout]),
  })
  const { exitCode } = await done
  return {
    exitCode,
    timedOut: timeout.aborted,
    stdout: collected.stdout.readFrom(0),
    stderr: collected.stderr.readFrom(0),
  }
}

/** Runs a command as the session's own would run: in its sandbox, with no credentials in the environment. */
export async function runInSession(ctx: Context, session: Session, request: ShellRequest): Promise<ShellRun> {
  const sandboxPolicy = ctx.get('sandboxPolicy')?.resolve({ session })
  const shell = ctx.get('shell')
  if (shell) {
    const spec = shell.resolve({ ...request, sandboxPolicy })
    return 'execute' in shell ? (await shell.execute(spec)).result() : shell.run(spec)
  }
  const subprocess = ctx.get('subprocess')
  if (subprocess && sandboxPolicy?.mode === 'danger-full-access') return runUnconfined(subprocess, request)
  throw new Error('this profile has no shell')
}
