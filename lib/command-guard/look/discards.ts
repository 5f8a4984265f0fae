// What each of git's discarding subcommands would lose. Where that cannot be worked out, these throw.
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { realPath } from '../../paths.ts'
import { checkoutOf } from '../../project.ts'
import type { ActionOf } from '../actions.ts'
import type { Options } from '../options.ts'
import { hasWildcard } from '../paths/wildcards.ts'
import { LOCK_FILE } from '../programs/git.ts'
import { isIn } from '../tables.ts'
import { isLiteral } from '../words.ts'
import { lostByCleaning } from './clean.ts'
import { exceptOtherRefs, lostCommits, lostWithStash } from './commits.ts'
import { lostWith, lostWithEach } from './deletes.ts'
import { aborts, hasGitStop, leavesCheckout, mayDiscard, movedBranch, uncommits, unstashes, verbOf } from './edits.ts'
import { cannotTell, type Inspection, type Loss } from './inspection.ts'
import type { ChangedFile, Pathspecs, Repository } from './repository.ts'

type Git = ActionOf<'git'>

interface Discard {
  options: Options
  folder: string
  repository: Repository
  inspection: Inspection
  /** The earlier git commands of the command line, in the same checkout. */
  earlier: Git[]
}

const MOVES_HEAD = 'checkout switch commit merge pull rebase cherry-pick revert am reset'
/** Subcommands whose effect on uncommitted work is followed, or that only bring in what is committed. */
const FOLLOWED = `${MOVES_HEAD} add apply clean clone init mv restore rm stash submodule worktree`

const movesHead = ({ subcommand, options }: Git): boolean =>
  isIn(MOVES_HEAD, subcommand) &&
  options.beforeDashes === undefined &&
  !(subcommand === 'reset' && (options.operands[0] ?? 'HEAD') === 'HEAD')

const literal = (word: string): string => (isLiteral(word) ? word : cannotTell())

/** Paths that are not known may be any. */
const pathspecsOf = ({ folder, options }: Discard, paths: readonly string[]): Pathspecs => ({
  folder,
  paths: paths.every(isLiteral) && !options.has('--pathspec-from-file') ? paths : [],
})

/** The commit that a name will stand for once the earlier parts have run. */
function commitOf(name: string, { repository, earlier }: Discard): Promise<string> {
  const isRelative = name !== 'HEAD' && /HEAD|^@/.test(name)
  return isRelative && earlier.some(movesHead) ? cannotTell() : repository.commit(literal(name))
}

/** Git's status leaves out the files that it was told to take for unchanged, but it overwrites them all the same. */
async function assumedUnchanged(repository: Repository, pathspecs: Pathspecs): Promise<ChangedFile[]> {
  const { files } = await repository.index()
  if (![...files.values()].some(({ flag }) => flag === 'h')) return []
  return (await repository.tracked(pathspecs)).flatMap((path) => {
    const { flag, id } = files.get(path) ?? {}
    return flag === 'h' ? { path, head: id, index: id, isStaged: false, isUnstaged: true, blocksStash: false } : []
  })
}

async function lostInSubmodules({ repository, inspection }: Discard, pathspecs: Pathspecs): Promise<Loss[]> {
  const { files } = await repository.index()
  const submodules = (await repository.tracked(pathspecs)).filter((path) => files.get(path)?.isSubmodule)
  return lostWithEach(submodules, (path) => lostWith(path, inspection))
}

interface Restoring {
  paths?: readonly string[]
  /** The commit that the files come from. Without one, they come from the index. */
  source?: string | undefined
  /** Whether the index is replaced too. */
  staged: boolean
  /** Whether a file whose changes are all unstaged is left as it is. */
  keepsUnstaged?: boolean
  /** The ids of contents that git can make again. */
  merged?: readonly string[]
}

