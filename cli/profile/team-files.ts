/** The files given to `--with`: reading one, and how it differs from what a profile last took from it. */
import { isDeepStrictEqual } from 'node:util'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { namesText } from '../../lib/text.ts'
import { type Answer, warn } from '../terminal/findings.ts'
import { type Choices, readChoices } from './choices.ts'
import { type Patch, type PatchFile, parsePatchFile } from './patch-file.ts'
import { problemText } from './problem.ts'
import type { Profile } from './read.ts'
import { readOwnSource } from './read-file.ts'
import { valuesOf } from './rows.ts'

export type TeamFile = Choices['with'][number]

export function readTeamFile(file: string): PatchFile {
  const source = readOwnSource(file)
  if (typeof source !== 'string') return { file, patches: [], problem: source }
  const { problem, ...parsed } = parsePatchFile(file, source)
  return {
    ...parsed,
    problem: problem?.kind === 'empty' ? { ...problem, message: 'it holds no list of rows.' } : problem,
  }
}

/** Comments and layout make no difference. The remembered rows have been through JSON. */
export const isUnchanged = ({ patches }: TeamFile, now: PatchFile): boolean =>
  !now.problem && isDeepStrictEqual(patches, JSON.parse(JSON.stringify(now.patches)))

/** Such a value cannot be a secret. */
export const isPlain = (value: unknown): boolean => typeof value === 'number' || typeof value === 'boolean'

/** Names what one version of a file takes out of another, changes and adds. */
export function changeText(before: readonly Patch[], after: readonly Patch[]): string {
  const [was, now] = [valuesOf(before), valuesOf(after)]
  const changed = [...was].filter(([name, value]) => now.has(name) && !isDeepStrictEqual(value, now.get(name)))
  const kinds = {
    'takes out': [...was.keys()].filter((name) => !now.has(name)),
    changes: changed.map(([name, value]) =>
      [value, now.get(name)].every(isPlain) ? `${name} from ${value} to ${now.get(name)}` : name,
    ),
    adds: [...now.keys()].filter((name) => !was.has(name)),
  }
  const parts = Object.entries(kinds).flatMap(([verb, names]) =>
    names.length > 0 ? `${verb} ${namesText(names)}` : [],
  )
  return parts.join('; ') || 'changes the order of its entries'
}

/** Says that a profile runs on rows that the file no longer holds. */
export function lagWarning({ home, name }: Pick<Profile, 'home' | 'name'>, last: TeamFile, now: PatchFile): Answer {
  const { file, problem } = now
  if (problem?.kind === 'missing') {
    const fix = `Restore the file, or forget it: ${supremeCommand(home, 'compose', '--profile', name, '--unset', file)}`
    return warn(`${file} is gone, so its rows stay as they were last read.`, fix)
  }
  const fix = `To see the change and apply it, run: ${supremeCommand(home, 'compose', '--profile', name, '--with', file)}`
  if (problem) return warn(`${file} changed, and cannot be applied. ${problemText(problem)}`, problem.fix)
  return warn(`${file} changed, and that is not applied yet. It ${changeText(last.patches, now.patches)}.`, fix)
}

/** Each of a profile's files that is gone or has changed since it was applied, as it was and as it is. */
export const changedFiles = (choices: Choices): { last: TeamFile; now: PatchFile }[] =>
  choices.with
    .map((last) => ({ last, now: readTeamFile(last.file) }))
    .filter(({ last, now }) => !isUnchanged(last, now))

/** Whether a profile lags behind its files. It reads those files and the remembered choices, and plans nothing. */
export const judgeTeamFiles = (profile: Profile): Answer[] =>
  changedFiles(readChoices(profile)).map(({ last, now }) => lagWarning(profile, last, now))
