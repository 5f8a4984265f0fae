import { skippedBundles } from '../../lib/dsh/boot-output.ts'
import { describeEnding } from '../os/child.ts'
import { rowName, tidy } from '../probe/boot-errors.ts'
import type { Probe } from '../probe/probe.ts'
import { bootErrorsOf } from '../probe/probe.ts'
import { problemText } from '../profile/problem.ts'
import type { Answer } from '../terminal/findings.ts'
import { fail, pass, skip, warn } from '../terminal/findings.ts'
import { runFor } from './check.ts'
import type { Booted, Configured } from './plugins.ts'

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

export const activeRows = ({ rows }: Probe): Answer =>
  pass(`dsh booted with ${rows.filter(({ state }) => state === 'active').length} rows active.`)

/** Does the profile boot, and with all its plugins? 0.2 runs on without a row or a bundle that fails. */
export function judgeBoot(subject: Configured & { probe: Probe }): Answer {
  const { profile, settings, probe } = subject
  if (probe.outcome !== 'booted') {
    const cause = [...profile.problems, ...settings.flatMap(({ problems }) => problems)].find(({ fatal }) => fatal)
    if (cause) return fail(`${problemText(cause)}\n${whyNotBooted(probe)}`, cause.fix)
    return fail(whyNotBooted(probe), runFor(subject, 'doctor'))
  }
  const leftOut = [
    ...skippedBundles(probe.child.output).map(({ name, reason }) => `The bundle ${name} was skipped: ${tidy(reason)}`),
    ...probe.inactive.map((bootError) => `Row ${rowName(bootError)} did not activate: ${bootError.reason}`),
  ]
  if (leftOut.length === 0) return activeRows(probe)
  return warn(['dsh booted, but not with all its plugins.', ...leftOut].join('\n'), runFor(subject, 'doctor'))
}

/** Does a tool call run? */
export function judgeToolCall(subject: Booted): Answer {
  const { outcome, text, stoppedBy } = subject.evidence.toolCall
  if (outcome !== 'ran') return fail(`A harmless call failed: ${text}`, runFor(subject, 'doctor'))
  if (!stoppedBy) return pass('A harmless call ran in a real turn.')
  return pass(`A harmless call ran in a real turn, once your rule ${stoppedBy}, which stopped it, was lifted.`)
}

/** Does the shell run? */
export function judgeShell(subject: Booted): Answer {
  const { shell, sandboxMode = 'no sandbox mode' } = subject.evidence
  if (shell.outcome === 'absent') return skip('The profile has no shell tool.')
  if (shell.outcome === 'failed') return fail(`"echo" failed: ${shell.text}`, runFor(subject, 'doctor'))
  if (!shell.stoppedBy) return pass(`"echo" ran in a real turn (${sandboxMode}).`)
  return pass(`"echo" ran in a real turn, once your rule ${shell.stoppedBy}, which stopped it, was lifted.`)
}