/** What is lost when tracked files are written over. */
async function lostByRestoring(discard: Discard, restoring: Restoring): Promise<Loss[]> {
  const { paths = [], source, staged, keepsUnstaged, merged = [] } = restoring
  const { repository, inspection, earlier, options } = discard
  const { root } = repository
  const pathspecs = pathspecsOf(discard, paths)
  const compared = source && ['diff-index', '--cached', await commitOf(source, discard), '--', ...pathspecs.paths]
  const [status, assumed, differences, savedEarlier] = await Promise.all([
    repository.status(pathspecs),
    assumedUnchanged(repository, pathspecs),
    compared ? repository.differences(compared, pathspecs.folder) : [],
    inspection.savedIn(repository),
  ])
  // After an earlier part has unstaged a change, the index no longer keeps it.
  const losesIndex = staged || earlier.some(({ subcommand }) => isIn('reset restore rm', subcommand))
  // Taking one side is how a conflict is resolved.
  const picksSide = options.has('--ours', '--theirs')
  const changed = [...status.changed, ...assumed].filter(({ blocksStash }) => !(picksSide && blocksStash))
  const heads = changed.flatMap(({ head }) => head ?? [])
  const saved = new Set([...heads, ...differences.flatMap(({ before }) => before), ...merged])
  if (!losesIndex) for (const { index } of changed) if (index) saved.add(index)
  const isAtRisk = (path: string): boolean => !savedEarlier.has(path) && !LOCK_FILE.test(path)

  const lost = changed.filter(({ path, head, index, isStaged, isUnstaged }) => {
    if (!isAtRisk(path) || !(losesIndex || isUnstaged) || (keepsUnstaged && !isStaged)) return false
    const context = { saved, isTracked: head !== undefined, root }
    if (losesIndex && isStaged && index && !inspection.own.ownsContents(path, index, context)) return true
    return !inspection.isCopied(path) && !inspection.own.ownsFile(path, context)
  })
  // Untracked files go too if the source has their names, or if an earlier part stages them.
  const inTheWay = differences.flatMap(({ path, after }) => (after === undefined && existsSync(path) ? path : []))
  const adds = staged ? earlier.filter(({ subcommand }) => subcommand === 'add') : []
  const added = await Promise.all(
    adds.map((add) => repository.status(pathspecsOf({ ...discard, ...add }, add.options.operands))),
  )
  const untracked = [...inTheWay, ...added.flatMap((each) => each.untracked)].filter(
    (path) => isAtRisk(path) && !inspection.own.ownsFile(path, { saved, isTracked: false, root }),
  )
  const files = [...lost.map(({ path }) => path), ...untracked].map((name): Loss => ({ kind: 'file', name }))
  const recurses =
    options.has('--recurse-submodules') || /^(?:true|yes|on|1)$/i.test(repository.config.get('submodule.recurse') ?? '')
  return recurses ? [...files, ...(await lostInSubmodules(discard, pathspecs))] : files
}

/** The commits that earlier parts will have put on a branch, a tag or a remote, each as `^ID`. */
async function keptEarlier({ repository, inspection, earlier }: Discard, dropped: string[]): Promise<string[]> {
  const names = earlier.flatMap((git, at) => {
    const { subcommand, options } = git
    const [first, second] = options.operands
    if (first === undefined || git.by.stops.length > 0 || options.has('-d', '-m', '-M', '-l', '--list')) return []
    const head = earlier.slice(0, at).some(movesHead) ? [] : ['HEAD']
    if (isIn('branch tag', subcommand) && inspection.hasRun(git) && !dropped.includes(first)) return second ?? head
    if (!inspection.hasSucceeded(git)) return []
    if (subcommand === 'push') return second?.split(':', 1) ?? head
    return subcommand === 'merge' && !options.has('--squash', '--no-commit') && dropped.includes(first) ? first : []
  })
  const commits = await Promise.all(names.map((name) => repository.commit(name).catch(() => undefined)))
  return commits.flatMap((id) => (id ? `^${id}` : []))
}

/** The branch that will be checked out. Undefined for none. */
async function branchOf({ repository, inspection, earlier }: Discard): Promise<string | undefined> {
  const move = earlier.findLast(movesHead)
  if (!move) {
    const name = (await repository.git(['rev-parse', '--symbolic-full-name', 'HEAD'])).trim()
    return name === 'HEAD' ? undefined : name.replace('refs/heads/', '')
  }
  const [branch, ...others] = move.options.operands
  const switches = isIn('checkout switch', move.subcommand) && !move.options.has('-b', '-B', '-c', '-C')
  const isPlain = switches && others.length === 0 && !earlier.some(({ subcommand }) => subcommand === 'commit')
  return isPlain && branch && inspection.hasSucceeded(move) ? literal(branch) : cannotTell()
}

async function reset(discard: Discard): Promise<Loss[]> {
  const { options, repository, inspection } = discard
  const [source = 'HEAD'] = options.operands
  const files = await lostByRestoring(discard, { source, staged: true })
  if (source === 'HEAD') return files
  const branch = await branchOf(discard)
  const dropped = branch ? [branch] : []
  const [tip, target] = await Promise.all([repository.commit(branch ?? 'HEAD'), commitOf(source, discard)])
  const range = [tip, `^${target}`, ...(await keptEarlier(discard, dropped)), ...exceptOtherRefs(dropped)]
  return [...files, ...(await lostCommits(range, repository, inspection))]
}

function switchByForce(discard: Discard): Promise<Loss[]> {
  const { operands } = discard.options
  return lostByRestoring(discard, { source: operands[0] ?? 'HEAD', staged: true })
}

