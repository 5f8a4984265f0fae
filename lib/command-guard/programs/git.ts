import type { Call, Program, Programs } from '../call.ts'
import { UNKNOWN_HOST } from '../hosts.ts'
import type { Options } from '../options.ts'
import { keyOf } from '../paths/place.ts'
import { absolute } from '../paths/resolve.ts'
import { isWithin } from '../paths/wildcards.ts'
import { isInTemp } from '../paths/zones.ts'
import type { Output, Values } from '../scope.ts'
import { isIn } from '../tables.ts'
import { someName } from '../words.ts'
import { lossOf } from './git-losses.ts'
import { always, isDryRun } from './subcommands.ts'

const leavesFolder = (path: string): boolean => /^(?:\/|\.\.\/|\w:)/.test(path)

const VALUED = '-b -B -c -C -m -e -s -o --output --source --exclude --message --push-option'
const SENDERS = 'push pull fetch clone ls-remote'

function outputOf(subcommand: string, options: Options, root: string): Output {
  if (options.has('--show-toplevel')) return [root]
  if (options.has('--git-dir')) return ['.git']
  if (/^(?:rev-parse|describe|branch|symbolic-ref)$/.test(subcommand)) return [someName('ref')]
  if (subcommand !== 'ls-files' && !options.has('--name-only') && !(subcommand === 'grep' && options.has('-l')))
    return undefined
  const all =
    subcommand === 'ls-files' && options.operands.length === 0 && !options.has('-d', '--deleted', '-i', '--ignored')
  return [all ? '*' : someName('match')]
}

function sends(call: Call, [remote = '']: Values): void {
  if (/:\/\/|^[^/@]+@[^/:]+:/.test(remote) && !remote.startsWith('file:')) call.sendsTo(remote)
  else if (!/^[./]|^file:/.test(remote)) call.hosts.push(UNKNOWN_HOST)
}

const git: Program = (call) => {
  const { place } = call
  const global = call.options('-C -c --git-dir --work-tree --namespace', true)
  const [subcommand = '', ...args] = global.operands
  const options = call.options(subcommand === 'rebase' ? '-x --exec' : VALUED, false, args)
  let folder = call.cwd
  for (const next of global.values('-C', '--work-tree')) {
    call.state.count(folder)
    folder = absolute(next, folder, place.windows)
  }
  const key = keyOf(folder, place)
  const root = isWithin(key, place.keys.workspace) ? place.workspace : folder

  if (isIn(SENDERS, subcommand)) sends(call, options.operands)
  if (subcommand === 'submodule' && args.includes('foreach')) {
    const command = call.options(undefined, true, args.slice(args.indexOf('foreach') + 1)).operands
    return call.interpret('bash', command.join(' '), call.scope.fork(folder))
  }
  for (const command of subcommand === 'rebase' ? options.values('-x', '--exec') : []) call.interpret('bash', command)
  const [action, added] = options.operands
  if (subcommand === 'worktree' && action === 'add' && added && root === place.workspace)
    call.state.worktrees.add(absolute(added, folder, place.windows))
  if (subcommand === 'diff') call.touch('read', options.operands.filter(leavesFolder))
  call.touch('write', options.values('--output'))
  const loss = lossOf(subcommand, options)
  // A clone in a temp folder is disposable; the remote that it pushes to is not.
  const disposable = loss && /^git-(?:discard|history)$/.test(loss[0]) && isInTemp(key, place)
  if (loss && !disposable && !isDryRun(call)) {
    const [rule, what, inChinese = what] = loss
    call.stop(rule, { en: `${root} (${what})`, 'zh-CN': `${root}（${inChinese}）` })
  }
  return outputOf(subcommand, options, root)
}

export const GIT: Programs = { git, 'bfg git-filter-repo': always('git-history') }
