import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { findBlock } from './block.ts'
import { hostAt, type ProfileBundle, readBundle, withOnePerBundle } from './bundles.ts'
import { type Composed, composeLayers, type Layer } from './layers.ts'
import { type App, appOf, isStockProfile, patchPath, profileDir, STOCK_BUNDLES } from './locations.ts'
import { type Manifest, readManifest } from './manifest.ts'
import { type PatchFile, readPatchFile } from './patch-file.ts'

/** A profile as dsh would boot it. `problems` holds those of every file and of their composition. */
export interface Profile extends Composed {
  home: string
  name: string
  dir: string
  manifest: Manifest
  /** Whether it lists our bundle. */
  governed: boolean
  /** Undefined for a profile with none of dsh's apps. */
  app?: App
  bundles: ProfileBundle[]
  patch: PatchFile
  homePatch: PatchFile
  layers: Layer[]
  /** False when a layer could not be read, so that rows may be missing. */
  complete: boolean
}

interface ReadOptions {
  /** dsh's `bin.js`. Without it, dsh's own bundles are found only in a home where 0.1 has booted. */
  dshEntry?: string
  /** The app that a profile which does not exist yet is going to get. */
  app?: App
}

/** The layers of a profile's patch file: our block, and the user's rows on either side of it. */
export function patchLayers(patchFile: PatchFile): Layer[] {
  const { file, patches } = patchFile
  const { start = 0, end = 0 } = findBlock(patchFile) ?? {}
  return [
    { layer: 'profile', file, patches: patches.slice(0, start) },
    { layer: 'supreme', file, patches: patches.slice(start, end) },
    { layer: 'profile', file, patches: patches.slice(end) },
  ]
}

export const bundleLayers = ({ name, patchFiles, skipped }: Omit<ProfileBundle, 'problems'>): Layer[] =>
  (skipped ? [] : patchFiles).map(({ file, patches }) => ({ layer: 'bundle', bundle: name, file, patches }))

/** Never throws over what it finds in the files. */
export function readProfile(home: string, name: string, { dshEntry, app }: ReadOptions = {}): Profile {
  const dir = profileDir(home, name)
  const manifest = readManifest(dir)
  const host = hostAt(home, dshEntry)
  // dsh creates a missing stock profile as it boots.
  const appIfNew = isStockProfile(name, host?.line) ? name : app
  const template = manifest.problem?.kind === 'missing' ? appIfNew : undefined
  const names: readonly string[] = template ? STOCK_BUNDLES[template] : manifest.bundles
  const bundles = names.map((bundle) => readBundle(bundle, manifest, host))
  const patch = readPatchFile(patchPath(dir), { optional: true })
  const homePatch = readPatchFile(patchPath(home), { optional: true })
  const layers: Layer[] = [
    ...bundles.flatMap(bundleLayers),
    ...patchLayers(patch),
    { layer: 'home', file: homePatch.file, patches: homePatch.patches },
  ]
  const fileProblems = [
    ...(template ? [] : [manifest.problem]),
    ...bundles.flatMap((bundle) => bundle.problems),
    patch.problem,
    homePatch.problem,
  ].filter((problem) => problem !== undefined)
  const complete = fileProblems.length === 0 && bundles.every((bundle) => bundle.dir)
  const { problems, ...tree } = composeLayers(layers, host?.line)
  // With a layer unread, an id that matches nothing may well be in that layer.
  const certain = problems.filter(({ kind }) => complete || kind !== 'unmatched-id')
  return {
    home,
    name,
    dir,
    manifest,
    governed: names.includes(PACKAGE_NAME),
    app: appOf(names),
    bundles,
    patch,
    homePatch,
    layers,
    complete,
    ...tree,
    problems: [...fileProblems, ...withOnePerBundle(certain, bundles, manifest)],
  }
}
