import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../../../lib/store/locations.ts'
import { VERSION } from '../../../lib/vocabulary.ts'
import { missingExports } from '../../health/bundle.ts'
import type { Check } from '../../health/check.ts'
import { peekJson } from '../../os/files.ts'
import { findOnPath } from '../../os/search-path.ts'
import { gist } from '../../probe/boot-errors.ts'
import { runDsh } from '../../runtime/dsh.ts'
import { isOurs, isPinnedRelease, programOf } from '../../runtime/install.ts'
import { findPackage } from '../../runtime/packages.ts'
import { PNPM_RANGE } from '../../runtime/pnpm.ts'
import { blocker, fail, pass, skip, warn } from '../../terminal/findings.ts'
import type { DoctorContext, MachineContext } from '../context.ts'

export const pnpm: Check<DoctorContext> = {
  id: 'pnpm',
  run({ pnpm, command }) {
    if (pnpm) return pass(`pnpm ${pnpm.version} at ${pnpm.path}.`)
    const [unfit] = findOnPath('pnpm')
    const cause = unfit ? `${unfit} does not run, or is not ${PNPM_RANGE}` : 'There is no pnpm on PATH'
    return warn(
      `${cause}. dsh runs without it, but cannot add or remove plugins.`,
      `Install pnpm, or have a private one installed: ${command('setup')}`,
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
    const answer = `${found} gave no version${install.executable ? '' : ` on Node ${dsh.nodeVersion}`}: it ${ending}`
    if (output.trim()) return blocker(`${answer}. ${gist(output)}`, reinstallFix(context))
    const cause =
      !install.executable && readFileSync(install.entry, 'utf8').includes('import.meta.main')
        ? 'Use Node 24.2 or newer: this dsh relies on import.meta.main. Or: '
        : ''
    return blocker(`${answer} and printed nothing.`, cause + reinstallFix(context))
  },
}

/** The framework packages that an install of the pinned release holds at other versions than the pin's. */
export function floatedFramework({ install, pin }: DoctorContext): string[] {
  if (!install || !isPinnedRelease(install)) return []
  return Object.entries(pin.framework).flatMap(([name, pinned]) => {
    const folder = findPackage(name, install.entry)
    const version = folder && peekJson(join(folder, 'package.json'))?.version
    return version && version !== pinned ? `${name} ${version} (pinned: ${pinned})` : []
  })
}

/** A plain reinstall would only float again. */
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
    return warn(`dsh's framework has floated, and may not boot: ${floated.join(', ')}.`, floatedFix(context))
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
