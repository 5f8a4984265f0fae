import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import { entriesOf, realPath } from '../../../lib/paths.ts'
import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import { type Check, runFor } from '../../health/check.ts'
import { isAddedRow, isStockPackage, sourceOfRow } from '../../health/owners.ts'
import { moveAside } from '../../health/repairs.ts'
import type { Row } from '../../profile/layers.ts'
import { readManifest } from '../../profile/manifest.ts'
import { fileLineText, problemText } from '../../profile/problem.ts'
import type { Profile } from '../../profile/read.ts'
import { findPackage } from '../../runtime/packages.ts'
import { type Answer, blocker, fail, pass, warn } from '../../terminal/findings.ts'
import { type ProfileContext, pluginCommand } from '../context.ts'
import { disableRow, repairOf } from '../repair/repairs.ts'

function moduleFault(context: ProfileContext, row: Row): Answer | [] {
  const { name } = row.entry
  const { origin } = row
  const subject = `${fileLineText(origin)}: row ${row.id ?? '(no id)'}`
  const fault = (detail: string, fix: string) => blocker(detail, fix, disableRow(context, row))
  const { profile, install, line } = context
  if (typeof name !== 'string' || !name) return fault(`${subject} has no "name".`, 'Give it the name of a plugin.')
  const source = sourceOfRow(row, profile)
  if ('file' in source) {
    const { file } = source
    return existsSync(file) ? [] : fault(`${subject} loads ${file}, which does not exist.`, 'Correct its "name".')
  }
  const needed = source.packageName
  const onlyBootKnows = /^#|^\w+:/.test(name) || isStockPackage(name) || needed === profile.manifest.json.name
  const anchors = [profile.manifest.file, install?.entry, line === '0.2' && origin.bundle && realPath(origin.file)]
  if (onlyBootKnows || anchors.some((from) => from && findPackage(needed, from))) return []
  const fix = `Correct its "name", or run: ${pluginCommand(context, 'add', needed)}`
  return fault(`${subject} loads ${name}, which is not installed.`, fix)
}

export const modules: Check<ProfileContext> = {
  id: 'modules',
  run(context) {
    if (!context.line) return []
    // A row with a `!!js` condition is left out, since only a boot can tell whether it is on.
    const rows = context.profile.rows.filter((row) => isAddedRow(row) && !row.entry.disabled && !row.parent)
    return rows.flatMap((row) => moduleFault(context, row))
  },
}

/** On Windows, dsh hands pnpm a path with a space as two arguments, and the first half is what gets recorded. */
function lostSource(context: ProfileContext, name: string, spec: string): Answer | undefined {
  const { profile } = context
  // As in `file:../plugin.tgz` or `link:C:/plugin`, but not a URL or a path from `~`.
  const path = spec.match(/^(?:file|link):(?!\/\/|~)(.+)/)?.[1]
  if (!path || existsSync(resolve(profile.dir, path))) return undefined
  return warn(
    `${profile.manifest.file} takes ${name} from ${path}, which does not exist, so pnpm cannot install it again.`,
    name === PACKAGE_NAME
      ? runFor(context, 'setup')
      : `Add it again from a path without spaces, or run: ${pluginCommand(context, 'remove', name)}`,
  )
}

function installFault(context: ProfileContext, name: string, spec: string): Answer | undefined {
  const { dir, manifest } = context.profile
  const { problem, patchFiles, json } = readManifest(join(dir, 'node_modules', name))
  const mismatch = (state: string) =>
    warn(`${manifest.file} asks for ${name} ${spec}, which ${state}.`, `Run: ${pluginCommand(context, 'install')}`)
  if (typeof json.version === 'string' && /^[~^]?\d/.test(spec) && !satisfies(json.version, spec)) {
    return mismatch(`is installed at ${json.version}`)
  }
  // The `bundles` check reports every other fault of a listed bundle.
  if (manifest.bundles.includes(name)) return undefined
  if (problem?.kind === 'missing') return mismatch('is not installed')
  if (problem) {
    const detail = `${problemText(problem)} Every "dsh plugin" command stops on it.`
    return fail(detail, problem.fix, repairOf(problem, context))
  }
  // When ours is the one that is not listed, the `governance` check reports it.
  return patchFiles.length > 0 && name !== PACKAGE_NAME
    ? mismatch('is not in "dsh.profile.bundles", and so does nothing')
    : undefined
}

export const dependencies: Check<ProfileContext> = {
  id: 'dependencies',
  run: (context) =>
    Object.entries(context.profile.manifest.dependencies).flatMap(
      ([name, spec]) => lostSource(context, name, String(spec)) ?? installFault(context, name, String(spec)) ?? [],
    ),
}

const SCOPE = '@deepseek-ai'
/** The agent loop finds the scheduler by a symbol of this package, and a second copy has another. */
const TOOLS_PACKAGE = `${SCOPE}/dsh-tools`
/** A second copy of any other package of the scope, such as a plain library, is harmless. */
const CORE = /^(?:dsh-|cordis)/

/** In a checkout, a package is found only from those that depend on it. */
function copyInDsh(name: string, { install, profile }: ProfileContext): string | undefined {
  const stock = profile.bundles.filter(({ name }) => name.startsWith(SCOPE)).flatMap(({ dir }) => dir ?? [])
  const anchors = install ? [install.entry, ...stock.map((dir) => join(realPath(dir), 'package.json'))] : []
  const inProfile = realPath(profile.dir)
  return anchors
    .filter((anchor) => !anchor.startsWith(inProfile))
    .map((anchor) => findPackage(name, anchor))
    .find(Boolean)
}

/** The profile's dependencies that bring in one of `copies`, at any depth. */
function responsibleFor(copies: string[], { dir, manifest }: Profile): string[] {
  return Object.keys(manifest.dependencies).filter((dependency) => {
    const reached = new Set([dependency])
    for (const name of reached) {
      if (copies.includes(name)) return true
      for (const next of Object.keys(readManifest(join(dir, 'node_modules', name)).dependencies)) reached.add(next)
    }
    return false
  })
}

export const dedupe: Check<ProfileContext> = {
  id: 'dedupe',
  run(context) {
    const { profile, home } = context
    const pathOf = (name: string) => join(profile.dir, 'node_modules', name)
    const copies = entriesOf(pathOf(SCOPE))
      .flatMap(({ name }) => (CORE.test(name) ? `${SCOPE}/${name}` : []))
      .filter((name) => {
        const own = existsSync(pathOf(name)) && copyInDsh(name, context)
        return own && realPath(own) !== realPath(pathOf(name))
      })
      .sort((a, b) => Number(b === TOOLS_PACKAGE) - Number(a === TOOLS_PACKAGE))
    const [worst] = copies
    if (!worst) return pass("No package of the profile shadows one of dsh's own.")

    const dependents = responsibleFor(copies, profile)
    const others = copies.length > 1 ? ` (as do ${copies.slice(1).join(', ')})` : ''
    const shadows = `${pathOf(worst)} shadows dsh's own ${worst}${others}`
    let source = 'No dependency needs it: it was left behind.'
    let fix = 'Move the copy aside.'
    if (dependents.length > 0) {
      source = `It came with ${dependents.join(', ')}.`
      fix += ` Then update or remove what brought it, or the next install brings it back: ${pluginCommand(context, 'remove', ...dependents)}`
    }
    const repair = moveAside(home, copies.map(pathOf))
    if (worst === TOOLS_PACKAGE) return blocker(`${shadows}, so every tool call fails. ${source}`, fix, repair)
    return warn(`${shadows}, which may then be loaded twice. ${source}`, fix, repair)
  },
}
