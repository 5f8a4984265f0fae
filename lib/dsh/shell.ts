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

declare module '@deepseek-ai/cordis' {
  interface Context {
    shell: { resolve(request: ShellRequest & { sandboxPolicy: unknown }): object; run(spec: object): Promise<ShellRun> }
    sandboxPolicy: { resolve(scope: { session: Session }): unknown }
  }
}

/** Runs a command as the session's own would run: in its sandbox, with no credentials in the environment. */
export function runInSession(ctx: Context, session: Session, request: ShellRequest): Promise<ShellRun> {
  const shell = ctx.get('shell')
  if (!shell) throw new Error('this profile has no shell')
  return shell.run(shell.resolve({ ...request, sandboxPolicy: ctx.get('sandboxPolicy')?.resolve({ session }) }))
}
