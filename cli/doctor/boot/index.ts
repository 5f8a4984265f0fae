import { breaksWebPage } from '../../../lib/dsh/boot-output.ts'
import { AGENT_LOOP_ROW } from '../../../lib/dsh/launch.ts'
import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import { activeRows, bootVerdict, probeChecks } from '../../health/boot.ts'
import { type Check, runChecks } from '../../health/check.ts'
import { gist } from '../../probe/boot-errors.ts'
import type { Attempt, Evidence } from '../../probe/evidence.ts'
import type { Probe } from '../../probe/probe.ts'
import type { Dsh } from '../../runtime/dsh.ts'
import { BASE_BUNDLE } from '../../runtime/lock.ts'
import { type Answer, type Finding, fail, pass, skip, warn } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'
import { reinstallFix } from '../machine/programs.ts'
import { describeCause, explainBoot, type Reboot } from './causes.ts'
import { bisect, suspectsIn } from './suspects.ts'
import { trialBoot } from './trial.ts'

/** The probe stops a boot that hangs. This only bounds a search that takes many. */
const DEADLINE_MS = 900_000
const MIN_STALL_SECONDS = 8

interface Subject extends ProfileContext {
  probe: Probe
  /** Whether pip's executable lacks a row that its web page needs. That row is not among the probe's `inactive`. */
  hasNoWebPage: boolean
  reboot: Reboot
}

async function explainLingering(subject: Subject, handles: string[]): Promise<Answer> {
  const lingers = async (rows: object[]) => Boolean((await subject.reboot(rows)).lingering)
  const culprit = await bisect(suspectsIn(subject.profile), lingers)
  const harm = `keeps dsh from exiting (open handles: ${handles.join(', ')}).`
  if (culprit) return { ...describeCause(subject, culprit, harm), status: 'warn' }
  return warn(`dsh booted, but something ${harm}`, 'Mend any other finding first. Until then, end runs with Ctrl-C.')
}

const boot: Check<Subject> = {
  id: 'boot',
  run(subject) {
    const { probe, profile, reboot } = subject
    if (probe.outcome !== 'booted' || probe.inactive.length > 0) return explainBoot(subject, probe, reboot)
    if (probe.lingering && profile.app) return explainLingering(subject, probe.lingering)
    // The `bundles` check has named those that the files show dsh to skip.
    return profile.bundles.some(({ skipped }) => skipped) ? activeRows(probe) : bootVerdict(profile, probe)
  },
}

const webPage: Check<Subject> = {
  id: 'web-page',
  run({ hasNoWebPage, command }) {
    if (!hasNoWebPage) return []
    return warn(
      `The web page of pip's dsh shows only "Failed to load plugins", because a package is missing from the executable.`,
      `Use the same release, unpacked and repaired: ${command('setup', '--source', 'wheel')}`,
    )
  },
}

function sandboxFix(subject: Subject): string {
  if (process.platform !== 'linux') return reinstallFix(subject)
  if (!subject.install?.executable) {
    return `Install bubblewrap (bwrap), which a dsh built from source or a kernel without Landlock needs. Or: ${reinstallFix(subject)}`
  }
  const unpacked = subject.command('setup', '--source', 'wheel')
  return `Install bubblewrap (bwrap): pip's dsh has no other sandbox. Or use the same release, unpacked, which needs none: ${unpacked}`
}

async function explainCall(subject: Subject, kind: 'toolCall' | 'shell', { text }: Attempt): Promise<Answer> {
  const fails = async (rows: object[]) => (await subject.reboot(rows)).evidence?.[kind].outcome !== 'ran'
  const culprit = await bisect(suspectsIn(subject.profile), fails)
  const harm = `${kind === 'shell' ? 'even "echo"' : 'every tool call'} fails: ${gist(text)}`
  if (culprit) return describeCause(subject, culprit, `is why ${harm}`)
  if (kind === 'shell' && /sandbox/i.test(text)) {
    return fail(`The sandbox refuses every command, so ${harm}`, sandboxFix(subject))
  }
  const lacksBase = !subject.profile.byId.has(AGENT_LOOP_ROW)
  const fix = lacksBase ? `List ${BASE_BUNDLE} first in ${subject.profile.manifest.file}.` : reinstallFix(subject)
  return fail(`dsh boots, but ${harm}`, fix)
}

const toolCall: Check<Subject> = {
  id: 'tool-call',
  run(subject) {
    const attempt = subject.probe.evidence?.toolCall
    if (!attempt || subject.probe.outcome !== 'booted') return []
    return attempt.outcome === 'ran'
      ? pass('A harmless tool call ran in a real turn.')
      : explainCall(subject, 'toolCall', attempt)
  },
}

const sandbox: Check<Subject> = {
  id: 'sandbox',
  run(subject) {
    const { outcome, evidence } = subject.probe
    if (outcome !== 'booted' || evidence?.toolCall.outcome !== 'ran') return []
    const { shell, sandboxMode = 'no sandbox mode' } = evidence
    if (shell.outcome === 'absent') return skip('The profile has no shell tool.')
    return shell.outcome === 'ran'
      ? pass(`A shell command ran (${sandboxMode}).`)
      : explainCall(subject, 'shell', shell)
  },
}

/** A plugin of ours can load and yet provide nothing, as when its file was damaged. */
const services: Check<Subject> = {
  id: 'services',
  run: ({ profile, probe }) =>
    (profile.governed ? probeChecks(profile, probe) : []).filter(({ id }) => id === 'services'),
}

/** Two boots of one profile must not overlap, so the checks that may boot it again run one after another. */
export async function checkBoot(
  context: ProfileContext,
  dsh: Dsh,
): Promise<{ results: Finding[]; evidence?: Evidence }> {
  const withoutKnownFault = (probe: Probe): Probe =>
    dsh.executable ? { ...probe, inactive: probe.inactive.filter((row) => !breaksWebPage(row)) } : probe
  const first = await trialBoot(dsh, context.profile)
  const probe = withoutKnownFault(first)
  // A search for a plugin that hangs waits a few times as long as a boot without it took.
  let stallSeconds: number | undefined
  async function reboot(rows: object[]) {
    const again = await trialBoot(dsh, context.profile, { rows, stallSeconds })
    if (again.outcome === 'booted') stallSeconds = Math.max(MIN_STALL_SECONDS, Math.ceil(again.ms / 250))
    return withoutKnownFault(again)
  }
  const subject = { ...context, probe, hasNoWebPage: first.inactive.length > probe.inactive.length, reboot }
  const isOursInactive = probe.inactive.some(({ module }) => module?.startsWith(`${PACKAGE_NAME}/`))
  const results: Finding[] = []
  for (const check of [boot, webPage, services, toolCall, sandbox]) {
    results.push(...(await runChecks([check], subject, DEADLINE_MS)))
    // The policy stops every turn while a plugin that it must have is down, so a call could show nothing more.
    if (isOursInactive || results.some(({ id, status }) => id === services.id && status === 'fail')) break
  }
  return { results, evidence: probe.outcome === 'booted' ? probe.evidence : undefined }
}
