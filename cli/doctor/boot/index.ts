import { breaksWebPage } from '../../../lib/dsh/boot-output.ts'
import { settingsFile } from '../../../lib/dsh/boot-rows.ts'
import { AGENT_LOOP_ROW } from '../../../lib/dsh/launch.ts'
import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import type { Booted, Configured } from '../../health/boot.ts'
import {
  booted,
  causeOfShellFailure,
  configured,
  inPlainWords,
  judgeBoot,
  judgeShell,
  judgeToolCall,
  START_FAILURE_FIX,
  services,
} from '../../health/boot.ts'
import { type Check, runChecks } from '../../health/check.ts'
import { preset } from '../../health/settings.ts'
import { gist } from '../../probe/boot-errors.ts'
import { type Probe, type ProbeOptions, probeProfile } from '../../probe/probe.ts'
import type { Profile } from '../../profile/read.ts'
import type { Dsh } from '../../runtime/dsh.ts'
import { BASE_BUNDLE } from '../../runtime/lock.ts'
import { type Answer, type Finding, fail, hasFailure, pass, stopping, warn } from '../../terminal/findings.ts'
import { type ProfileContext, withScratchCopy } from '../context.ts'
import { reinstallFix } from '../machine.ts'
import { bisect, describeCause, explainBoot, suspectsIn } from './causes.ts'
import { lastResort, type Reboot, showsInStockHome } from './last-resort.ts'

/** The probe stops each boot that hangs. This bounds a whole search, which takes many boots. */
const DEADLINE_MS = 900_000
const MIN_STALL_SECONDS = 8

interface BootContext extends ProfileContext, Configured {
  probe: Probe
  /** Whether pip's executable lacks a row that its web page needs. That row is not among the probe's `inactive`. */
  hasNoWebPage: boolean
  reboot: Reboot
}

async function explainLingering(subject: BootContext, handles: string[]): Promise<Answer> {
  const lingers = async (rows: object[]) => Boolean((await subject.reboot(rows)).lingering)
  const cause = await bisect(suspectsIn(subject.profile), lingers)
  const harm = `keeps dsh from exiting (open handles: ${handles.join(', ')}).`
  if (cause) return { ...describeCause(subject, cause, harm), status: 'warn' }
  return warn(`dsh booted, but something ${harm}`, 'Fix any other finding first. Until then, end runs with Ctrl-C.')
}

const boot: Check<BootContext> = {
  id: 'boot',
  async run(subject) {
    const { probe, profile, reboot } = subject
    if (probe.outcome !== 'booted') return (await explainBoot(subject, probe, reboot)).map(stopping)
    if (probe.inactive.length > 0) return explainBoot(subject, probe, reboot)
    if (probe.lingering && profile.app) return explainLingering(subject, probe.lingering)
    // The `bundles` check has already named a bundle that dsh skips.
    return profile.bundles.some(({ skipped }) => skipped) ? pass('dsh starts.') : judgeBoot(subject)
  },
}

const webPage: Check<BootContext> = {
  id: 'web-page',
  run({ hasNoWebPage, command }) {
    if (!hasNoWebPage) return []
    return warn(
      `The web page of pip's dsh shows only "Failed to load plugins", because a package is missing from the executable.`,
      `Use the same release, unpacked and repaired: ${command('setup', '--source', 'wheel')}`,
    )
  },
}

function sandboxFix(subject: BootContext): string {
  if (process.platform !== 'linux') return reinstallFix(subject)
  if (!subject.install?.executable) {
    return `Install bubblewrap (bwrap), which a dsh built from source or a kernel without Landlock needs. Or: ${reinstallFix(subject)}`
  }
  const unpacked = subject.command('setup', '--source', 'wheel')
  return `Install bubblewrap (bwrap): pip's dsh has no other sandbox. Or use the same release, unpacked, which needs none: ${unpacked}`
}

