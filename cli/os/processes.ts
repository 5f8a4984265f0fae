import { readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { uptime } from 'node:os'
import { join } from 'node:path'
import { codeOf } from '../../lib/values.ts'
import { runChild } from './child.ts'

export interface ProcessInfo {
  pid: number
  /** Milliseconds since the epoch. */
  startedAt: number
  args: string[]
  /** Each is undefined where the system does not tell. */
  env?: Record<string, string | undefined>
  cwd?: string
}

const DEADLINE = { deadlineMs: 10_000 }
/** Linux reports times to programs in hundredths of a second, whatever the kernel's own tick. */
const MS_PER_TICK = 10
const START_TIME_FIELD = 19

const environment = (pairs: string[]) => Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2)))

function fromProc(wanted: RegExp): ProcessInfo[] {
  const bootedAt = Date.now() - uptime() * 1000
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      const read = (name: string) => readFileSync(`/proc/${pid}/${name}`, 'utf8')
      try {
        const command = read('cmdline')
        if (!wanted.test(command)) return []
        // The program's name comes in parentheses, and may hold spaces.
        const afterName = read('stat').split(') ').at(-1) ?? ''
        const ticks = Number(afterName.split(' ')[START_TIME_FIELD])
        return {
          pid: Number(pid),
          startedAt: Math.round(bootedAt + ticks * MS_PER_TICK),
          args: command.split('\0').slice(0, -1),
          env: environment(read('environ').split('\0')),
          cwd: readlinkSync(`/proc/${pid}/cwd`),
        }
      } catch {
        // It has ended, or it is another user's.
        return []
      }
    })
}

/** Lines of `ps -E -o pid=,etime=,command=`, in which the environment follows the arguments, all unquoted. */
export function parsePs(output: string, now: number): ProcessInfo[] {
  // 501 2-03:04:05 node bin.js web HOME=/Users/me
  return [...output.matchAll(/^ *(\d+) +(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+) +(.*)$/gm)].map((match) => {
    const [, pid, days = 0, hours = 0, minutes, seconds, text = ''] = match
    const age = ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds)
    const [command = '', ...pairs] = text.split(/ (?=[A-Za-z_]\w*=)/)
    return { pid: Number(pid), startedAt: now - age * 1000, args: command.split(' '), env: environment(pairs) }
  })
}

async function fromPs(): Promise<ProcessInfo[]> {
  const { stdout } = await runChild('/bin/ps', ['-xEww', '-o', 'pid=,etime=,command='], DEADLINE)
  return parsePs(stdout, Date.now())
}

export const CIM_QUERY = [
  '[Console]::OutputEncoding = [Text.Encoding]::UTF8',
  "Get-CimInstance Win32_Process -Filter 'Name=''node.exe'' OR Name LIKE ''deepseek-harness-%''' | ForEach-Object { " +
    "'{0} {1} {2}' -f $_.ProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds(), $_.CommandLine }",
].join('; ')

/** Lines that `CIM_QUERY` prints. */
export const parseCim = (output: string): ProcessInfo[] =>
  [...output.matchAll(/^\uFEFF?(\d+) (\d+) (.*)$/gm)].map(([, pid, startedAt, command = '']) => ({
    pid: Number(pid),
    startedAt: Number(startedAt),
    args: (command.match(/(?:"[^"]*"|\S)+/g) ?? []).map((word) => word.replaceAll('"', '')),
  }))

async function fromCim(): Promise<ProcessInfo[]> {
  const shell = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32/WindowsPowerShell/v1.0/powershell.exe')
  return parseCim((await runChild(shell, ['-NoProfile', '-NonInteractive', '-Command', CIM_QUERY], DEADLINE)).stdout)
}

/** This user's processes whose command line matches. On Windows, only those of Node and of pip's dsh. */
export async function listProcesses(wanted: RegExp): Promise<ProcessInfo[]> {
  if (process.platform === 'linux') return fromProc(wanted)
  const all = await (process.platform === 'win32' ? fromCim() : fromPs())
  return all.filter(({ args }) => wanted.test(args.join(' ')))
}

/** Another user's process refuses the signal, which shows that it is there. */
export function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) === 'ESRCH'
  }
}
