import type { Call, Program, Programs } from '../call.ts'
import { isInDshState } from '../paths/zones.ts'
import type { Values } from '../scope.ts'
import { isIn } from '../tables.ts'
import { isUnknown } from '../words.ts'
import { summary } from './subcommands.ts'

const SUPREME_OPTIONS = '--home --profile --dsh --output --format --set --unset --with --html'
const PLUGIN_QUERIES = 'list ls why outdated view info'

/** `supreme` commands that change nothing. Any other, a future one included, counts as a change. */
const READ_ONLY_COMMANDS = 'verify check report eval completion help'

function changesDsh(call: Call, args: Values): boolean {
  const options = call.options('--profile --patch --from-default-profile', args)
  // It replaces the profile, bundle and all, even for a dump.
  if (options.has('--from-default-profile')) return true
  if (options.has('--help', '-h', '--version', '--dump-config')) return false
  const [command = '', action] = options.operands
  // An overlay can switch the policy off for the dsh that it starts.
  return options.has('--patch') || (command === 'plugin' && action !== undefined && !isIn(PLUGIN_QUERIES, action))
}

function changesSupreme(call: Call): boolean {
  const options = call.options(SUPREME_OPTIONS)
  const [command, ...operands] = options.operands
  if (command === 'dsh') return changesDsh(call, call.args.slice(call.args.indexOf('dsh') + 1))
  call.touch('write', options.values('--output', '--html'))
  if (command === undefined || isIn(READ_ONLY_COMMANDS, command) || options.has('--help', '-h')) return false
  if (command === 'doctor') return options.has('--fix')
  if (command === 'allow') return operands[0] !== 'list'
  if (command !== 'compose' || operands.some(isUnknown)) return true
  if (options.has('--dry-run', '--check', '--list')) return false
  return operands.length > 0 || options.has('--set', '--unset', '--with')
}

const guarded =
  (changes: (call: Call) => boolean): Program =>
  (call) => {
    if (changes(call)) call.stop('self-protection', summary(call))
  }

const PACKAGE_CHANGES = 'add install i remove rm uninstall un update up link unlink'

/** Which of `supreme` and `dsh` a script's path starts, if either. */
export function harnessProgram(script: string): string | undefined {
  const path = script.replaceAll('\\', '/').toLowerCase()
  if (/(?:^|\/)(?:supreme(?:\.cjs)?|dist\/cli\/main\.cjs)$/.test(path)) return 'supreme'
  return /(?:^|\/)(?:dsh|supreme-dsh|(?:dsh|apps\/cli)\/lib\/bin\.js)$/.test(path) ? 'dsh' : undefined
}

export const HARNESS: Programs = {
  'supreme supreme.cjs dsh-supreme': guarded(changesSupreme),
  'dsh supreme-dsh deepseek-harness-sdk-runtime': guarded((call) => changesDsh(call, call.args)),
  // A profile is a package folder, so a package manager can take the plugins out of it.
  'npm pnpm yarn bun': (call) => {
    const options = call.options('-C --dir --prefix --cwd')
    if (!isIn(PACKAGE_CHANGES, options.operands[0] ?? '')) return
    const folder = options.value('-C', '--dir', '--prefix', '--cwd') ?? '.'
    if (isInDshState(call.key(folder), call.place)) call.touch('write', [folder])
  },
}
