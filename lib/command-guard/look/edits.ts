// What a command may change, and whether it needs a look. Every command passes through here, so it opens no file.
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { type Action, type ActionOf, ofKind } from '../actions.ts'
import type { Analysis } from '../index.ts'
import type { Place } from '../paths/place.ts'
import { absolute, physical } from '../paths/resolve.ts'
import { covers, emptiedFolder, hasWildcard } from '../paths/wildcards.ts'
import { isKeyFile } from '../paths/zones.ts'
import { namesItsChanges } from '../programs/index.ts'
import type { Part } from '../stop.ts'
import { isIn } from '../tables.ts'
import { isLiteral } from '../words.ts'
import type { Edits } from './own-work.ts'

/** Subcommands that change no file of the checkout, nor its index, nor what is checked out. */
const LEAVES_CHECKOUT = `
  archive blame branch bundle cat-file check-ignore cherry config describe diff diff-index diff-tree fetch for-each-ref
  format-patch fsck grep log ls-files ls-remote ls-tree merge-base push reflog remote rev-list rev-parse shortlog show
  show-ref status tag version
`

export const leavesCheckout = ({ subcommand, options }: ActionOf<'git'>): boolean =>
  isIn(LEAVES_CHECKOUT, subcommand) || isIn('list show drop clear prune', hasVerb(subcommand) ? verbOf(options) : '')

const hasVerb = (subcommand: string): boolean => isIn('stash worktree', subcommand)

/** `git stash` alone, or with only paths, is `git stash push`. */
export const verbOf = ({ operands, beforeDashes }: ActionOf<'git'>['options']): string =>
  (beforeDashes === 0 ? undefined : operands[0]) ?? 'push'

/** What comes out of a stash may be anyone's. */
export const unstashes = ({ subcommand, options }: ActionOf<'git'>): boolean =>
  options.has('--autostash') || (subcommand === 'stash' && isIn('pop apply branch', verbOf(options)))

/** A reset to another commit that leaves the files as they are. */
export function uncommits({ subcommand, options, folder }: ActionOf<'git'>): boolean {
  const [first = 'HEAD'] = options.operands.slice(0, options.beforeDashes)
  return subcommand === 'reset' && !options.has('--hard') && first !== 'HEAD' && !existsSync(resolve(folder, first))
}

const CHECKS = /^(?:(?:test|lint|check|typecheck)(?::.*)?|--test|--check|pytest|jest|vitest|mocha|rspec|tsc|mypy)$/
const FIXES = /^(?:-u|--(?:fix|write|update).*|.*:fix)$/

function onlyChecks({ program, args }: Part): boolean {
  const words = [program, ...args]
  return words.some((word) => CHECKS.test(word)) && !words.some((word) => FIXES.test(word))
}

const isExact = (word: string): boolean => isLiteral(word) && !hasWildcard(word)

/** As `mktemp` names a file, which cannot have been there before. */
const isRandom = (word: string): boolean => word.includes('‹random')

const FILE_NAME = /^[\w./\\-]+\.[a-z]\w{0,5}$/i
const MAX_FILES = 200

