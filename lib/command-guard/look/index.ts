// The look: finding out what a discard, delete or overwrite would really lose, and revising its stops to match.
import { relative, resolve, sep } from 'node:path'
import { realPath } from '../../paths.ts'
import { checkoutOf } from '../../project.ts'
import type { Localized } from '../../stop-message.ts'
import { printable } from '../../text.ts'
import type { Action } from '../actions.ts'
import { keyOf, type Place } from '../paths/place.ts'
import { absolute } from '../paths/resolve.ts'
import { emptiedFolder } from '../paths/wildcards.ts'
import { isInProject, isKeyFile } from '../paths/zones.ts'
import { type GuardRule, WORDINGS, type Wording } from '../rules.ts'
import { type Stop, stopOf } from '../stop.ts'
import { isLiteral } from '../words.ts'
import { lostByDelete, lostByMoves, lostByOverwrite } from './deletes.ts'
import { isDiscard, lostByGit } from './discards.ts'
import { needsLook } from './edits.ts'
import { Inspection, type Loss, type Surroundings } from './inspection.ts'
import type { OwnWork } from './own-work.ts'
import { Repository } from './repository.ts'

/** For all the looks at one call together. */
const TIME_LIMIT_MS = 5000
const MAX_LOOKS = 1000
const MAX_NOTED_FILES = 10_000
const NAMES_LENGTH = 240

const WORDING_OF: Partial<Record<Loss['kind'], Wording>> = {
  unstashable: WORDINGS.unstashable,
  resolved: WORDINGS.resolved,
  commit: WORDINGS.commits,
  stash: WORDINGS.stash,
}

/** As many of the names as fit a message, and how many more there are. */
function listed(names: readonly string[]): Localized {
  let length = 0
  const shown = names.filter((name, at) => {
    length += name.length + 2
    return at === 0 || length <= NAMES_LENGTH
  })
  const more = names.length - shown.length
  const [en, zh] = [shown.join(', '), shown.join('、')].map(printable) as [string, string]
  return more > 0 ? { en: `${en} and ${more} more`, 'zh-CN': `${zh} 等 ${names.length} 项` } : { en, 'zh-CN': zh }
}

/** One stop for each kind of loss, since each is saved in its own way. */
function stopsFor(losses: readonly Loss[], rule: GuardRule, { action, place }: Inspection): Stop[] {
  const workspace = resolve(place.workspace)
  const ownRoot = checkoutOf(action.kind === 'git' ? action.folder : workspace)
  const kindOf = ({ kind, name }: Loss): Loss['kind'] => {
    const isNested = action.kind === 'git' && kind === 'file' && checkoutOf(name) !== ownRoot
    return isNested ? 'unstashable' : kind
  }
  const shortened = (name: string): string =>
    name.startsWith(workspace + sep) ? relative(workspace, name).replaceAll(sep, '/') : name
  const groups = new Map<Loss['kind'], Set<string>>()
  for (const loss of losses) {
    const kind = kindOf(loss)
    groups.set(kind, (groups.get(kind) ?? new Set<string>()).add(shortened(loss.name)))
  }
  return [...groups].map(([kind, names]) =>
    stopOf(
      kind === 'key' && action.kind === 'file' ? 'secrets-file' : rule,
      listed([...names]),
      wordingOf(kind, action),
    ),
  )
}

/** A copy beside a key would not outlast `git clean`. */
const wordingOf = (kind: Loss['kind'], action: Action): Wording | undefined =>
  kind === 'key' && action.kind === 'git' ? WORDINGS.unstashable : WORDING_OF[kind]

/** A database file of the project holds nobody's rows if the session made it, or if it does not exist yet. */
function isOwnDatabase(written: string, { place, own, earlier, folders }: Inspection): boolean {
  const isKnown = isLiteral(written) && !/[*?]|file:/.test(written) && folders.length === 1
  if (!isKnown || !isInProject(keyOf(written, place), place) || earlier.some(({ kind }) => kind === 'move'))
    return false
  const path = realPath(resolve(written))
  return own.ownsFile(path, { saved: new Set(), isTracked: false, root: undefined })
}

/** The stop that the text has given an action, or that it gets if the look fails. */
function stopByText(action: Action, place: Place): Stop {
  if (action.kind === 'file') {
    const path = emptiedFolder(absolute(action.word, action.by.cwd, place))
    return stopOf(isKeyFile(path) ? 'secrets-file' : 'unsaved-work', path)
  }
  const given = action.by.stops.find(({ rule }) => /^(?:git-discard|git-history|database)$/.test(rule))
  return given ?? stopOf('git-discard', `git ${action.by.args.join(' ')}`)
}

async function lossesOf(inspection: Inspection): Promise<Loss[]> {
  const { action } = inspection
  inspection.signal.throwIfAborted()
  if (action.kind === 'git') return [...(await lostByGit(action, inspection)), ...(await lostByMoves(inspection))]
  if (action.kind !== 'file') return []
  if (action.touch === 'write') return lostByOverwrite(action, inspection)
  return [...(await lostByDelete(action, inspection)), ...(await lostByMoves(inspection))]
}

/** The stops that take the place of the one by the text. They keep its key, by which a reworded retry is known. */
async function stopsAfterLook(byText: Stop, inspection: Inspection): Promise<Stop[]> {
  const { action } = inspection
  try {
    if (action.kind === 'sql') return isOwnDatabase(action.path, inspection) ? [] : [byText]
    const stops = stopsFor(await lossesOf(inspection), byText.rule, inspection)
    return stops.map((stop) => ({ ...stop, effect: byText.effect }))
  } catch {
    const target = action.kind === 'git' ? `git ${action.by.args.join(' ')}` : byText.target
    return [{ ...stopOf(byText.rule, target, WORDINGS.unseen), effect: byText.effect }]
  }
}

/** Revises, in place, the stops of the commands that do these actions. It never rejects. */
export async function look(
  actions: readonly Action[],
  place: Place,
  own: OwnWork,
  limitMs = TIME_LIMIT_MS,
): Promise<void> {
  const looked = actions.filter((action) => needsLook(action) && (action.kind !== 'git' || isDiscard(action)))
  if (looked.length > MAX_LOOKS) return void looked[0]?.by.stops.push(stopOf('too-complex', `deletes > ${MAX_LOOKS}`))
  const surroundings: Surroundings = { place, own, signal: AbortSignal.timeout(limitMs), repositories: new Map() }
  const revisions: [Stop[], Stop, Stop[]][] = []
  for (const action of looked) {
    const byText = stopByText(action, place)
    revisions.push([
      action.by.stops,
      byText,
      await stopsAfterLook(byText, new Inspection(action, actions, surroundings)),
    ])
  }
  // Each look has read the stops as the text gave them.
  for (const [stops, byText, revised] of revisions) {
    const at = stops.indexOf(byText)
    if (at < 0) stops.push(...revised)
    else stops.splice(at, 1, ...revised)
  }
}

/** Notes the uncommitted files of a checkout, as they are before the session's commands run. It never rejects. */
export async function noteUncommitted(root: string, own: OwnWork): Promise<void> {
  try {
    const repository = await Repository.open(root, AbortSignal.timeout(TIME_LIMIT_MS))
    const { changed, untracked, ignored } = await repository.status()
    const paths = [...changed.map(({ path }) => path), ...untracked, ...ignored.filter(isKeyFile)]
    if (paths.length <= MAX_NOTED_FILES) return own.noteUncommitted(root, paths)
  } catch {
    // Without the notes, what a command changes unnamed is not the session's.
  }
  own.expireNotes()
}
