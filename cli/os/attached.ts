import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { constants } from 'node:os'
import { isatty } from 'node:tty'
import { STOP_SIGNALS } from './spawn.ts'

/** Runs a program as if it had been started in our place: our streams, our signals, its exit code. */
export async function runAttached(program: string, args: string[], env: NodeJS.ProcessEnv): Promise<number> {
  if (process.platform !== 'win32') process.execve?.(program, [program, ...args], env)

  const child = spawn(program, args, { stdio: 'inherit', env })
  // A terminal sends Ctrl-C to the child as well, and a second one would make dsh quit without cleaning up.
  const hasTerminal = [0, 1, 2].some(isatty)
  const passOn = (signal: NodeJS.Signals) => {
    if (signal !== 'SIGINT' || !hasTerminal) child.kill(signal)
  }
  for (const signal of STOP_SIGNALS) process.on(signal, passOn)
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals]
  return code ?? 128 + constants.signals[signal]
}