async function checkout(discard: Discard): Promise<Loss[]> {
  const { options, repository } = discard
  const { operands, beforeDashes } = options
  const [first] = operands
  const isCommit = async (name: string): Promise<boolean> => Boolean(await repository.commit(name).catch(() => false))
  const namesSource = beforeDashes === undefined ? first !== undefined && (await isCommit(first)) : beforeDashes > 0
  const paths = operands.slice(namesSource ? 1 : 0)
  if (paths.length === 0 && !options.has('--pathspec-from-file'))
    return options.has('-f', '--force') ? switchByForce(discard) : []
  // A name that is neither a commit nor a file may be a branch that only a remote has, or that a fetch will bring.
  const mayBeSource = beforeDashes === undefined && !namesSource && first !== undefined
  if (mayBeSource && !hasWildcard(first) && (await repository.tracked({ ...discard, paths: [first] })).length === 0)
    return lostByRestoring(discard, { source: 'HEAD', staged: true })
  return lostByRestoring(discard, { paths, source: namesSource ? first : undefined, staged: namesSource })
}

function clean(discard: Discard): Promise<Loss[]> {
  const { options, repository, inspection } = discard
  const paths = options.operands.length > 0 ? options.operands : ['.']
  return lostByCleaning(options, pathspecsOf(discard, paths), repository, inspection)
}

async function dropStashes(discard: Discard): Promise<Loss[]> {
  const { options, repository, inspection, earlier } = discard
  const [verb, name = '0'] = options.operands
  const last = earlier.findLast((git) => git.subcommand === 'stash' && !isIn('list show', verbOf(git.options)))
  if (last) {
    const [lastVerb, applied = '0'] = last.options.operands
    const isApplied = verb === 'drop' && lastVerb === 'apply' && applied === name && last === earlier.at(-1)
    if (isApplied && inspection.hasSucceeded(last)) return []
    // After a drop the numbers have moved, so any stash may be meant.
    if (lastVerb !== 'drop') cannotTell()
  }
  if (!(await repository.git(['for-each-ref', 'refs/stash']))) return []
  const all = async (): Promise<string[]> =>
    (await repository.git(['rev-list', '--walk-reflogs', 'refs/stash'])).match(/\w+/g) ?? []
  const one = async (): Promise<string[]> => [await commitOf(/^\d+$/.test(name) ? `stash@{${name}}` : name, discard)]
  const kept = await keptEarlier(discard, [])
  const stashes = (await (verb === 'clear' || last ? all() : one())).filter((id) => !kept.includes(`^${id}`))
  return lostWithEach(stashes, (id) => lostWithStash(id, repository, inspection))
}

async function tipsOf(branches: readonly string[], repository: Repository): Promise<string[]> {
  const refs = branches.map((name) => `refs/heads/${name}`)
  return (await repository.git(['for-each-ref', '--format=%(objectname)', ...refs])).match(/\w+/g) ?? []
}

async function deleteBranches(discard: Discard): Promise<Loss[]> {
  const { options, repository, inspection, earlier } = discard
  const addsCommits = earlier.some(({ subcommand }) => isIn('commit cherry-pick am', subcommand))
  const renames = earlier.some((git) => git.subcommand === 'branch' && git.options.has('-m', '-M'))
  if (options.has('-r', '--remotes') || addsCommits || renames) cannotTell()
  const names = options.operands.map((name) => (/^-$|^@/.test(name) ? cannotTell() : literal(name)))
  const tips = await tipsOf(names, repository)
  // It may be the branch that an earlier part made to keep those commits.
  if (earlier.some((git) => git.subcommand === 'branch' && names.includes(git.options.operands[0] ?? ''))) cannotTell()
  if (tips.length === 0 || names.length === 0) return []
  const deletes = earlier.filter((git) => git.subcommand === 'branch' && git.options.has('-d', '-D', '--delete'))
  const dropped = [...names, ...deletes.flatMap((git) => git.options.operands.map(literal))]
  const range = [...tips, ...(await keptEarlier(discard, dropped)), ...exceptOtherRefs(dropped)]
  return lostCommits(range, repository, inspection)
}

async function removeWorktree({ options, folder, inspection }: Discard): Promise<Loss[]> {
  const path = realPath(resolve(folder, literal(options.operands[1] ?? '')))
  if (inspection.isCloned(path)) return []
  // Git also takes the last part of a worktree's path.
  if (!existsSync(join(path, '.git'))) cannotTell()
  const worktree = await inspection.repository(path)
  const detached = await lostCommits(['HEAD', ...exceptOtherRefs([])], worktree, inspection)
  return [...(await lostWith(path, inspection)), ...detached]
}

