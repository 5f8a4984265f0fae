import { resolve, win32 } from 'node:path'
import { parseArgs } from 'node:util'
import { realPath } from '../../lib/paths.ts'
import { expandHome, PROBE_STATE_VARIABLE } from '../../lib/store/locations.ts'
import { listProcesses, type ProcessInfo } from '../os/processes.ts'
import { EXECUTABLE_NAME } from '../runtime/executable.ts'

const BOOTS_NOTHING = /^(?:--(?:dump-[\w-]+|version|help)|-[Vh])$/

/** The profile that dsh would boot, given these arguments. */
export function bootedProfile(args: readonly string[]): string | undefined {
  const [first] = args
  if (first === 'plugin' || args.some((arg) => BOOTS_NOTHING.test(arg))) return undefined
  // 0.2 takes any profile's name here, and 0.1 only `web`.
  if (first && !first.startsWith('-')) return first
  const { profile } = parseArgs({ args: [...args], options: { profile: { type: 'string' } }, strict: false }).values
  return typeof profile === 'string' ? profile : undefined
}

export interface RunningDsh {
  pid: number
  /** Milliseconds since the epoch. */
  startedAt: number
  profile: string
}

/** `…/dsh/lib/bin.js` as published, `…/apps/cli/src/bin.ts` in a checkout, or a package manager's `…/.bin/dsh`. */
const ENTRY = /\/(?:dsh\/lib\/bin\.js|apps\/cli\/(?:lib|src)\/bin\.[jt]s|\.?bin\/dsh)$/

/** The arguments that a process gave dsh. Empty if it is not dsh. */
function dshArguments({ args, cwd }: ProcessInfo): string[] {
  function isEntry(arg: string): boolean {
    const path = cwd && /[\\/.]/.test(arg) ? resolve(cwd, arg) : arg
    return ENTRY.test(path.replaceAll('\\', '/'))
  }
  const isExecutable = (arg = '') => EXECUTABLE_NAME.test(win32.basename(arg))
  // Where the system does not quote them, a path with a space arrives as several words.
  const program = args.findIndex((arg) => isEntry(arg) || isExecutable(arg))
  const before = args.slice(0, Math.max(program, 0))
  const byNode = before.some((arg) => /(?:^|[\\/])node[\w.-]*$/i.test(arg))
  // `supreme --dsh PATH` has a dsh among its arguments, but is not one.
  const isRun = isExecutable(args[program]) ? !byNode : byNode && !before.includes('--dsh')
  return isRun ? args.slice(program + 1) : []
}

/** Windows does not show another process's environment, so there every dsh may be this home's. */
function usesHome({ env, cwd = '' }: ProcessInfo, home: string): boolean {
  if (!env) return true
  if (env[PROBE_STATE_VARIABLE]) return false
  const chosen = env.DSH_HOME?.trim() ? env.DSH_HOME : '~/.dsh'
  return realPath(resolve(cwd, expandHome(chosen, env.HOME))) === realPath(home)
}

export const dshAmong = (processes: readonly ProcessInfo[], home: string): RunningDsh[] =>
  processes.flatMap((each) => {
    const profile = bootedProfile(dshArguments(each))
    return profile && usesHome(each, home) ? { pid: each.pid, startedAt: each.startedAt, profile } : []
  })

/** The dsh processes of a home, governed or not. Our own probes do not count. */
export const runningDsh = async (home: string): Promise<RunningDsh[]> =>
  dshAmong(await listProcesses(/dsh|deepseek-harness|bin\.[jt]s/), home)
