import { existsSync, realpathSync } from 'node:fs'
import { dshHome } from '../../lib/store/locations.ts'
import type { Invocation, Outcome } from '../command.ts'
import { runAttached } from '../os/attached.ts'
import { loadBundle } from '../os/bundles.ts'
import { Failure } from '../os/failure.ts'
import { launchWarning } from '../profile/launch-warning.ts'
import { appOf, isStockProfile, profileDir, speaksProtocol } from '../profile/locations.ts'
import { readManifest } from '../profile/manifest.ts'
import { needsMove } from '../profile/move-state.ts'
import { bootedProfile } from '../profile/running.ts'
import { type Dsh, dshCommand, dshEnvironment, findDsh } from '../runtime/dsh.ts'
import { releaseLine } from '../runtime/install.ts'
import { readRemembered } from '../runtime/remembered.ts'

/** Under a script or an editor nobody sees our stderr, and whoever ran `setup` expects to be governed. */
function hidesWarnings(home: string, profile: string): boolean {
  const app = appOf(readManifest(profileDir(home, profile)).bundles) ?? profile
  return speaksProtocol(app) && readRemembered(home) !== undefined
}

/** The dsh to start a profile with, once the home is ready for it. Nothing goes to stdout, which may carry a protocol. */
async function prepare(profile: string, { flags, home, terminal }: Invocation<'dsh'>): Promise<Dsh> {
  let dsh = findDsh(home, flags.dsh)
  const line = releaseLine(dsh)
  // dsh itself says that there is no such profile.
  if (!isStockProfile(profile, line) && !existsSync(profileDir(home, profile))) return dsh
  if (needsMove(home, line, [profile])) {
    // Taken from the bundle of `setup`, so that an ordinary start does not load the editors.
    const setup: typeof import('./setup.ts') = loadBundle('setup')
    dsh = await setup.moveAtLaunch(home, flags.dsh, profile, terminal)
  }
  const warning = launchWarning(home, profile)
  if (warning?.ungoverned && hidesWarnings(home, profile)) throw new Failure('profile', warning.problem, warning.fix)
  if (warning) terminal.progress(`supreme: ${warning.problem} ${warning.fix}`)
  return dsh
}

/** The environment for dsh, if `run` would do nothing but start `entry` on this very Node. */
export function environmentToStartHere(entry: string, args: string[]): NodeJS.ProcessEnv | undefined {
  const home = dshHome()
  try {
    const dsh = findDsh(home)
    if (dsh.entry !== entry || realpathSync(dsh.node) !== process.execPath) return undefined
    const profile = bootedProfile(args)
    if (profile && (needsMove(home, releaseLine(dsh), [profile]) || launchWarning(home, profile))) return undefined
    return dshEnvironment(dsh, home, args)
  } catch {
    // `run` meets the same fault, and reports it.
    return undefined
  }
}

export async function run(invocation: Invocation<'dsh'>): Promise<Outcome> {
  const { operands, flags, home } = invocation
  const args = [...(flags.profile ?? []).flatMap((name) => ['--profile', name]), ...operands]
  const profile = bootedProfile(args)
  const dsh = profile ? await prepare(profile, invocation) : findDsh(home, flags.dsh)
  return { exitCode: await runAttached(...dshCommand(dsh, args), dshEnvironment(dsh, home, args)) }
}
