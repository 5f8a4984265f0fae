import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import { realPath } from '../../lib/paths.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { VERSION } from '../../lib/vocabulary.ts'
import { missingExports } from '../health/bundle.ts'
import type { Check } from '../health/check.ts'
import { runChild } from '../os/child.ts'
import { peekJson } from '../os/files.ts'
import { findOnPath } from '../os/search-path.ts'
import { gist } from '../probe/boot-errors.ts'
import { nodeRange, runDsh } from '../runtime/dsh.ts'
import { isOurs, isPinnedRelease, programOf, releaseLine } from '../runtime/install.ts'
import { nodeVersion } from '../runtime/node.ts'
import { findPackage } from '../runtime/packages.ts'
import { PNPM_RANGE } from '../runtime/pnpm.ts'
import { isProxyLeftToUs, PROXY_NODE_RANGE, proxyInUse } from '../runtime/proxy.ts'
import { readRemembered } from '../runtime/remembered.ts'
import { type Answer, blocker, fail, pass, skip, warn } from '../terminal/findings.ts'
import type { DoctorContext, MachineContext } from './context.ts'

/** A build can have the right version and still lack these, as one without zstd does. */
const FEATURES = ['zlib.createZstdDecompress', 'Promise.withResolvers', "require('module').stripTypeScriptTypes"]

const withVersion = (path: string) => `${path} (${nodeVersion(path) ?? 'does not run'})`

function copiesOnPath(): string[] {
  const paths = findOnPath('node')
  const real = paths.map(realPath)
  return paths.filter((path, index) => real.indexOf(realPath(path)) === index)
}

async function missingFeatures(node: string): Promise<string[]> {
  const types = FEATURES.map((feature) => `typeof ${feature}`)
  const { stdout } = await runChild(node, ['-p', `JSON.stringify([${types}])`], { deadlineMs: 20_000 })
  const found = stdout.match(/function|undefined/g) ?? []
  return FEATURES.filter((_, index) => found[index] !== 'function')
}

/** When the user types `dsh`, it runs on the first Node on PATH, and not on the one that we chose. */
function wrongNodeFirst({ install, home, command }: DoctorContext, [first]: string[]): Answer | undefined {
  const range = nodeRange(install)
  if (install?.source !== 'path' || !first || satisfies(nodeVersion(first) ?? '', range)) return undefined
  const report = readRemembered(home) ? warn : fail
  return report(
    `${install.location} starts on the first Node on PATH, ${withVersion(first)}, but dsh needs ${range}.`,
    `Put a newer Node first on PATH, or start dsh with: ${command('dsh', 'web')}`,
  )
}

export const node: Check<MachineContext> = {
  id: 'node',
  async run(context) {
    const { node, install, quick, proven, command } = context
    if (install?.executable) return pass("pip's dsh holds a Node of its own.")
    const copies = copiesOnPath()
    const provision = `Install a current Node 24, or have a private one installed: ${command('setup')}`
    if (!node) {
      const seen = (copies.length > 0 ? copies : [process.execPath]).map(withVersion).join(', ')
      return blocker(`dsh needs Node ${nodeRange(install)}. Found only ${seen}.`, provision)
    }
    const chosen = `Node ${node.version} at ${node.path}`
    const missing = quick || proven ? [] : await missingFeatures(node.path)
    if (missing.length > 0) return blocker(`${chosen} lacks ${missing.join(', ')}, which dsh needs.`, provision)
    const others = copies.filter((path) => realPath(path) !== realPath(node.path))
    const listed = quick ? others : others.map(withVersion)
    const detail = others.length > 0 ? `${chosen}. Also on PATH: ${listed.join(', ')}.` : `${chosen}.`
    return wrongNodeFirst(context, copies) ?? pass(detail)
  },
}

export const pnpm: Check<DoctorContext> = {
  id: 'pnpm',
  run({ pnpm, command }) {
    if (pnpm) return pass(`pnpm ${pnpm.version} at ${pnpm.path}.`)
    const [unfit] = findOnPath('pnpm')
    const fix = `Install pnpm, or have a private one installed: ${command('setup')}`
    if (!unfit) return warn('There is no pnpm on PATH. dsh runs without it, but cannot add or remove plugins.', fix)
    return warn(
      `${unfit} does not run, or is not ${PNPM_RANGE}. dsh runs without it, but cannot add or remove plugins.`,
      fix,
    )
  },
}

export function reinstallFix({ install, command }: DoctorContext): string {
  const pinned = command('setup', '--pinned')
  return install && isOurs(install)
    ? `Delete ${install.location}, which holds nothing of yours, then run: ${pinned}`
    : `Reinstall that dsh, or use the pinned one: ${pinned}`
}

