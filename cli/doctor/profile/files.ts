import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { isWithin, realPath } from '../../../lib/paths.ts'
import { counted } from '../../../lib/text.ts'
import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import { isReadOnly, unwritable } from '../../health/access.ts'
import type { Check } from '../../health/check.ts'
import { isStockPackage } from '../../health/owners.ts'
import { moveAside, recode } from '../../health/repairs.ts'
import { gateOf } from '../../profile/fail-closed.ts'
import { isStockBundle, wasSetUp } from '../../profile/locations.ts'
import { type Problem, type ProblemKind, problemText } from '../../profile/problem.ts'
import { readSource } from '../../profile/read-file.ts'
import { BASE_BUNDLE } from '../../runtime/lock.ts'
import { type Answer, blocker, fail, orPass, pass, skip, warn } from '../../terminal/findings.ts'
import { type ProfileContext, pluginCommand } from '../context.ts'
import { reinstallFix } from '../machine.ts'
import { repairOf, unlistBundle } from '../repair/repairs.ts'

export const NO_AGENT = 'No agent runs without the policy.'
export const UNCHECKED = "The profile's agents spend and act unchecked."

/** The two things to do about a profile that has lost our bundle. */
export const lostBundleFix = ({ profile, command }: ProfileContext): string =>
  `Run: ${command('setup', '--profile', profile.name)}\nTo go on without governance, run: ${command('remove', '--profile', profile.name)}`

function bundleFault(problem: Problem, name: string, context: ProfileContext): Answer {
  const { profile } = context
  const detail = problem.message.includes(name) ? problemText(problem) : `Bundle ${name}: ${problemText(problem)}`
  const folder = profile.bundles.find((bundle) => bundle.name === name)?.dir
  const isDeclared = name in profile.manifest.dependencies
  const isInDsh = folder ? !isWithin(realPath(folder), realPath(profile.dir)) : isStockBundle(name)
  if (isStockPackage(name) && !isDeclared && isInDsh) return blocker(detail, reinstallFix(context))
  const repair = repairOf(problem, context) ?? unlistBundle(profile, name)
  if (name === PACKAGE_NAME) {
    const runsAnyway = profile.line === '0.2' && !gateOf(profile)
    return blocker(`${detail} ${runsAnyway ? UNCHECKED : NO_AGENT}`, lostBundleFix(context), repair)
  }
  const fault = (cause: string, fix: string) => (problem.fatal ? blocker : fail)(cause, fix, repair)
  if (problem.kind !== 'missing-bundle') return fault(detail, problem.fix)
  const install = pluginCommand(context, ...(isDeclared ? ['install'] : ['add', name]))
  const undeclared = isDeclared ? '' : ' It is not among the dependencies either, as after a failed install.'
  return fault(detail + undeclared, `Take it out of "dsh.profile.bundles", or run: ${install}`)
}

export function answerOfProblem(problem: Problem, context: ProfileContext): Answer {
  const bundle = context.profile.bundles.find(({ problems }) => problems.includes(problem))
  if (bundle) return bundleFault(problem, bundle.name, context)
  const report = problem.fatal ? blocker : warn
  return report(problemText(problem), problem.fix, repairOf(problem, context))
}

const COMPOSITION_KINDS: ProblemKind[] = ['duplicate-insert', 'unmatched-id', 'name-mismatch', 'dropped-keys']

const faultsAbout = (context: ProfileContext, isAbout: (problem: Problem) => boolean) =>
  context.profile.problems.filter(isAbout).map((problem) => answerOfProblem(problem, context))

/** Where 0.2 keeps the plugins that the user let run on a dsh that they were not made for. */
function unreadWaivers(dir: string): Answer[] {
  const file = join(dir, 'compatibility.json')
  const text = existsSync(file) && readSource(file)
  const isMarked = typeof text === 'string' ? text.startsWith('\uFEFF') : text && text.kind === 'utf-16'
  if (!isMarked) return []
  const detail = `${file} starts with a byte order mark, so dsh ignores it and skips the plugins that it lets run.`
  return [warn(detail, 'Save it as UTF-8 without a BOM.', recode(file))]
}

