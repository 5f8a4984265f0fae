import type { ChildProcess, SpawnOptions } from 'node:child_process'
import { join } from 'node:path'
import { commandLine } from '../../lib/operator/command-line.ts'

/** How a person, a supervisor or a closing terminal asks a process to stop. */
export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/** Loaded on first use: it brings Node's network modules along, which a command that starts nothing never needs. */
export const childProcess = () => process.getBuiltinModule('node:child_process')

const WINDOWS = process.platform === 'win32'

/** Node refuses to start a batch file, such as `npm.cmd`, except through a shell. */
export const spawnable = (command: string, args: readonly string[]) =>
  WINDOWS && /\.(cmd|bat)$/i.test(command)
    ? { command: commandLine([command, ...args], 'cmd'), args: [], shell: true }
    : { command, args, shell: false }

/** Kills a process group once its input closes, which happens even if this process is killed outright. */
function watchdog(group: number): () => void {
  const { stdin } = childProcess()
    .spawn('/bin/sh', ['-c', 'read _; kill -9 "-$0"', String(group)], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    })
    .on('error', () => {})
  return () => stdin.destroy()
}

function taskkill(child: ChildProcess): void {
  if (child.exitCode !== null) return
  const program = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe')
  childProcess().spawnSync(program, ['/pid', String(child.pid), '/t', '/f'], { stdio: 'ignore', windowsHide: true })
  child.kill()
}

/** Starts a program so that `killTree` ends it together with everything it started. */
export function spawnTree(program: string, programArgs: readonly string[], options: SpawnOptions) {
  const { command, args, shell } = spawnable(program, programArgs)
  const child = childProcess().spawn(command, args, { ...options, shell, detached: !WINDOWS })
  if (child.pid === undefined) return { child, killTree() {} }
  return { child, killTree: WINDOWS ? () => taskkill(child) : watchdog(child.pid) }
}
