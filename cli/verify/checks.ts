import { bootVerdict } from '../health/boot.ts'
import { type Configured, type Reading, runFor, verdictIfOff, withConditionsSettled } from '../health/configured.ts'
import { type Probe, probeProfile } from '../probe/probe.ts'
import type { Dsh } from '../runtime/dsh.ts'
import { checkUnmodified } from '../runtime/receipt.ts'
import { type Answer, type Finding, fail, skip } from '../terminal/findings.ts'
import { BOOT_READINGS, CLOSING_READINGS } from './boot-checks.ts'
import { FILE_READINGS } from './file-checks.ts'
import type { Gate } from './gates/gate.ts'
import { GATES } from './gates/index.ts'
import { SURFACES } from './surfaces/rules.ts'

type Rung = Pick<Gate, 'id' | 'proves'>

const UPSTREAM: Rung = { id: 'upstream', proves: 'dsh is the pinned release, unmodified' }
const BOOT: Rung = { id: 'boot', proves: 'The profile boots' }
const BOOTED_RUNGS = [...BOOT_READINGS, ...GATES, ...CLOSING_READINGS]

const listed = (needsBoot: boolean, rungs: readonly Rung[]) =>
  rungs.map(({ id, proves }) => ({ id, proves, needsBoot }))

/** Every gate, in the order of the report. */
export const VERIFY_CHECKS = [
  ...listed(false, [UPSTREAM, ...FILE_READINGS]),
  ...listed(true, [BOOT, ...BOOTED_RUNGS]),
  ...listed(false, SURFACES),
]

const since = (started: number) => Math.round(performance.now() - started)

function timed(id: string, judge: () => Answer): Finding {
  const started = performance.now()
  return { id, ...judge(), ms: since(started) }
}

/** A dsh, or why there is none to run. */
export type DshOrReason = Dsh | Answer

export async function upstreamChecks(dsh: DshOrReason, home: string, ids: ReadonlySet<string>): Promise<Finding[]> {
  if (!ids.has(UPSTREAM.id)) return []
  const started = performance.now()
  const verdict = 'entry' in dsh ? await checkUnmodified(dsh, home) : dsh
  return [{ id: UPSTREAM.id, ...verdict, ms: since(started) }]
}

/** Why a gate has no result of its own, if it has none. */
function whyUnjudged(rung: Reading | Gate, configured: Configured, probe?: Probe): Answer | undefined {
  const { profile, settings } = configured
  const plugin = settings.find(({ id }) => id === rung.row)
  const off = verdictIfOff(configured, plugin)
  if (off && profile.complete) return off
  if (!probe?.evidence) return undefined
  if (rung.row && !(rung.row in probe.evidence.configs)) {
    return fail(`${rung.row} is on, but provides no service.`, runFor(profile, 'setup'))
  }
  if (probe.resumed || BOOT_READINGS.some((reading) => reading === rung)) return undefined
  return skip(`Not run, because ${probe.outcome === 'booted' ? 'no tool call works' : 'dsh stopped early'}.`)
}

function bootedCheck(rung: Reading | Gate, configured: Configured, probe?: Probe): Finding {
  const { id } = rung
  const unjudged = whyUnjudged(rung, configured, probe)
  if (unjudged || !probe?.evidence)
    return { id, ...(unjudged ?? skip('Not run, because the profile did not boot.')), ms: 0 }
  const { evidence, gates } = probe
  if ('read' in rung) return timed(id, () => rung.read({ ...configured, probe, evidence }))
  const result = gates.find((gate) => gate.id === id) ?? { id, status: 'fail', detail: 'It gave no result.', ms: 0 }
  if (result.status !== 'fail') return result
  if (rung.losesBundle) {
    const cause = "The profile's own patch must make the agent loop wait for the policy."
    return { ...result, fix: `${cause} ${runFor(configured.profile, 'setup')}` }
  }
  const suspects = 'Look for another plugin that overrides ours, or a dsh newer than the pin.'
  return { ...result, fix: `${suspects} ${runFor(configured.profile, 'doctor')}` }
}

/** The gates that need a boot. One boot serves them all. */
export async function bootedChecks(
  dsh: DshOrReason,
  configured: Configured,
  ids: ReadonlySet<string>,
): Promise<Finding[]> {
  const rungs = BOOTED_RUNGS.filter(({ id }) => ids.has(id))
  if (rungs.length === 0 && !ids.has(BOOT.id)) return []
  const { profile, settings } = configured
  if (!('entry' in dsh)) return [{ id: BOOT.id, ...dsh, ms: 0 }, ...rungs.map((rung) => bootedCheck(rung, configured))]
  const probe = await probeProfile(dsh, profile, { gates: [...ids] })
  const boot = { id: BOOT.id, ...bootVerdict(profile, probe), ms: probe.bootMs ?? probe.ms }
  // Asked for or not, a failed boot is shown: every other gate would only skip.
  const shown = ids.has(BOOT.id) || boot.status === 'fail' ? [boot] : []
  const { evidence } = probe
  const settled = evidence
    ? { ...configured, settings: withConditionsSettled(settings, evidence.services) }
    : configured
  return [...shown, ...rungs.map((rung) => bootedCheck(rung, settled, probe))]
}

export const fileChecks = (configured: Configured, ids: ReadonlySet<string>): Finding[] =>
  FILE_READINGS.filter(({ id }) => ids.has(id)).map(({ id, read }) => timed(id, () => read(configured)))