/** dsh writes this file at each start, so nothing is lost with it. */
function lockedRootFile(dir: string): Answer[] {
  const file = join(dir, 'cordis.yml')
  if (!isReadOnly(file) && !statSync(file, { throwIfNoEntry: false })?.isDirectory()) return []
  const detail = `dsh cannot start, because it cannot write ${file}. A dsh started with sudo leaves that file to root.`
  return [blocker(detail, 'Delete it. dsh makes it again.', moveAside(dir, [file]))]
}

export const manifest: Check<ProfileContext> = {
  id: 'manifest',
  run(context) {
    const { dir, manifest } = context.profile
    const faults = faultsAbout(context, (problem) => problem === manifest.problem)
    if (manifest.text !== undefined) {
      const closed = unwritable(dir)
      faults.push(...(closed.length > 0 ? closed : lockedRootFile(dir)), ...unreadWaivers(dir))
    }
    return orPass(faults, manifest.text === undefined ? 'dsh creates it on first use.' : `${manifest.file} parses.`)
  },
}

export const bundles: Check<ProfileContext> = {
  id: 'bundles',
  run(context) {
    const { bundles, app, manifest } = context.profile
    const faults = faultsAbout(context, (problem) => bundles.some(({ problems }) => problems.includes(problem)))
    if (faults.length > 0) return faults
    if (manifest.problem && !app) return skip('The manifest must be read first.')
    if (bundles.some(({ dir }) => !dir)) return skip('There is no dsh to find its own bundles in.')
    const [first] = bundles
    if (first?.name !== BASE_BUNDLE && bundles.some(({ name }) => name === BASE_BUNDLE)) {
      return warn(
        `${manifest.file} lists ${first?.name} before ${BASE_BUNDLE}, so its changes to dsh's rows are skipped.`,
        `List ${BASE_BUNDLE} first in "dsh.profile.bundles".`,
      )
    }
    if (app || bundles.some(({ name }) => /acp|sdk|tui/.test(name))) {
      return pass(`${bundles.map(({ name }) => name).join(', ')}.`)
    }
    return warn(
      `${manifest.file} lists none of dsh's apps. Unless a plugin brings one, dsh boots and then does nothing.`,
      'List @deepseek-ai/dsh-base, then @deepseek-ai/dsh-web-app or @deepseek-ai/dsh-headless, in "dsh.profile.bundles".',
    )
  },
}

export const patches: Check<ProfileContext> = {
  id: 'patch',
  run(context) {
    const { patch, homePatch } = context.profile
    const faults = faultsAbout(context, (problem) => problem === patch.problem || problem === homePatch.problem)
    return orPass(
      faults,
      `${counted(patch.patches.length, 'row')} in the profile's patch, ${homePatch.patches.length} in the home's.`,
    )
  },
}

export const composition: Check<ProfileContext> = {
  id: 'composition',
  run(context) {
    const { profile } = context
    const { home, name, complete, bundles, governed } = profile
    // A bundle may well patch rows that only the other app has.
    const isInBundle = ({ file }: Problem) =>
      bundles.some(({ patchFiles }) => patchFiles.some((each) => each.file === file))
    // With our bundle gone, each of our rows matches nothing. The `governance` check says so once.
    const hasLostBundle = !governed && (wasSetUp(home, name) || gateOf(profile))
    const isLeftover = ({ subject }: Problem) => hasLostBundle && subject?.startsWith('supreme-')
    const faults = faultsAbout(context, (problem) => {
      if (!COMPOSITION_KINDS.includes(problem.kind)) return false
      if (problem.fatal || problem.kind === 'duplicate-insert') return true
      return !isInBundle(problem) && !isLeftover(problem)
    })
    if (faults.length === 0 && !complete) return skip('Every layer must be read first.')
    return orPass(faults, 'Every override finds its row.')
  },
}
