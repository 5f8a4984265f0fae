import { skippedBundles } from '../../lib/dsh/boot-output.ts'
import { redact } from '../../lib/secrets/redact.ts'
import { POLICY_ROW } from '../../lib/vocabulary.ts'
import { describeEnding } from '../os/child.ts'
import { atFault, bootErrorsIn, rowName, tidy } from '../probe/boot-errors.ts'
import type { Attempt } from '../probe/evidence.ts'
import type { Probe } from '../probe/probe.ts'
import { type PluginSettings, pluginSettings } from '../profile/plugin-configs.ts'
import { problemText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import type { Finding } from '../terminal/findings.ts'
import { type Answer, fail, pass, skip } from '../terminal/findings.ts'
import {
  type Booted,
  type Reading,
  runFor,
  UNGOVERNED,
  verdictIfOff,
  withConditionsSettled,
  worstOf,
} from './configured.ts'

const STACK_FRAME = /^\s+at .*\r?\n?/gm

function whyNotBooted({ outcome, child, rows, error, playing }: Probe): string {
  if (error) return `The probe could not finish: ${error}`
  const bootErrors = atFault(bootErrorsIn(child.output)).map(({ id, module, reason }) => `${id ?? module}: ${reason}`)
  const output = redact(bootErrors.join('\n') || child.output.replace(STACK_FRAME, ''))
  const ending = describeEnding('dsh', { ...child, output })
  if (playing) return `At or after the gate ${playing}, ${ending}`
  if (outcome !== 'hung') return child.code === 0 ? `No boot was seen, yet ${ending}` : ending
  const stuck = rows.filter(({ state, name }) => /^(importing|loading)$/.test(state) && !name.startsWith('cordis:'))
  return stuck.length > 0 ? `Still loading: ${stuck.map(({ id }) => id).join(', ')}. ${ending}` : ending
}

export const activeRows = ({ rows }: Probe): Answer =>
  pass(`dsh booted with ${rows.filter(({ state }) => state === 'active').length} rows active.`)

/** 0.2 runs on without a row or a bundle that fails, and only warns. */
function bootedVerdict(profile: Profile, probe: Probe): Answer {
  const leftOut = [
    ...skippedBundles(probe.child.output).map(({ name, reason }) => `The bundle ${name} was skipped: ${tidy(reason)}`),
    ...probe.inactive.map((bootError) => `Row ${rowName(bootError)} did not activate: ${bootError.reason}`),
  ]
  if (leftOut.length === 0) return activeRows(probe)
  const detail = redact(['dsh booted, but not with all its plugins.', ...leftOut].join('\n'))
  return { status: 'warn', detail, fix: runFor(profile, 'doctor') }
}

export function bootVerdict(profile: Profile, probe: Probe): Answer {
  if (probe.outcome === 'booted') return bootedVerdict(profile, probe)
  const problems = [...profile.problems, ...pluginSettings(profile).flatMap((plugin) => plugin.problems)]
  const cause = problems.find(({ fatal }) => fatal)
  if (cause) return fail(`${problemText(cause)}\n${whyNotBooted(probe)}`, cause.fix)
  return fail(whyNotBooted(probe), runFor(profile, 'doctor'))
}

function serviceVerdict(booted: Booted, plugin: PluginSettings): Answer | undefined {
  const { profile, evidence } = booted
  const { id, service, enabled } = plugin
  const present = evidence.services.includes(service)
  if (enabled === present) return verdictIfOff(booted, plugin)
  return enabled
    ? fail(`${id} is on, but its service ${service} is missing.`, runFor(profile, 'setup'))
    : fail(`${id} is off, yet something provides ${service}.`, runFor(profile, 'doctor'))
}

export const services: Reading = {
  id: 'services',
  proves: 'Our services are present and absent as the composition says',
  read(booted) {
    const named = (enabled: boolean) =>
      booted.settings.flatMap((plugin) => (plugin.enabled === enabled ? plugin.service : [])).join(', ') || 'none'
    if (!booted.profile.governed) return fail(UNGOVERNED, runFor(booted.profile, 'setup'))
    const verdicts = booted.settings.map((plugin) => serviceVerdict(booted, plugin))
    return worstOf(verdicts, pass(`Present: ${named(true)}. Absent: ${named(false)}.`))
  },
}

const ran = (what: string, { stoppedBy }: Attempt) =>
  pass(`${what} in a real turn${stoppedBy ? `, once your rule ${stoppedBy}, which stopped it, was lifted` : ''}.`)

export const toolCall: Reading = {
  id: 'tool-call',
  proves: 'A harmless tool call really runs',
  read: ({ profile, evidence: { toolCall } }) =>
    toolCall.outcome === 'ran'
      ? ran('A harmless call ran', toolCall)
      : fail(`A harmless call failed: ${toolCall.text}`, runFor(profile, 'doctor')),
}

export const shell: Reading = {
  id: 'shell',
  proves: 'The sandbox lets a harmless shell command run',
  read({ profile, evidence: { shell } }) {
    if (shell.outcome === 'absent') return skip('The profile has no shell tool.')
    if (shell.outcome === 'ran') return ran('"echo" ran', shell)
    return fail(`"echo" failed: ${shell.text}`, runFor(profile, 'doctor'))
  },
}

const routeRefused: Reading = {
  id: 'route-refused',
  proves: 'An ungranted route is refused',
  row: POLICY_ROW,
  read({ profile, evidence: { ungranted } }) {
    if (ungranted?.refusal && ungranted.modelCalls === 0) {
      return pass(`An ungranted route was refused (${ungranted.refusal}) before any model call.`)
    }
    const seen = ungranted?.modelCalls ? `got ${ungranted.modelCalls} model call(s)` : 'was not refused by the policy'
    return fail(`An ungranted route ${seen}.`, runFor(profile, 'doctor'))
  },
}

const auditRecord: Reading = {
  id: 'audit-record',
  proves: 'An audit record lands',
  row: 'supreme-observability',
  read: ({ profile, probe: { audit } }) =>
    audit.records.length > 0
      ? pass(`${audit.records.length} records reached the audit log.`)
      : fail('No record reached the audit log.', runFor(profile, 'doctor')),
}

/** The proof that `setup` and `compose` need before they keep a change. */
export function probeChecks(profile: Profile, probe: Probe): Finding[] {
  const boot: Finding = { id: 'boot', ...bootVerdict(profile, probe), profile: profile.name }
  const { evidence } = probe
  // 0.2 boots without a row that fails. If our block set that row, the change is at fault.
  const isOurs = (id = '') =>
    Object.values(profile.byId.get(id)?.origins ?? {}).some(({ layer }) => layer === 'supreme')
  if (probe.inactive.some(({ id }) => isOurs(id))) return [{ ...boot, status: 'fail' }]
  if (boot.status === 'fail' || !evidence) return [boot]
  const settings = withConditionsSettled(pluginSettings(profile), evidence.services)
  // A plugin that the user's own row turns off is their choice, which is no reason to undo ours.
  const chosenOff = settings.map(({ id }) => id).filter((id) => id !== POLICY_ROW)
  const checks = [services, toolCall, shell, routeRefused, auditRecord].map(({ id, row, read }): Finding => {
    const isOff = settings.some((plugin) => plugin.id === row && !plugin.enabled)
    const verdict = isOff ? skip(`${row} is off.`) : read({ profile, settings, chosenOff, probe, evidence })
    // A machine whose sandbox refuses every command is still governed.
    const status = id === shell.id && verdict.status === 'fail' ? 'warn' : verdict.status
    return { id, ...verdict, status, profile: profile.name }
  })
  return [boot, ...checks]
}
