import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Check } from '../../health/check.ts'
import { entriesOf, realPath } from '../../os/folders.ts'
import { readManifest } from '../../profile/manifest.ts'
import type { Profile } from '../../profile/read.ts'
import { findPackage } from '../../runtime/packages.ts'
import { blocker, pass, warn } from '../../terminal/findings.ts'
import { type ProfileContext, pluginCommand } from '../context.ts'
import { moveAside } from '../repair/repair.ts'

const SCOPE = '@deepseek-ai'
/** The agent loop finds the scheduler by a symbol of this package, and a second copy has another. */
const TOOLS_PACKAGE = `${SCOPE}/dsh-tools`
/** The framework's plain libraries hold no identity, so a copy of one is harmless. */
const CORE = /^(?:dsh-|cordis)/

/** In a checkout, a package is found only from those that depend on it. */
function dshsOwn(name: string, { install, profile }: ProfileContext): string | undefined {
  const stock = profile.bundles.flatMap((bundle) => (bundle.name.startsWith(SCOPE) && bundle.dir) || [])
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
        const own = existsSync(pathOf(name)) && dshsOwn(name, context)
        return own && realPath(own) !== realPath(pathOf(name))
      })
      .sort((a, b) => Number(b === TOOLS_PACKAGE) - Number(a === TOOLS_PACKAGE))
    const [worst] = copies
    if (!worst) return pass("No package of the profile shadows one of dsh's own.")

    const culprits = responsibleFor(copies, profile)
    const others = copies.length > 1 ? ` (as do ${copies.slice(1).join(', ')})` : ''
    const blame =
      culprits.length > 0 ? `It came with ${culprits.join(', ')}.` : 'No dependency needs it: it was left behind.'
    const effect = worst === TOOLS_PACKAGE ? 'so every tool call fails' : 'which may then be loaded twice'
    const removal = `, or the next install brings it back: ${pluginCommand(context, 'remove', ...culprits)}`
    return (worst === TOOLS_PACKAGE ? blocker : warn)(
      `${pathOf(worst)} shadows dsh's own ${worst}${others}, ${effect}. ${blame}`,
      `Move the copy aside${culprits.length > 0 ? `. Then update or remove what brought it${removal}` : '.'}`,
      moveAside(home, copies.map(pathOf)),
    )
  },
}