const DISCARDS: Record<string, (discard: Discard) => Promise<Loss[]>> = {
  reset,
  checkout,
  clean,
  switch: switchByForce,
  stash: dropStashes,
  branch: deleteBranches,
  worktree: removeWorktree,
  restore: (discard) => {
    const { options } = discard
    const staged = options.has('-S', '--staged')
    const source = options.value('-s', '--source') ?? (staged ? 'HEAD' : undefined)
    return lostByRestoring(discard, { paths: options.operands, source, staged })
  },
  rm: async (discard) => {
    const paths = discard.options.operands
    const files = await lostByRestoring(discard, { paths, staged: true })
    return [...files, ...(await lostInSubmodules(discard, pathspecsOf(discard, paths)))]
  },
  'checkout-index': (discard) => lostByRestoring(discard, { paths: discard.options.operands, staged: false }),
  'read-tree': switchByForce,
  submodule: (discard) => lostInSubmodules(discard, pathspecsOf(discard, discard.options.operands.slice(1))),
}

/** The other subcommands that the guard stops, such as `filter-branch`, are judged by their text alone. */
export const isDiscard = (git: Git): boolean => Object.hasOwn(DISCARDS, git.subcommand) || aborts(git)

/** Undefined where the command's folder is not yet in a repository. */
async function discardOf({ options, folder }: Git, inspection: Inspection): Promise<Discard | undefined> {
  const root = existsSync(folder) && checkoutOf(folder)
  if (!root) return undefined
  return {
    options,
    folder,
    inspection,
    repository: await inspection.repository(root),
    earlier: inspection.gitsIn(root),
  }
}

/** What is in git's folder while it waits for a conflict to be resolved. */
const UNDER_WAY = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply']

/** Nobody has resolved anything in a merge that the command itself starts, so these pass wherever none is seen. */
async function lostByAborting(git: Git, inspection: Inspection): Promise<Loss[]> {
  const discard = await discardOf(git, inspection)
  if (!discard) return []
  const { repository } = discard
  const gitFolder = (await repository.git(['rev-parse', '--absolute-git-dir'])).trimEnd()
  if (!UNDER_WAY.some((name) => existsSync(join(gitFolder, name)))) return []
  // Since git 2.34, AUTO_MERGE has each file as git left it, with its conflict markers.
  const trees = ['AUTO_MERGE', 'MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REBASE_HEAD'].map((tree) =>
    repository.differences(['diff-tree', '-r', 'HEAD', tree, '--']).catch(() => []),
  )
  const merged = (await Promise.all(trees)).flat().flatMap(({ after }) => after ?? [])
  const losses = await lostByRestoring(discard, { staged: true, keepsUnstaged: git.subcommand !== 'rebase', merged })
  return losses.map(({ name }) => ({ kind: 'resolved', name }))
}

/** As with `git checkout -B`. Most such commands make a new branch, so they pass wherever none of that name is seen. */
async function lostByMovingBranch(git: Git, inspection: Inspection): Promise<Loss[]> {
  const { name, to } = movedBranch(git) ?? {}
  const discard = name && isLiteral(name) && (await discardOf(git, inspection))
  if (!discard) return []
  const { repository } = discard
  const [tip] = await tipsOf([name], repository)
  if (!tip) return []
  const range = [tip, ...(await keptEarlier(discard, [name])), ...exceptOtherRefs([name])]
  if ((await lostCommits(range, repository, inspection)).length === 0) return []
  const target = await commitOf(to ?? (await branchOf(discard)) ?? 'HEAD', discard)
  return lostCommits([`^${target}`, ...range], repository, inspection)
}

export async function lostByGit(git: Git, inspection: Inspection): Promise<Loss[]> {
  if (aborts(git)) return lostByAborting(git, inspection)
  const discarded = hasGitStop(git) || mayDiscard(git) ? await lostByDiscard(git, inspection) : []
  return [...discarded, ...(await lostByMovingBranch(git, inspection))]
}

async function lostByDiscard(git: Git, inspection: Inspection): Promise<Loss[]> {
  const { subcommand, folder, redirected } = git
  if (redirected || inspection.folders.length > 1) cannotTell()
  if (inspection.isCloned(folder)) return []
  const discard = (await discardOf(git, inspection)) ?? cannotTell()
  const isUnfollowed = (earlier: Git): boolean =>
    !leavesCheckout(earlier) && (!isIn(FOLLOWED, earlier.subcommand) || unstashes(earlier) || uncommits(earlier))
  if (!isIn('stash branch', subcommand) && discard.earlier.some(isUnfollowed)) cannotTell()
  return DISCARDS[subcommand]?.(discard) ?? cannotTell()
}
