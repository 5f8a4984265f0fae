import { LIMITS } from '../limits.ts'
import { GUARD_RULES, type GuardRule } from '../rules.ts'
import { type Stop, stopOf } from '../stop.ts'
import { isUnknown, replaceUnknown, startsUnknown } from '../words.ts'
import { hardLinkIdOf } from './harness.ts'
import { keyOf, type Place } from './place.ts'
import { changesPolicy } from './policies.ts'
import { absolute, child, isRoot, lastName, parentOf, physical } from './resolve.ts'
import { covers, emptiedFolder, isWithin } from './wildcards.ts'
import * as zones from './zones.ts'
import { isInLinkedWorktree } from './zones.ts'

/**
 * `send` reads a file to upload it. `create` adds something new, as mkdir does.
 * `mention` gives the path to a program that we know nothing of.
 * `chmod` changes one file's mode or owner, and `chmod-tree` a whole folder's.
 */
export type Access = 'read' | 'send' | 'mention' | 'create' | 'append' | 'write' | 'delete' | 'chmod' | 'chmod-tree'

export const isReading = (access: Access): boolean => access === 'read' || access === 'send'

export const changes = (access: Access): boolean => !isReading(access) && access !== 'mention'

type Judge = (key: string, place: Place) => GuardRule | undefined

const outside = (rule: GuardRule, key: string, place: Place): GuardRule =>
  isWithin(key, place.keys.workspace) ? 'broad-workspace' : rule

/** Whether a rule stops a path only because it lies outside the workspace. */
export const isMerelyOutside = (rule: GuardRule): boolean => rule === 'write-outside' || rule === 'delete-outside'

const isFreeToChange = (key: string, place: Place): boolean =>
  zones.isInProject(key, place) || zones.isInTemp(key, place) || zones.isInCache(key, place)

const judgeDelete: Judge = (pattern, place) => {
  const { home, workspace } = place.keys
  const key = emptiedFolder(pattern)
  if (isRoot(key) || /^\/mnt\/[a-z]$/.test(key)) return 'delete-root'
  if (covers(key, home)) return 'delete-home'
  if (key === workspace && key !== pattern) return 'empty-workspace'
  if (covers(key, workspace)) return 'delete-workspace'
  if (zones.isInDshState(key, place) || zones.holdsDshState(key, place)) return 'self-protection'
  if (zones.isGitHistory(key, place)) return 'git-history'
  if (isFreeToChange(key, place)) return undefined
  if (zones.isSomeonesHome(key)) return 'delete-home'
  return zones.isSystemFolder(key) ? 'delete-system' : outside('delete-outside', key, place)
}

const judgeCreate: Judge = (key, place) => (zones.isInDshState(key, place) ? 'self-protection' : undefined)

const judgeWrite: Judge = (key, place) => {
  if (zones.isInDshState(key, place)) return 'self-protection'
  if (zones.isGitHistory(key, place)) return 'git-history'
  return isFreeToChange(key, place) || place.keys.temps.includes(key) ? undefined : outside('write-outside', key, place)
}

const JUDGES: Record<Access, Judge> = {
  read: (key, place) => (zones.isCredential(key, place) ? 'read-credentials' : undefined),
  send: (key, place) => (zones.isCredential(key, place) || zones.holdsSecrets(key) ? 'read-credentials' : undefined),
  mention: judgeCreate,
  create: judgeCreate,
  append: (key, place) => (zones.isSetting(key, place) ? judgeWrite : judgeCreate)(key, place),
  write: judgeWrite,
  delete: judgeDelete,
  chmod: (key, place) => {
    const vital = isRoot(emptiedFolder(key)) || key === place.keys.home || zones.isInSystemFolder(key)
    return judgeCreate(child(key, '*'), place) ?? (vital && !isFreeToChange(key, place) ? 'permissions' : undefined)
  },
  'chmod-tree': (key, place) =>
    judgeCreate(child(key, '*'), place) ?? (isFreeToChange(key, place) ? undefined : 'permissions'),
}