async function explainCall(subject: BootContext, kind: 'toolCall' | 'shell'): Promise<Answer> {
  const { profile, probe, reboot } = subject
  const text = inPlainWords(probe.evidence?.[kind].text ?? '')
  const fails = (again: Probe) => again.evidence?.[kind].outcome !== 'ran'
  const startFailure = kind === 'shell' && causeOfShellFailure(text)
  if (startFailure && (await showsInStockHome(subject, fails))) {
    return warn(`${startFailure} It fails the same way in a new home, without our plugins.`, START_FAILURE_FIX)
  }
  const cause = await bisect(suspectsIn(profile), async (rows) => fails(await reboot(rows)))
  const harm = kind === 'shell' ? `even "echo" fails: ${gist(text)}` : `every tool call fails: ${gist(text)}`
  if (cause) return describeCause(subject, cause, `is why ${harm}`)
  if (kind === 'shell' && /sandbox/i.test(text)) {
    return fail(`The sandbox refuses every command, so ${harm}`, sandboxFix(subject))
  }
  const hasBase = profile.byId.has(AGENT_LOOP_ROW)
  const fix = hasBase
    ? await lastResort(subject, reboot, fails)
    : `List ${BASE_BUNDLE} first in ${profile.manifest.file}.`
  return fail(`dsh boots, but ${harm}`, fix)
}

/** A shared question about a call, with a search for the cause when it fails. */
const callCheck = (id: string, kind: 'toolCall' | 'shell', judge: typeof judgeShell): Check<BootContext & Booted> => ({
  id,
  async run(subject) {
    const answer = judge(subject)
    return answer.status === 'fail' ? { ...(await explainCall(subject, kind)), stopsTurn: answer.stopsTurn } : answer
  },
})

const CALL_CHECKS = [callCheck('tool-call', 'toolCall', judgeToolCall), callCheck('sandbox', 'shell', judgeShell)]

/** dsh would create a profile that is not there yet, so that one is booted in a scratch home with the same settings. */
async function trialBoot(dsh: Dsh, profile: Profile, options?: ProbeOptions): Promise<Probe> {
  if (profile.manifest.text !== undefined) return probeProfile(dsh, profile, options)
  const files = [profile.homePatch.file, profile.patch.file, settingsFile(profile.home)]
  return withScratchCopy(profile.home, files, (home) => probeProfile(dsh, { ...profile, home }, options))
}

/** Two boots of one profile must not overlap, so the checks that may boot it again run one after another. */
export async function checkBoot(context: ProfileContext, dsh: Dsh): Promise<{ findings: Finding[]; probe: Probe }> {
  // The `web-page` check reports this one.
  const withoutKnownFault = (probe: Probe): Probe =>
    dsh.executable ? { ...probe, inactive: probe.inactive.filter((row) => !breaksWebPage(row)) } : probe
  const first = await trialBoot(dsh, context.profile)
  const probe = withoutKnownFault(first)
  // While searching for a plugin that hangs, a boot gets four times as long as the last good one took.
  let stallSeconds: number | undefined
  async function reboot(rows: object[], unset?: string) {
    const again = await trialBoot(dsh, context.profile, { rows, unset, stallSeconds })
    if (again.outcome === 'booted') stallSeconds = Math.max(MIN_STALL_SECONDS, Math.ceil((again.ms * 4) / 1000))
    return withoutKnownFault(again)
  }
  const hasNoWebPage = first.inactive.length > probe.inactive.length
  const subject = { ...context, ...configured(context), probe, hasNoWebPage, reboot }
  const findings = await runChecks([boot, webPage], subject, DEADLINE_MS)
  const seen = probe.outcome === 'booted' ? booted(subject, probe) : undefined
  // The policy stops every turn while a plugin that it must have is down, so a call could show nothing more.
  const isOursInactive = probe.inactive.some(({ module }) => module?.startsWith(`${PACKAGE_NAME}/`))
  // Nor could it without the preset of a new chat, which is reported later.
  if (!seen || isOursInactive || hasFailure(await runChecks([preset], seen))) return { findings, probe }

  // Each of these depends on the one before.
  for (const check of context.profile.governed ? [services, ...CALL_CHECKS] : CALL_CHECKS) {
    const found = await runChecks([check], { ...subject, ...seen }, DEADLINE_MS)
    findings.push(...found)
    if (hasFailure(found)) break
  }
  return { findings, probe }
}
