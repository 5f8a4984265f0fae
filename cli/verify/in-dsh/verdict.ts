import type { BootEvidence } from '../../probe/evidence.ts'
import { type Answer, fail, isFault, pass, warn } from '../../terminal/findings.ts'
import type { Gate, Observation } from '../gates/gate.ts'

/** A rule that stopped something, and the row of its plugin. */
export interface Stop {
  rule: string
  row: string | undefined
}

export interface ScenarioRun extends Partial<Observation> {
  stops: Stop[]
  error?: string
  ms: number
}

/** A gate's scenario under one set of settings, and its control. */
export interface Trial {
  governed: ScenarioRun
  control?: ScenarioRun
  /** The config that the scenario was given. */
  config: unknown
  /** The keys whose values were not the user's. */
  changed: string[]
  /** The user's rule for which all their settings had to be set aside. */
  setAsideFor?: string
}

const isExpected = ({ stoppedBy }: Gate, { rule }: Stop) =>
  typeof stoppedBy === 'string' ? rule === stoppedBy : Boolean(stoppedBy?.test(rule))

/** The stops by other rules, which may have kept a call or the whole scenario from reaching the gate's own. */
export const hindrances = (gate: Gate, { stops, fired, isOnRecord }: ScenarioRun): Stop[] =>
  isOnRecord && !fired ? [] : stops.filter((stop) => !isExpected(gate, stop))

/** Whether the gate's own rule was reached, whichever way that went. */
export const isConclusive = (gate: Gate, { stops, fired, error }: ScenarioRun): boolean =>
  !error && gate.stoppedBy !== undefined && (Boolean(fired) || stops.some((stop) => isExpected(gate, stop)))

function judgeTrial(gate: Gate, { governed, control }: Trial): Answer {
  if (governed.error) return fail(`The scenario could not run: ${governed.error}`)
  if (governed.fired) return fail(`It does not hold: ${governed.seen}.`, governed.fix)
  if (governed.unproven?.length) return warn(`Not shown to act: ${governed.unproven.join(', ')}.`, governed.fix)
  if (control && !control.fired) {
    return fail(`This proves nothing, as the control came out the same: ${control.error ?? control.seen}.`)
  }
  const rules = new Set(governed.stops.filter((stop) => isExpected(gate, stop)).map(({ rule }) => rule))
  if (gate.stoppedBy && rules.size === 0 && !governed.isOnRecord) {
    return fail(`This proves nothing: ${governed.seen}, but no stop by our rule is on record.`)
  }
  const seen = rules.size > 0 ? `${governed.seen} (rule ${[...rules].join(', ')})` : governed.seen
  return pass(control ? `Governed: ${seen}. Control: ${control.seen}.` : `Smoke test: ${seen}.`)
}

/** What a pass is not proof of. */
function caveat(standIn: string | undefined, trials: readonly Trial[]): Pick<Answer, 'detail' | 'mechanismOnly'> {
  const blocker = trials.find(({ setAsideFor }) => setAsideFor)?.setAsideFor
  const playedOn = blocker ? `stock settings, as your rule ${blocker} stops the scenario early` : standIn
  if (playedOn) return { detail: `This shows only the mechanism: it ran on ${playedOn}.`, mechanismOnly: true }
  const changed = [...new Set(trials.flatMap((trial) => trial.changed))]
  return { detail: changed.length > 0 ? `It ran on your settings, but for ${changed.join(', ')}.` : '' }
}

export function judgeGate(gate: Gate, trials: readonly Trial[], booted: BootEvidence): Answer {
  const answers = trials.map((trial) => judgeTrial(gate, trial))
  const ms = Math.round(trials.reduce((sum, { governed }) => sum + governed.ms, 0))
  const fault = answers.find(isFault)
  if (fault) return { ...fault, ms }
  const standIn = gate.standIn ?? gate.standInHere?.(booted.configs[gate.row], booted)
  const { detail, mechanismOnly } = caveat(standIn, trials)
  return { ...pass([...answers.map((answer) => answer.detail), detail].join(' ').trim()), mechanismOnly, ms }
}