/** Undefined for a command that makes nothing the session's own. `cwd` is where it starts. */
export function editsOf({ parts, actions, scripts }: Analysis, place: Place, cwd: string): Edits | undefined {
  const opaque = parts.filter((part) => !namesItsChanges(part))
  if (opaque.length === 0 && actions.length === 0 && scripts.length === 0) return undefined
  const gits = ofKind(actions, 'git').filter((git) => !leavesCheckout(git) && git.subcommand !== 'add')
  if (gits.some(uncommits)) return { files: [], sources: [], uncommits: true }
  const touches = ofKind(actions, 'file')
  const transfers = ofKind(actions, 'copy', 'move')
  if (transfers.length > MAX_FILES) return undefined
  // Once the original is gone, a copy is as valuable as it was.
  const deleted = touches.flatMap(({ touch, word, by }) =>
    touch === 'delete' && transfers.length > 0 ? emptiedFolder(absolute(word, by.cwd, place)) : [],
  )
  const deletesOriginal = transfers.some(({ from }) => deleted.some((path) => covers(path, from)))
  const sources = transfers.filter(({ kind, from }) => kind === 'move' || deletesOriginal || isKeyFile(from))
  if (gits.some(unstashes) || sources.some(({ from }) => !isExact(from) && !isRandom(from))) return undefined

  const writes = touches.filter(({ touch }) => isIn('write edit append create', touch))
  const named = writes.filter(({ word }) => isExact(word)).slice(0, MAX_FILES)
  const editors = opaque.filter((part) => !onlyChecks(part))
  const runsUnread = opaque.length === 0 && scripts.length > 0
  const mayEditAny = editors.length > 0 || runsUnread || gits.length > 0 || named.length < writes.length
  const mayMakeAny = opaque.length > 0 || (transfers.length > 0 && !deletesOriginal)
  if (!mayEditAny && !mayMakeAny && named.length === 0) return undefined
  const newOnly = mayMakeAny ? 'new' : undefined
  const pathOf = (word: string, from: string): string => resolve(physical(word, from, place))
  const operands = editors.flatMap(({ args }) => args.filter((word) => FILE_NAME.test(word))).slice(0, MAX_FILES)
  return {
    files: named.map(({ word, by }) => pathOf(word, by.cwd)),
    sources: sources.map(({ from }) => pathOf(from, cwd)),
    operands: operands.map((word) => resolve(absolute(word, cwd, place))),
    folders: mayEditAny ? [...new Set([...parts.map((part) => part.cwd), ...gits.map(({ folder }) => folder)])] : [],
    unnamed: mayEditAny ? 'any' : newOnly,
  }
}

const RECURSIVE_OPTION = /^(?:-[dfivI]*[rR][dfivIrR]*|--recursive|-[rR]ec\w*(?::\$true)?|\/[sS])$/

/** Whether a delete takes a whole folder or whatever matches, as opposed to a few files that it names. */
export const isRecursive = ({ by, word, searched }: ActionOf<'file'>): boolean =>
  searched || hasWildcard(word) || emptiedFolder(word) !== word || by.args.some((arg) => RECURSIVE_OPTION.test(arg))

export const hasGitStop = ({ by }: Action): boolean =>
  by.stops.some(({ rule }) => rule === 'git-discard' || rule === 'git-history')

/** The discards that the text passes, since most of them lose nothing. */
export function mayDiscard({ subcommand, options, folder }: ActionOf<'git'>): boolean {
  if (subcommand === 'rm') return options.has('-f', '--force') && !options.has('--cached', '-n')
  if (!isIn('checkout restore', subcommand) || options.has('-p', '--patch', '-b', '-B')) return false
  if (options.has('--ours', '--theirs')) return true
  // By its text, `git checkout src` switches to a branch.
  const [name, ...others] = subcommand === 'checkout' ? options.operands : []
  return name !== undefined && others.length === 0 && existsSync(resolve(folder, name))
}

/** Giving up on a merge or the like, or on one of its steps, undoes whatever has been resolved so far. */
export const aborts = ({ subcommand, options }: ActionOf<'git'>): boolean =>
  options.has('--abort', '--skip') && isIn('merge rebase cherry-pick revert am', subcommand)

/** The branch that a command points at another commit, whether or not it exists yet. Without `to`, that is `HEAD`. */
export function movedBranch({ subcommand, options }: ActionOf<'git'>): { name: string; to?: string } | undefined {
  const [first, second] = options.operands
  const restarted = isIn('checkout switch', subcommand) && options.value('-B', '-C', '--force-create')
  if (restarted) return { name: restarted, to: first }
  if (subcommand !== 'branch' || first === undefined || options.has('-d', '-D', '--delete')) return undefined
  const isForced = options.has('-f', '--force')
  const renames = options.has('-M') || (isForced && options.has('--move'))
  if (renames) return second === undefined ? { name: first } : { name: second, to: first }
  return isForced ? { name: first, to: second } : undefined
}

/** Whether what an action would lose depends on what is on the disk. */
export function needsLook(action: Action): boolean {
  if (action.by.stops.some(({ decision }) => decision === 'deny')) return false
  if (action.kind === 'git')
    return hasGitStop(action) || mayDiscard(action) || aborts(action) || movedBranch(action) !== undefined
  if (action.kind !== 'file') return action.kind === 'sql'
  const { touch, word, by } = action
  if (touch === 'write') return isKeyFile(word)
  return touch === 'delete' && (!isIn('rm unlink', by.program) || isRecursive(action) || isKeyFile(word))
}
