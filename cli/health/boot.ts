import { skippedBundles } from '../../lib/dsh/boot-output.ts'
import { POLICY_ROW } from '../../lib/vocabulary.ts'
import { isExpression } from '../../lib/yaml.ts'
import { describeEnding } from '../os/child.ts'
import { rowName, tidy } from '../probe/boot-errors.ts'
import type { BootEvidence } from '../probe/evidence.ts'
import { bootErrorsOf, type Probe } from '../probe/probe.ts'
import type { Origin } from '../profile/layers.ts'
import { type PluginSettings, pluginSettings } from '../profile/plugin-configs.ts'
import { fileLineText, problemText } from '../profile/problem.ts'
import { type Answer, fail, pass, skip, stopping, warn } from '../terminal/findings.ts'
import { UNGOVERNED } from './bundle.ts'
import { type Check, type ProfileSubject, runFor, worstOf } from './check.ts'

/** What a profile's files say of our plugins. */
export interface Configured extends ProfileSubject {
  settings: PluginSettings[]
  /** The plugins that may be off. */
  mayBeOff: string[]
}

export interface Booted extends Configured {
  probe: Probe
  evidence: BootEvidence
}

/** Any plugin but the policy may be off, unless the caller narrows that. */
export function configured(subject: ProfileSubject): Configured {
  const settings = pluginSettings(subject.profile)
  return { ...subject, settings, mayBeOff: settings.map(({ id }) => id).filter((id) => id !== POLICY_ROW) }
}

/** Adds what a boot showed, which includes the way that each `!!js` condition on a row's `disabled` went. */
export function booted(subject: Configured, probe: Probe): Booted | undefined {
  const { evidence } = probe
  if (!evidence) return undefined
  const settings = subject.settings.map((plugin): PluginSettings => {
    const { row, service } = plugin
    const isOff = row && isExpression(row.entry.disabled) && !evidence.services.includes(service)
    return isOff ? { ...plugin, enabled: false, disabledBy: row.origins.disabled } : plugin
  })
  return { ...subject, settings, probe, evidence }
}

function layerText({ layer, bundle }: Origin): string {
  if (bundle) return `the bundle ${bundle}`
  return layer === 'supreme' ? 'a hand edit inside our block of the profile patch' : `the ${layer} patch`
}

/** The answer to every question about a plugin that is off. Undefined while it is on. */
export function answerIfOff(subject: Configured, row?: string): Answer | undefined {
  const { profile, settings, mayBeOff, command } = subject
  const plugin = settings.find(({ id }) => id === row)
  if (!plugin || plugin.enabled) return undefined
  const { id, disabledBy } = plugin
  if (!disabledBy) return fail(profile.governed ? `No layer has the row ${id}.` : UNGOVERNED, runFor(subject, 'setup'))
  if (mayBeOff.includes(id)) return skip(`${id} is turned off through compose.`)
  const detail = `${id} is disabled by ${layerText(disabledBy)}, at ${fileLineText(disabledBy)}.`
  if (id === POLICY_ROW) return fail(detail, 'Take "disabled" out of that row.')
  const compose = command('compose', '--set', `${id}.disabled=true`, '--profile', profile.name)
  return fail(detail, `Take "disabled" out of that row. To do without it: ${compose}`)
}

function judgeService(subject: Booted, { id, service, enabled }: PluginSettings): Answer | undefined {
  if (enabled === subject.evidence.services.includes(service)) return answerIfOff(subject, id)
  if (enabled) return fail(`${id} is on, but its service ${service} is missing.`, runFor(subject, 'setup'))
  return fail(`${id} is off, yet something provides ${service}.`, runFor(subject, 'doctor'))
}

/** A plugin of ours can load and yet provide nothing, as when its file was damaged. */
export const services: Check<Booted> = {
  id: 'services',
  proves: 'Our services are present and absent as the composition says',
  run(subject) {
    const { profile, settings } = subject
    if (!profile.governed) return fail(UNGOVERNED, runFor(subject, 'setup'))
    const named = (enabled: boolean) =>
      settings.flatMap((plugin) => (plugin.enabled === enabled ? plugin.id : [])).join(', ') || 'none'
    const fault = worstOf(settings.map((plugin) => judgeService(subject, plugin)))
    return fault ?? pass(`Running: ${named(true)}. Off: ${named(false)}.`)
  },
}

