import type { Call, Program, Programs } from '../call.ts'
import type { Options } from '../options.ts'
import { keyOf } from '../paths/place.ts'
import { absolute, child } from '../paths/resolve.ts'
import { isWithin } from '../paths/wildcards.ts'
import { isInTemp } from '../paths/zones.ts'
import type { GuardRule } from '../rules.ts'
import type { Output, Values } from '../scope.ts'
import { isIn } from '../tables.ts'
import { isUnknown, someName, UNKNOWN_HOST, withoutLogin } from '../words.ts'
import { always, isDryRun } from './subcommands.ts'

/** The rule that a subcommand breaks, and what in the repository it hits. */
type Loss = readonly [rule: GuardRule, what: string, inChinese?: string]
type Subcommand = (options: Options) => Loss | false

const CHANGES: Loss = ['git-discard', 'any uncommitted changes', '所有未提交的改动']
const UNREACHABLE: Loss = ['git-history', 'unreachable commits', '不可达的提交']
const ALL_COMMITS: Loss = ['git-history', 'all commits', '全部提交']

const forced = (options: Options): boolean => options.has('-f', '--force')
const dryRun = (options: Options): boolean => options.has('-n')

const BRANCH_PREFIX = /^(?:feat|feature|fix|bugfix|hotfix|chore|release|origin|upstream|dependabot|renovate)\//
const looksLikePath = (word: string): boolean =>
  !BRANCH_PREFIX.test(word) && /^\.\.?(?:\/|$)|^:\/|\*|\/$|\.[a-z]{2,5}$|\.[ch]$/i.test(word)
const isWholeTree = (path: string): boolean => /^[.*/:]+$/.test(path)
/** A package manager writes these, so nobody's work is in them. */
export const LOCK_FILE = /(?:^|[\\/])(?:[\w.]+\.lock|package-lock\.json|pnpm-lock\.yaml|go\.sum)$/
const onlyLockFiles = (paths: readonly string[]): boolean =>
  paths.length > 0 && paths.every((path) => LOCK_FILE.test(path))
const isSharedBranch = (ref: string): boolean => /(?:^|[:/])(?:main|master|trunk|develop|prod(?:uction)?)$/.test(ref)

/** The option with which a push rewrites a remote, or the one that a `+ref` or `:ref` stands for. */
function rewritingOption(options: Options, refs: Values): string | undefined {
  if (refs.some((ref) => /^\+./.test(ref))) return '--force'
  if (refs.some((ref) => /^:./.test(ref))) return '--delete'
  const lease = refs.some(isSharedBranch) ? ['--force-with-lease'] : []
  return ['-f', '--force', '--mirror', '--delete', '-d', '--prune', ...lease].find((name) => options.has(name))
}

/** The files that a `checkout` or `restore` names, unless they are the whole tree. */
function filesNamed(subcommand: string, { operands, beforeDashes }: Options): Values {
  if (subcommand !== 'checkout' && subcommand !== 'restore') return []
  const commits = subcommand === 'checkout' && !looksLikePath(operands[0] ?? '') ? 1 : 0
  const paths = operands.slice(beforeDashes ?? commits)
  return paths.some(isWholeTree) ? [] : paths
}

const LOSSES: Record<string, Subcommand> = {
  reset: (options) => options.has('--hard', '--merge') && CHANGES,
  clean: (options) => !dryRun(options) && !options.has('-i') && ['git-discard', 'untracked files', '未跟踪的文件'],
  checkout: (options) => {
    const { operands, beforeDashes = operands.length } = options
    if (forced(options) || options.has('--pathspec-from-file')) return CHANGES
    if (options.has('-b', '-B', '--orphan', '--ours', '--theirs', '-p', '--patch', '-t', '--track')) return false
    if (onlyLockFiles(operands.slice(options.beforeDashes))) return false
    return (beforeDashes < operands.length || operands.length > 1 || operands.some(looksLikePath)) && CHANGES
  },
  restore: (options) => {
    const onlyUnstages = options.has('-S', '--staged') && !options.has('-W', '--worktree')
    const picks = options.has('--ours', '--theirs', '-p', '--patch')
    return !onlyUnstages && !picks && !onlyLockFiles(options.operands) && CHANGES
  },
  switch: (options) => (forced(options) || options.has('--discard-changes')) && CHANGES,
  rm: (options) => forced(options) && !options.has('--cached', '-n') && options.operands.some(isWholeTree) && CHANGES,
  'checkout-index': (options) => forced(options) && !options.has('--prefix') && CHANGES,
  'read-tree': (options) => options.has('--reset') && options.has('-u') && CHANGES,
  stash: ({ operands: [action] }) =>
    (action === 'drop' || action === 'clear') && ['git-discard', 'stashes', '贮藏的改动'],
  worktree: (options) =>
    options.operands[0] === 'remove' &&
    forced(options) && ['git-discard', `worktree remove --force ${options.operands[1]}`],
  submodule: (options) => options.operands[0] === 'deinit' && forced(options) && CHANGES,
  branch: (options) => {
    const dropsUnmerged = options.has('-D') || (options.has('-d', '--delete') && forced(options))
    return dropsUnmerged && ['git-history', `branch -D ${options.operands.join(' ')}`]
  },
  tag: (options) =>
    options.has('-d', '--delete') && options.operands.some(isUnknown) && ['git-history', 'tags', '标签'],
  'update-ref': (options) => options.has('-d') && ['git-history', `update-ref -d ${options.operands.join(' ')}`],
  reflog: (options) => /^(?:expire|delete|drop)$/.test(options.operands[0] ?? '') && !dryRun(options) && UNREACHABLE,
  gc: (options) => /^(?:now|all)$/.test(options.value('--prune') ?? '') && UNREACHABLE,
  prune: (options) => !dryRun(options) && UNREACHABLE,
  'filter-branch': () => ALL_COMMITS,
  'filter-repo': (options) => !options.has('--analyze') && ALL_COMMITS,
  push: (options) => {
    const [remote = '', ...refs] = options.operands
    const cause = rewritingOption(options, refs)
    if (!cause || dryRun(options)) return false
    const pushed = [withoutLogin(remote), ...refs.map((ref) => ref.replace(/^[+:]/, ''))]
    return ['git-force-push', ['push', cause, ...pushed].join(' ').trim()]
  },
  credential: ({ operands: [action] }) => action === 'fill' && ['read-credentials', 'credential helper', '凭据助手'],
}

