import { isDeepStrictEqual } from 'node:util'
import { OWN_SESSIONS } from '../../lib/dsh/settings.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { type CompositionName, PACKAGE_NAME, POLICY_ROW } from '../../lib/vocabulary.ts'
import { Failure } from '../os/failure.ts'
import { readText } from '../os/files.ts'
import type { Finding } from '../terminal/findings.ts'
import { type Choices, choicesText } from './choices.ts'
import { choose } from './choose.ts'
import { editsInBlock, overrides } from './drift.ts'
import { composeLayers } from './layers.ts'
import { choicesPath } from './locations.ts'
import { withBlock, withRowsAppended } from './patch-editor.ts'
import type { PatchFile } from './patch-file.ts'
import { pluginSettings } from './plugin-configs.ts'
import { type Problem, problemFinding, problemText } from './problem.ts'
import { type Profile, patchLayers } from './read.ts'
import { readSource } from './read-file.ts'
import { earlierChoices } from './removal.ts'
import type { ChoiceFlags } from './request.ts'
import { teamOverrides } from './team-overrides.ts'
import { knowsAllRows } from './validate.ts'

export interface Plan {
  before: Profile
  /** As it will be, with this package's bundle installed. */
  after: Profile
  composition: CompositionName
  choices: Choices
  /** What has to be written; nothing when the profile is already so. */
  writes: { file: string; text: string }[]
  changed: boolean
  /** Whether a running dsh would reload the policy, which aborts its turns. */
  reloadsPolicy: boolean
  warnings: Finding[]
  /** Those of the warnings that name a choice which the user's own rows keep out of force. */
  overridden: Finding[]
}

function refuse(home: string, problem: Problem): never {
  const fix = `${problem.fix} For a full diagnosis, run: ${supremeCommand(home, 'doctor')}`
  throw new Failure('profile', problemText(problem), fix)
}

/** The patch file, once it is certain that editing it loses nothing. An empty one has nothing to lose. */
export function editablePatch({ home, patch }: Profile): PatchFile {
  if (patch.problem && patch.problem.kind !== 'empty') refuse(home, patch.problem)
  // Bytes that are not UTF-8 would not survive being written back, and `readText` throws over them.
  if (patch.text?.includes('\uFFFD')) readText(patch.file)
  return patch
}

/** A new sdk-minimal profile gets a row for its sessions folder. It is outside our block, so `remove` keeps it. */
function startingPatch(profile: Profile): PatchFile {
  const patch = editablePatch(profile)
  const isNew = profile.manifest.problem?.kind === 'missing' && !patch.patches.some(({ id }) => id === OWN_SESSIONS.id)
  return isNew && profile.app === 'sdk-minimal' ? withRowsAppended(patch, [OWN_SESSIONS]) : patch
}

/** Works out a change without making it. Throws a `Failure` rather than plan a profile that cannot boot. */
export function planProfile(before: Profile, flags: ChoiceFlags, { gated = true } = {}): Plan {
  const { home, name, manifest, homePatch } = before
  const unreadable = [manifest.problem, homePatch.problem].find((problem) => problem && problem.kind !== 'missing')
  if (unreadable) refuse(home, unreadable)
  const { remembered, choices, bundles, warnings } = choose(before, flags, { gated })
  const rows = choices.written

  const patch = withBlock(startingPatch(before), rows, remembered.written)
  const layers = [...bundles, ...patchLayers(patch), ...before.layers.filter(({ layer }) => layer === 'home')]
  const after: Profile = { ...before, patch, layers, governed: true, ...composeLayers(layers, before.line) }
  const problems = [...after.problems, ...pluginSettings(after).flatMap((plugin) => plugin.problems)]
  const fatal = problems.find((problem) => problem.fatal)
  if (fatal) refuse(home, asSaved(fatal, before.patch, patch))

  const inProfile = (check: Finding): Finding => ({ ...check, profile: name })
  const overridden = overrides(after, bundles, rows).map(inProfile)
  const otherWarnings = [
    ...earlierChoices(before, choices, flags.restores),
    ...warnings,
    ...teamOverrides(after, choices),
    ...editsInBlock(before, remembered.written, rows),
    ...lesserProblems(after, problems),
  ]
  const writes = [
    { file: choicesPath(home, name), text: choicesText(choices) },
    { file: patch.file, text: patch.text ?? '' },
  ].filter(({ file, text }) => readSource(file) !== text)
  const policyOf = ({ byId }: Profile) => byId.get(POLICY_ROW)?.entry
  return {
    before,
    after,
    composition: choices.composition,
    choices,
    writes,
    changed: writes.length > 0,
    reloadsPolicy: before.governed && !isDeepStrictEqual(policyOf(before), policyOf(after)),
    overridden: overridden.filter(({ id }) => id !== 'picked'),
    warnings: [...otherWarnings.map(inProfile), ...overridden],
  }
}

/** What is wrong but no reason to stop: the probe decides. Keys dropped from our own rows are reported as overridden. */
function lesserProblems(profile: Profile, problems: readonly Problem[]): Finding[] {
  const { bundles, patch, homePatch } = profile
  const inUserFiles = problems.filter(
    ({ file, kind, other }) =>
      [patch.file, homePatch.file].includes(file) &&
      other?.layer !== 'supreme' &&
      (kind !== 'unmatched-id' || knowsAllRows(profile)),
  )
  const inBundles = bundles.flatMap((bundle) => (bundle.name === PACKAGE_NAME ? [] : bundle.problems))
  return [...inBundles, ...inUserFiles].map((problem) => problemFinding(problem, 'warn'))
}

/** A refused plan is never written, so its lines must be those of the file as the user has it. */
function asSaved(problem: Problem, saved: PatchFile, planned: PatchFile): Problem {
  if (problem.file !== saved.file || !problem.line) return problem
  const length = ({ text = '' }: PatchFile) => text.split(/\r\n?|\n/).length
  return { ...problem, line: Math.max(1, problem.line + length(saved) - length(planned)) }
}
