import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { AGENT_LOOP_ROW } from '../../lib/dsh/launch.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { PACKAGE_NAME, POLICY_ROW } from '../../lib/vocabulary.ts'
import { readBundle } from './bundles.ts'
import { gateOf } from './fail-closed.ts'
import { valueAt } from './keys.ts'
import { composeLayers, disabledBy, type Layer } from './layers.ts'
import { patchPath, profileDir } from './locations.ts'
import { readManifest } from './manifest.ts'
import { readPatchFile } from './patch-file.ts'
import { fileLineText, problemText } from './problem.ts'
import { bundleLayers } from './read.ts'

interface LaunchWarning {
  problem: string
  fix: string
  /** Its agents would run unchecked. Otherwise none would run. */
  ungoverned?: true
}

/** Stands in for dsh's own bundles, which take too long to read before every start. */
const STOCK_ROWS: Layer = {
  layer: 'bundle',
  file: '',
  patches: [{ insert: [{ id: 'agent' }, { id: AGENT_LOOP_ROW }] }],
}

function loadOurBundle(dir: string): { layers: Layer[]; fault?: string } {
  const manifest = readManifest(dir)
  if (!manifest.bundles.includes(PACKAGE_NAME)) {
    return { layers: [], fault: `${manifest.file} does not list ${PACKAGE_NAME}: it was switched off or removed.` }
  }
  const bundle = readBundle(PACKAGE_NAME, manifest)
  const [problem] = bundle.problems
  if (problem) return { layers: [], fault: problemText(problem) }
  const policy = join(bundle.dir ?? '', String(valueAt(bundle.manifest?.json, ['exports', './policy'])))
  return { layers: bundleLayers(bundle), fault: existsSync(policy) ? undefined : `${policy} is missing.` }
}

/** What someone who is about to start a profile must know: that it is not governed, or why it will run no agent. */
export function launchWarning(home: string, name: string): LaunchWarning | undefined {
  const dir = profileDir(home, name)
  const run = (verb: string) => supremeCommand(home, verb, '--profile', name)
  const { layers, fault } = loadOurBundle(dir)
  const patchFiles = [dir, home].map((folder) => readPatchFile(patchPath(folder), { optional: true }))
  // dsh refuses such a file itself, and names it.
  if (patchFiles.some(({ problem }) => problem)) return undefined
  const tree = composeLayers([
    STOCK_ROWS,
    ...layers,
    ...patchFiles.map((each): Layer => ({ ...each, layer: 'profile' })),
  ])
  const noAgent = `No agent runs in the profile "${name}", because the policy cannot load.`
  if (fault && layers.length === 0 && !gateOf(tree)) {
    return {
      ungoverned: true,
      problem: `The profile "${name}" is NOT governed.`,
      fix: `To govern it, run: ${run('setup')}`,
    }
  }
  if (fault) {
    const fix = `To repair it, run: ${run('setup')}\nTo go on ungoverned, run: ${run('remove')}`
    return { problem: `${noAgent} ${fault}`, fix }
  }
  const policy = tree.byId.get(POLICY_ROW)
  const off = policy && disabledBy(policy)
  if (!off) return undefined
  return { problem: `${noAgent} It is switched off at ${fileLineText(off)}.`, fix: 'Take "disabled" out of that row.' }
}