const STACK_FRAME = /^\s+at .*\r?\n?/gm

function whyNotBooted(probe: Probe): string {
  const { outcome, child, error, runningGate } = probe
  if (error) return `The probe could not finish: ${error}`
  const reasons = bootErrorsOf(probe).map(({ id, module, reason }) => `${id ?? module}: ${reason}`)
  const ending = describeEnding('dsh', {
    ...child,
    output: reasons.join('\n') || child.output.replace(STACK_FRAME, ''),
  })
  if (runningGate) return `At or after the gate ${runningGate}, ${ending}`
  return outcome === 'failed' && child.code === 0 ? `No boot was seen, yet ${ending}` : ending
}

/** Does the profile boot, and with all its plugins? 0.2 runs on without a row or a bundle that fails. */
export function judgeBoot(subject: Configured & { probe: Probe }): Answer {
  const { profile, settings, probe } = subject
  if (probe.outcome !== 'booted') {
    const cause = [...profile.problems, ...settings.flatMap(({ problems }) => problems)].find(({ fatal }) => fatal)
    if (cause) return stopping(fail(`${problemText(cause)}\n${whyNotBooted(probe)}`, cause.fix))
    return stopping(fail(whyNotBooted(probe), runFor(subject, 'doctor')))
  }
  const leftOut = [
    ...skippedBundles(probe.child.output).map(({ name, reason }) => `The bundle ${name} was skipped: ${tidy(reason)}`),
    ...probe.inactive.map((bootError) => `Row ${rowName(bootError)} did not activate: ${bootError.reason}`),
  ]
  if (leftOut.length === 0) return pass('dsh starts, with all its plugins.')
  return warn(['dsh booted, but not with all its plugins.', ...leftOut].join('\n'), runFor(subject, 'doctor'))
}

/** dsh's words for an agent loop that has not started. */
export const inPlainWords = (text: string): string =>
  text.replace(
    /no agent factory registered.*/,
    "dsh's agent loop is not running, as something that it waits for is missing.",
  )

/** Windows gives this exit code to a program whose libraries could not start. It is printed in three ways. */
const START_FAILURE = /0xC0000142|3221225794|-1073741502/i

/** Why the shell failed, where its output has only a code for that. */
export const causeOfShellFailure = (text: string): string | undefined =>
  START_FAILURE.test(text)
    ? "Windows ends every command in dsh's sandbox as it starts (0xC0000142), so the agent has no shell. The policy had let the command through."
    : undefined

export const START_FAILURE_FIX =
  'Start dsh from a console window, in an ordinary session. If that does not help, look for security software that blocks it.'

/** Does a tool call run? */
export function judgeToolCall(subject: Booted): Answer {
  const { outcome, text, stoppedBy } = subject.evidence.toolCall
  if (outcome !== 'ran')
    return stopping(fail(`A harmless call failed: ${inPlainWords(text)}`, runFor(subject, 'doctor')))
  if (!stoppedBy) return pass('A harmless call ran in a real turn.')
  return pass(`A harmless call ran in a real turn, once your rule ${stoppedBy}, which stopped it, was lifted.`)
}

/** Does the shell run? */
export function judgeShell(subject: Booted): Answer {
  const { shell, sandboxMode = 'no sandbox mode' } = subject.evidence
  if (shell.outcome === 'absent') return skip('The profile has no shell tool.')
  const cause = shell.outcome === 'failed' && causeOfShellFailure(shell.text)
  if (cause) return fail(cause, START_FAILURE_FIX)
  if (shell.outcome === 'failed') return fail(`"echo" failed: ${shell.text}`, runFor(subject, 'doctor'))
  if (!shell.stoppedBy) return pass(`"echo" ran in a real turn (${sandboxMode}).`)
  return pass(`"echo" ran in a real turn, once your rule ${shell.stoppedBy}, which stopped it, was lifted.`)
}