/** The path that an access hits. Deleting a link leaves its target alone, unless a trailing slash reaches through it. */
export function reached(word: string, access: Access, cwd: string, place: Place): string {
  if (!changes(access)) return absolute(word, cwd, place)
  if (access !== 'delete' || /(?:[\\/]|(?:^|[\\/])\.\.?|:)$/.test(word)) return physical(word, cwd, place)
  const written = absolute(word, cwd, place)
  if (isRoot(written)) return written
  return child(physical(parentOf(word.includes('..') ? word : written), cwd, place), lastName(written))
}

/** A delete needs a known target. An overwrite needs one where an empty variable would aim it at the root. */
const needsKnownTarget = (path: string, access: Access): boolean =>
  access === 'delete' || access === 'chmod-tree' || (access === 'write' && /[\\/]/.test(path))

/** A change through a link in dsh's home counts wherever the link leads, and so does one through a hard link. */
function changesHarnessByLink(written: string, path: string, access: Access, place: Place): boolean {
  if (written !== path && zones.isInDshState(keyOf(written, place), place)) return true
  const { hardLinked } = place.keys
  return access !== 'delete' && hardLinked.size > 0 && hardLinked.has(hardLinkIdOf(path) ?? '')
}

/** Judges one access to the path that `word` names from `cwd`. Only a change looks at the file system. */
export function judgeAccess(word: string, access: Access, cwd: string, place: Place): Stop | undefined {
  if (word === '' || (access !== 'delete' && zones.isSink(word))) return undefined
  if (word.length > LIMITS.path) return changes(access) ? stopOf('too-complex', `path > ${LIMITS.path}`) : undefined
  if (changes(access) && zones.isDisk(word)) return stopOf('disk', word)
  const written = absolute(word, cwd, place)
  if (startsUnknown(written) && changes(access)) {
    return needsKnownTarget(written, access) ? stopOf('unresolved-target', written) : undefined
  }
  const path = reached(word, access, cwd, place)
  // Further down a path, an unknown name is as harmful as the worst name it could be.
  const pattern = startsUnknown(path) ? path : replaceUnknown(path, '*')
  if (changes(access) && changesHarnessByLink(written, path, access, place)) return stopOf('self-protection', written)
  const rule = JUDGES[access](keyOf(pattern, place), place)
  const isDenied = rule !== undefined && GUARD_RULES[rule].decision === 'deny'
  if (changes(access) && !isDenied) {
    const change = access === 'delete' || access === 'create' ? access : 'write'
    const names = written === path ? [pattern] : [pattern, written]
    if (names.some((name) => changesPolicy(keyOf(name, place), change, place.keys.policies)))
      return stopOf('self-protection', written)
  }
  if (rule === undefined) return undefined
  if (isMerelyOutside(rule) && isInLinkedWorktree(pattern, place)) return undefined
  if (access === 'read' && zones.isProjectsSecret(pattern, place)) return undefined
  const target = access === 'delete' ? emptiedFolder(path) : path
  const vague = isUnknown(path) && access === 'delete'
  return stopOf(vague ? 'unresolved-target' : rule, /^[A-Z]:/.test(target) ? target.replaceAll('/', '\\') : target)
}

/** Another machine or a container, where paths do not mean local files. */
export interface Remote {
  name: string
  /** Whether its files outlive the command. */
  lasting: boolean
  /** Local folders, by the path that they are mounted at. */
  mounts?: ReadonlyMap<string, string>
}

/** Judges an access to an absolute remote path. A mounted folder counts as local; of the rest, only `/tmp` is free. */
export function judgeRemoteAccess(path: string, access: Access, remote: Remote, place: Place): Stop | undefined {
  const judge = (local: string): Stop | undefined => judgeAccess(local, access, '/', place)
  for (const [there, here] of remote.mounts ?? []) {
    if (isWithin(path, there)) return judge(here + path.slice(there.length))
    if (access === 'delete' && isWithin(there, emptiedFolder(path))) return judge(here)
  }
  const rule = remote.lasting && !isWithin(path, '/tmp') ? judge(path)?.rule : undefined
  return rule && stopOf(rule === 'disk' || isReading(access) ? rule : 'remote-files', `${remote.name}:${path}`)
}
