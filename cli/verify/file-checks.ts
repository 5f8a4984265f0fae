import { REPOSITORY_FILE } from '../../lib/vocabulary.ts'
import { answerIfOff, type Configured, configured } from '../health/boot.ts'
import { judgeBundle } from '../health/bundle.ts'
import { type Check, profileSubject, worstOf } from '../health/check.ts'
import { judgeRepository } from '../health/repository.ts'
import { readChoices } from '../profile/choices.ts'
import { compositionOf, ownBundleLayers, stockComposition } from '../profile/compositions.ts'
import { editsInBlock } from '../profile/drift.ts'
import { type Composed, composeLayers } from '../profile/layers.ts'
import { problemText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { type Answer, fail, orPass, pass, skip, warn } from '../terminal/findings.ts'

/** What `compose` last wrote or, in a profile that it never wrote to, the composition that the execution class names. */
function asComposed(profile: Profile): Composed {
  const { written } = readChoices(profile)
  const composition = compositionOf(profile)
  if (composition && written.length === 0) return stockComposition(composition)
  return composeLayers([...ownBundleLayers(), { layer: 'supreme', file: profile.patch.file, patches: written }])
}

/** For `verify`, a plugin may be off only if `compose` turned it off. */
export function strictlyConfigured(profile: Profile): Configured {
  const subject = configured(profileSubject(profile))
  const { byId } = asComposed(profile)
  return { ...subject, mayBeOff: subject.mayBeOff.filter((id) => byId.get(id)?.entry.disabled) }
}

function judgeConfig(subject: Configured): Answer {
  const { profile, settings } = subject
  const problems = [...profile.problems, ...settings.flatMap((plugin) => plugin.problems)]
    .filter((problem) => problem.fatal || problem.subject?.startsWith('supreme'))
    .map((problem) => (problem.fatal ? fail : warn)(problemText(problem), problem.fix))
  const turnedOff = profile.governed && profile.complete ? settings.map(({ id }) => answerIfOff(subject, id)) : []
  const on = settings.filter(({ enabled }) => enabled).length
  if (on === 0 && problems.length === 0 && turnedOff.length === 0) return skip('The profile has none of our rows.')
  const edits = editsInBlock(profile, readChoices(profile).written).map(({ detail, fix }) => warn(detail, fix))
  return (
    worstOf([...problems, ...turnedOff, ...edits]) ??
    pass(`Composition ${compositionOf(profile) ?? 'none'}: ${on} of our plugins on, with valid settings.`)
  )
}

/** These need no boot. */
export const FILE_CHECKS: readonly Check<Configured>[] = [
  { id: 'bundle', proves: 'The installed bundle matches this package', run: judgeBundle },
  { id: 'config', proves: 'The layers parse, fit the schemas and leave our rows as composed', run: judgeConfig },
  {
    id: 'repository',
    proves: `All of this project's ${REPOSITORY_FILE} applies`,
    run: ({ profile }) =>
      orPass(judgeRepository(profile), `This project has no ${REPOSITORY_FILE} that sets anything.`),
  },
]