export const dsh: Check<MachineContext> = {
  id: 'dsh',
  async run(context) {
    const { install, installError, dsh, home, quick, proven, command } = context
    if (installError) throw installError
    if (!install) return blocker('No dsh is installed.', `Run: ${command('setup')}`)
    const found = `dsh ${install.version} at ${programOf(install)}`
    if (!dsh || proven || (quick && isPinnedRelease(install))) return pass(`${found}.`)
    const { stdout, output, ending } = await runDsh(dsh, home, ['--version'], { deadlineMs: 20_000 })
    if (/\d+\.\d+\.\d+/.test(stdout)) return pass(`${found}.`)
    const onNode = install.executable ? '' : ` on Node ${dsh.nodeVersion}`
    const failure = `${found} gave no version${onNode}: it ${ending}`
    const reinstall = reinstallFix(context)
    if (output.trim()) return blocker(`${failure}. ${gist(output)}`, reinstall)
    const needsNewerNode = !install.executable && readFileSync(install.entry, 'utf8').includes('import.meta.main')
    const fix = needsNewerNode
      ? `Use Node 24.2 or newer: this dsh relies on import.meta.main. Or: ${reinstall}`
      : reinstall
    return blocker(`${failure} and printed nothing.`, fix)
  },
}

interface Floated {
  name: string
  version: unknown
  pinned: string
}

/** The framework packages that an install of the pinned release holds at other versions than the pin's. */
export function floatedFramework({ install, pin }: DoctorContext): Floated[] {
  if (!install || !isPinnedRelease(install)) return []
  return Object.entries(pin.framework).flatMap(([name, pinned]) => {
    const folder = findPackage(name, install.entry)
    const version = folder && peekJson(join(folder, 'package.json'))?.version
    return version && version !== pinned ? { name, version, pinned } : []
  })
}

export const floatedText = (floated: Floated[]): string =>
  floated.map(({ name, version, pinned }) => `${name} ${version} (pinned: ${pinned})`).join(', ')

/** Reinstalling the user's own dsh would pick the newer versions again. */
export const floatedFix = (context: DoctorContext): string =>
  context.install && isOurs(context.install)
    ? reinstallFix(context)
    : `Hold them at the pinned versions with your package manager's overrides, or run: ${context.command('setup', '--pinned')}`

export const pin: Check<DoctorContext> = {
  id: 'pin',
  run(context) {
    const { install, pin, command } = context
    if (!install) return skip(`There is no dsh to compare with the pin, ${pin.version}.`)
    if (!isPinnedRelease(install)) {
      return warn(
        `dsh ${install.version} is untested: the pin of its line is ${pin.version}.`,
        `See what holds on it: ${command('verify')}\nOr use the pin: ${command('setup', '--pinned')}`,
      )
    }
    const floated = floatedFramework(context)
    if (floated.length === 0) return pass(`dsh is the pinned release, on its own framework versions.`)
    return warn(`dsh's framework has floated, and may not boot: ${floatedText(floated)}.`, floatedFix(context))
  },
}

export const dist: Check<DoctorContext> = {
  id: 'dist',
  run() {
    const missing = missingExports(packageRoot)
    if (missing.length === 0) return pass(`dsh-supreme ${VERSION} is built, in ${packageRoot}.`)
    return fail(
      `Missing: ${missing.join(', ')}.`,
      'Reinstall dsh-supreme. In a checkout, delete "dist" and run this again.',
    )
  },
}

export const proxy: Check<DoctorContext> = {
  id: 'proxy',
  run({ install, dsh, command }) {
    const { variable, isUsable } = proxyInUse() ?? {}
    if (!variable || !install || !dsh) return []
    if (!isUsable) {
      return warn(
        `${variable} is not an http:// or https:// address, so dsh connects directly.`,
        'Give it the address of an HTTP proxy. dsh cannot use SOCKS.',
      )
    }
    if (releaseLine(install) === '0.2' || process.env.NODE_USE_ENV_PROXY === '1')
      return pass(`dsh uses the proxy in ${variable}.`)
    const ignored = `By itself dsh 0.1 ignores ${variable}, so where only the proxy gets through, every request fails.`
    if (!isProxyLeftToUs() || !satisfies(dsh.nodeVersion, PROXY_NODE_RANGE)) {
      return warn(
        ignored,
        `Set NODE_USE_ENV_PROXY=1. Or leave that unset and use Node ${PROXY_NODE_RANGE}, where "supreme dsh" sees to it.`,
      )
    }
    if (isOurs(install))
      return pass(`"supreme dsh" makes it use the proxy in ${variable}, which dsh 0.1 alone ignores.`)
    return warn(ignored, `Set NODE_USE_ENV_PROXY=1, or start dsh with: ${command('dsh', 'web')}`)
  },
}
