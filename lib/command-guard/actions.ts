// What a command line does to local files and repositories, in order. The look reads this; the text rules do not.
import type { Options } from './options.ts'
import type { Access } from './paths/protection.ts'
import type { Output } from './scope.ts'
import type { Stop } from './stop.ts'

/** An `edit` is a write that keeps most of the file, and a `move` is a delete that keeps the file elsewhere. */
export type Touch = Access | 'edit' | 'move'

/** Paths are absolute, with links not followed. A `word` is as it was written. */
export type Step =
  | { kind: 'cd'; from: string; to: string }
  /** `searched` is for a pattern that `find` matches at any depth. */
  | { kind: 'file'; touch: Touch; word: string; content?: Output; searched?: boolean }
  | { kind: 'copy' | 'move'; from: string; to: string }
  /** A test of whether a file exists. */
  | { kind: 'test'; path: string; negated: boolean }
  /** `redirected` says that git may act on other files than those of `folder`, as with `--git-dir`. */
  | { kind: 'git'; folder: string; subcommand: string; options: Options; redirected: boolean }
  /** A statement that loses rows of a database file. */
  | { kind: 'sql'; path: string }

/** Actions, latest first. Each branch of a command line extends the list that it began with. */
type ActionList = { action: Action; earlier: ActionList } | undefined

/** Which earlier actions are sure to have run at one point of a command line, and which to have succeeded. */
export interface Certain {
  ran: ActionList
  succeeded: ActionList
}

export type Action = Step & {
  /** The command that does it. A look revises its stops. */
  by: { readonly program: string; readonly args: readonly string[]; readonly cwd: string; readonly stops: Stop[] }
  after: Certain
}

export type ActionOf<Kind extends Step['kind']> = Action & { kind: Kind }

export const NOTHING_CERTAIN: Certain = { ran: undefined, succeeded: undefined }

export const ofKind = <Kind extends Step['kind']>(actions: readonly Action[], ...kinds: Kind[]): ActionOf<Kind>[] =>
  actions.filter((action): action is ActionOf<Kind> => (kinds as string[]).includes(action.kind))

function isListed(action: Action, list: ActionList): boolean {
  for (let link = list; link; link = link.earlier) if (link.action === action) return true
  return false
}

export const hasSucceeded = (action: Action, { succeeded }: Certain): boolean => isListed(action, succeeded)

export const hasRun = (action: Action, certain: Certain): boolean =>
  isListed(action, certain.ran) || hasSucceeded(action, certain)