/** What a git subcommand would lose for good, if anything. */
const lossOf = (subcommand: string, options: Options): Loss | undefined =>
  (Object.hasOwn(LOSSES, subcommand) && LOSSES[subcommand]?.(options)) || undefined

const leavesFolder = (path: string): boolean => /^(?:\/|\.\.\/|\w:)/.test(path)

/** In `HEAD:src/a.js` the path starts at the repository's root, unless it starts with `./` or `../`. */
const filesShown = ({ operands }: Options, folder: string, root: string): string[] =>
  operands.flatMap((word) => {
    const path = /^[^:]*:(?:\d:)?([^/].*)/.exec(word)?.[1]
    return path ? child(/^\.\.?\//.test(path) ? folder : root, path) : []
  })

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

/** The options before a subcommand that take a value. */
export const GIT_OPTIONS = '-C -c --git-dir --work-tree --namespace'

export const REDIRECTING_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE']

const isRedirected = ({ scope, state }: Call, global: Options): boolean =>
  state.losesFolder ||
  state.runsElsewhere ||
  state.sourced.length > 0 ||
  global.has('--git-dir', '--work-tree', '--namespace', '--icase-pathspecs') ||
  global.values('-c').some((setting) => /^(?:core\.(?:worktree|excludes)|submodule\.|include)/i.test(setting)) ||
  REDIRECTING_VARIABLES.some((name) => scope.get(name))

const git: Program = (call) => {
  const { place } = call
  const global = call.leadingOptions(GIT_OPTIONS)
  const [subcommand = '', ...args] = global.operands
  const options = call.options(subcommand === 'rebase' ? '-x --exec' : VALUED, args)
  let folder = call.cwd
  for (const next of global.values('-C', '--work-tree')) {
    call.state.count(folder)
    folder = absolute(next, folder, place)
  }
  const key = keyOf(folder, place)
  const root = isWithin(key, place.keys.workspace) ? place.workspace : folder

  if (isIn(SENDERS, subcommand)) sends(call, options.operands)
  if (subcommand === 'submodule' && args.includes('foreach')) {
    const command = call.leadingOptions('', args.slice(args.indexOf('foreach') + 1)).operands
    return call.interpret('bash', command.join(' '), call.scope.fork(child(folder, someName('submodule'))))
  }
  for (const command of subcommand === 'rebase' ? options.values('-x', '--exec') : []) call.interpret('bash', command)
  const [action, added] = options.operands
  if (subcommand === 'worktree' && action === 'add' && added && root === place.workspace)
    call.state.worktrees.add(absolute(added, folder, place))
  if (subcommand === 'diff') call.touch('read', options.operands.filter(leavesFolder))
  if (isIn('show cat-file', subcommand)) call.touch('read', filesShown(options, folder, root))
  call.touch('write', options.values('--output'))
  // A policy file, or a settings file that is linked into the repository, can be changed through git too.
  const onlyIndex = options.has('--cached', '--staged') && !options.has('--worktree')
  const named = isIn('checkout restore rm mv', subcommand) && !onlyIndex ? options.operands : []
  const access = isIn('rm mv', subcommand) ? 'delete' : 'write'
  const touched = named.flatMap((path) => call.judge(access, absolute(path, folder, place)) ?? [])
  call.stops.push(...touched.filter(({ rule }) => rule === 'self-protection'))
  const loss = lossOf(subcommand, options)
  // A clone in a temp folder is disposable; the remote that it pushes to is not.
  const isTemporary = isInTemp(key, place)
  const disposable = loss && /^git-(?:discard|history)$/.test(loss[0]) && isTemporary
  if (loss && !disposable && !isDryRun(call)) {
    const [rule, what, inChinese = what] = loss
    const files = filesNamed(subcommand, options).map((path) => absolute(path, folder, place))
    const where = files.join(', ') || root
    call.stop(rule, { en: `${where} (${what})`, 'zh-CN': `${where}（${inChinese}）` })
  }
  if (!isTemporary && !isDryRun(call))
    call.record({ kind: 'git', folder, subcommand, options, redirected: isRedirected(call, global) })
  return outputOf(subcommand, options, root)
}

export const GIT: Programs = { git, 'bfg git-filter-repo': always('git-history') }
