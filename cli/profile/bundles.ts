import { existsSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import type { Line } from '../../lib/dsh/line.ts'
import { isRecord } from '../../lib/values.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { peekJson } from '../os/files.ts'
import { findPackage } from '../runtime/packages.ts'
import { lineOfDsh } from '../runtime/release-line.ts'
import { valueAt } from './keys.ts'
import { isStockBundle } from './locations.ts'
import { type Manifest, manifestLine, readManifest } from './manifest.ts'
import { type PatchFile, readPatchFile } from './patch-file.ts'
import { fatalProblem, fileLineText, type Problem } from './problem.ts'
import { readStockPatch } from './stock-patches.ts'

export interface ProfileBundle {
  name: string
  /** Undefined when it is installed nowhere that dsh looks. */
  dir?: string
  manifest?: Manifest
  patchFiles: PatchFile[]
  problems: Problem[]
  /** dsh 0.2 leaves out a bundle that has a problem, where 0.1 refuses to boot. */
  skipped?: true
}

/** The dsh that a profile is read for. */
interface Host {
  /** The real path of its `bin.js`. */
  entry: string
  line: Line
  version: string
  home: string
}

export function hostAt(home: string, dshEntry: string | undefined): Host | undefined {
  if (!dshEntry || !existsSync(dshEntry)) return undefined
  const entry = realpathSync(dshEntry)
  return { entry, home, line: lineOfDsh(entry), version: String(readManifest(join(entry, '../..')).json.version) }
}

/** The range of dsh versions that a bundle asks for and `version` is not in, unless the user has waived it. */
function unmetRange({ json }: Manifest, profile: Manifest, version: string): string | undefined {
  const peers = Object.entries(isRecord(json.peerDependencies) ? json.peerDependencies : {})
  const ofPeers = peers.flatMap(([name, range]) => (/^@deepseek-ai\/dsh(?:-|$)/.test(name) ? String(range) : []))
  const declared = valueAt(json, ['engines', 'dsh'])
  const ranges =
    declared === undefined ? ofPeers.filter((range) => !range.startsWith('workspace:')) : [String(declared)]
  const unmet = ranges.find((range) => !satisfies(version, range, { includePrerelease: true }))
  if (unmet === undefined) return undefined
  const waivers = peekJson(join(profile.file, '../compatibility.json'))
  const waivedVersions = [valueAt(waivers, [`${json.name}@${json.version}`])].flat()
  return waivedVersions.includes(version) ? undefined : unmet
}

/** Looks where dsh looks: in its own installation, then from the profile. */
function loadBundle(name: string, profile: Manifest, host: Host | undefined): ProfileBundle {
  const inDsh = host && findPackage(name, host.entry)
  const dir = inDsh ?? findPackage(name, profile.file)
  const listedAt = { file: profile.file, line: manifestLine(profile, name) }
  const listing = (kind: Problem['kind'], message: string, remedy: string): Problem => ({
    ...fatalProblem(kind, listedAt, message, `${remedy}, or take it out of "dsh.profile.bundles".`),
    subject: name,
  })
  if (!dir) {
    // Without a dsh to look in, its own bundles cannot be told from missing ones.
    const mayBeStock = !host && name.startsWith('@deepseek-ai/') && !(name in profile.dependencies)
    const missing = listing('missing-bundle', `bundle ${name} is listed but not installed.`, 'Install it')
    return { name, patchFiles: [], problems: mayBeStock ? [] : [missing] }
  }
  const manifest = readManifest(dir)
  const read = (file: string) => (inDsh ? readStockPatch(file, host.home) : readPatchFile(file))
  const patchFiles = manifest.patchFiles.map((path) => read(join(dir, path)))
  const problems = [manifest, ...patchFiles].flatMap(({ problem }): Problem | [] =>
    problem ? { ...problem, subject: name } : [],
  )
  const bundle = { name, dir, manifest, patchFiles, problems }
  if (problems.length > 0) return bundle
  const declared = valueAt(manifest.json, ['dsh', 'bundle', 'patch'])
  const unmet = host?.line === '0.2' && !inDsh ? unmetRange(manifest, profile, host.version) : undefined
  if (patchFiles.length === 0 && !Array.isArray(declared)) {
    problems.push(listing('not-a-bundle', `${name} is listed as a bundle but declares no patch.`, 'Update it'))
  } else if (host?.line === '0.1' && Array.isArray(declared)) {
    const message = `bundle ${name} has a list of patch files, which dsh ${host.version} cannot read.`
    problems.push(listing('incompatible', message, 'Install an earlier version of it'))
  } else if (unmet !== undefined) {
    const message = `bundle ${name} needs dsh ${unmet}, and this is ${host?.version}.`
    problems.push(listing('incompatible', message, 'Update it'))
  }
  return bundle
}

export function readBundle(name: string, profile: Manifest, host?: Host): ProfileBundle {
  const bundle = loadBundle(name, profile, host)
  if (host?.line !== '0.2' || bundle.problems.length === 0) return bundle
  // No agent runs without ours, or without one of dsh's own.
  const fatal = name === PACKAGE_NAME || isStockBundle(name)
  const outcome = fatal ? 'dsh skips the bundle.' : 'dsh skips the bundle and runs without it.'
  const problems = bundle.problems.map((problem) => ({ ...problem, fatal, message: `${problem.message} ${outcome}` }))
  return { ...bundle, problems, skipped: true }
}

/** However many rows a bundle inserts again, that is one fault, and it is fixed where the bundle is listed. */
export function withOnePerBundle(
  problems: readonly Problem[],
  bundles: readonly ProfileBundle[],
  profile: Manifest,
): Problem[] {
  const bundleOf = ({ kind, file }: Problem) =>
    kind === 'duplicate-insert' && bundles.find(({ patchFiles }) => patchFiles.some((each) => each.file === file))
  return problems.flatMap((problem) => {
    const bundle = bundleOf(problem)
    if (!bundle) return problem
    const { name } = bundle
    const [first, ...more] = problems.filter((each) => bundleOf(each) === bundle)
    if (problem !== first) return []
    const rows = `row ${problem.subject}${more.length > 0 ? ` and ${more.length} more` : ''}`
    const atListing = { ...problem, file: profile.file, line: manifestLine(profile, name) }
    if (bundles.filter((each) => each.name === name).length > 1) {
      const message = `bundle ${name} is listed twice, and so inserts ${rows} again.`
      return { ...atListing, message, fix: 'Keep only one of the two in "dsh.profile.bundles".' }
    }
    const message = `bundle ${name} inserts ${rows} again, at ${fileLineText(problem)}; ${fileLineText(problem.other ?? problem)} came first.`
    return { ...atListing, message, fix: `Keep only one of the two in "dsh.profile.bundles", or update ${name}.` }
  })
}
