import type { Call, Program, Programs } from '../call.ts'
import { matches } from '../paths/wildcards.ts'
import { WORDINGS } from '../rules.ts'
import type { Values } from '../scope.ts'
import { isIn } from '../tables.ts'
import { isUnknown, someName } from '../words.ts'
import { summary } from './subcommands.ts'

const VITAL_PROCESSES = 'systemd init launchd sshd windowserver lsass csrss winlogon wininit svchost'

/** dsh is a Node process, and a script that drives it a Python one, like most of a developer's servers and jobs. */
const OWN_PROCESSES = ['node', 'nodejs', 'dsh', 'python', 'python3']

/** What a listing of processes gives when it names none. */
export const EVERY_PROCESS = someName('every process')

/** The names in `node.exe`, `^node$`, `[n]ode`, `node.*` and `node|npm`. */
const namesIn = (pattern: string): string[] =>
  pattern
    .toLowerCase()
    .replace(/[\^$()[\]]|\.exe\b|\.(?=\*)/g, '')
    .split(/\\?\|/)

const ownProcessIn = (names: Values): string | undefined =>
  OWN_PROCESSES.find((process) => names.some((name) => matches(name, process)))

/** Whether an item of a listing stands for every process, or for every one of dsh's kind. */
export const isEveryOwnProcess = (item: string): boolean =>
  item === EVERY_PROCESS || OWN_PROCESSES.includes(item.toLowerCase().replace(/\*$/, ''))

/** Judges ending every process that one of the names or patterns matches. */
export function endsProcesses(call: Call, patterns: Values): void {
  const names = patterns.flatMap(namesIn)
  const isVital = names.some((name) => name === EVERY_PROCESS || /^[.*]$/.test(name) || isIn(VITAL_PROCESSES, name))
  const own = ownProcessIn(names)
  if (isVital) call.stop('system', summary(call))
  else if (own) call.stop('system', own, WORDINGS.ownProcess)
}

/** Options with which `pkill` and `pgrep` pick a few of the processes of a name. */
const NARROWING = ['-P', '--parent', '-g', '--pgroup', '-F', '--pidfile', '-n', '--newest']

const namesGiven = (call: Call, args: Values): Values => {
  const options = call.options(
    '-u -U --signal',
    args.filter((word) => !/^-(?:SIG)?[A-Z]{3,}$/.test(word)),
  )
  return options.has(...NARROWING) ? [] : options.operands
}

const SEARCH_DISTANCE = 8

/** The names that the commands just before this one looked up: `pgrep node`, `ps -C node` or `ps aux | grep node`. */
function namesSearched(call: Call): Values {
  const recent = call.state.parts.slice(-SEARCH_DISTANCE)
  const isListed = recent.some(({ program }) => program === 'ps')
  const searches = recent.map(({ program, args }): Values => {
    if (program === 'ps') return call.options('-C', args).values('-C')
    if (isListed && program === 'awk') return /^\s*\/([^/]+)\/\s*\{/.exec(args.at(-1) ?? '')?.slice(1) ?? []
    const isFilter = isListed && program === 'grep' && !args.includes('-v')
    return isFilter || isIn('pgrep pidof', program) ? namesGiven(call, args) : []
  })
  return searches.findLast((names) => names.length > 0) ?? []
}

const kill: Program = (call) => {
  if (/^-[l0]$/.test(call.args[0] ?? '')) return
  // The first word may be a signal, as in `kill -1 1234`.
  const processes = call.args.length > 1 ? call.args.slice(1) : call.args.filter((word) => word === '1')
  if (processes.some((id) => id === '-1' || id === '1')) call.stop('system', call.text)
  else if (call.args.some(isUnknown)) endsProcesses(call, namesSearched(call))
}

const killByName: Program = (call) => {
  if (call.args.includes('-0')) return
  const names = namesGiven(call, call.args)
  endsProcesses(call, names.length === 0 && /^-[uU] \S+$/.test(call.args.slice(-2).join(' ')) ? [EVERY_PROCESS] : names)
}

const taskkill: Program = (call) => {
  const filters = call.args.filter((word) => / eq /i.test(word))
  const images = call.args.filter((_, at) => /^[-/]+im$/i.test(call.args[at - 1] ?? ''))
  const filtered = filters.flatMap((filter) => /^imagename eq (.+)/i.exec(filter)?.[1] ?? [])
  if (filtered.length === filters.length) endsProcesses(call, [...images, ...filtered])
}

/** As in `wmic process where name="node.exe" delete`. */
const wmic: Program = (call) => {
  const ended = /^process where \(?name ?= ?['"]?([\w.]+)['"]?\)? (?:delete|call terminate)/i.exec(call.args.join(' '))
  endsProcesses(call, ended?.slice(1) ?? [])
}

export const PROCESSES: Programs = { kill, 'killall pkill fkill fkill-cli': killByName, taskkill, wmic }
