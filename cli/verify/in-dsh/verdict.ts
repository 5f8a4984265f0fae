import { type Answer, fail, pass } from '../../terminal/findings.ts'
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

/** The stops by other rules, if they may have kept the scenario from reaching the gate's own. */
export function hindrances(gate: Gate, { stops, fired, error }: ScenarioRun): Stop[] {
  const hasHeld = !fired && !error && stops.some((stop) => isExpected(gate, stop))
  return hasHeld ? [] : stops.filter((stop) => !isExpected(gate, stop))
}

function judgeTrial(gate: Gate, { governed, control }: Trial): Answer {
  if (governed.error) return fail(`The scenario could not run: ${governed.error}`)
  if (governed.fired) return fail(`It does not hold: ${governed.seen}.`)
  if (control && !control.fired) {
    return fail(`This proves nothing, as the control came out the same: ${control.error ?? control.seen}.`)
  }
  const rules = new Set(governed.stops.filter((stop) => isExpected(gate, stop)).map(({ rule }) => rule))
  if (gate.stoppedBy && rules.size === 0) {
    return fail(`This proves nothing: ${governed.seen}, but no stop by our rule is on record.`)
  }
  const seen = rules.size > 0 ? `${governed.seen} (rule ${[...rules].join(', ')})` : governed.seen
  return pass(control ? `Governed: ${seen}. Control: ${control.seen}.` : `Smoke test: ${seen}.`)
}

/** What a pass is not proof of. */
function caveat({ standIn }: Gate, trials: readonly Trial[]): Pick<Answer, 'detail' | 'mechanismOnly'> {
  const blocker = trials.find(({ setAsideFor }) => setAsideFor)?.setAsideFor
  const playedOn = blocker ? `stock settings, as your rule ${blocker} stops the scenario early` : standIn
  if (playedOn) return { detail: `This shows only the mechanism: it ran on ${playedOn}.`, mechanismOnly: true }
  const changed = [...new Set(trials.flatMap((trial) => trial.changed))]
  return { detail: changed.length > 0 ? `It ran on your settings, but for ${changed.join(', ')}.` : '' }
}

export function judgeGate(gate: Gate, trials: readonly Trial[]): Answer {
  const answers = trials.map((trial) => judgeTrial(gate, trial))
  const ms = Math.round(trials.reduce((sum, { governed }) => sum + governed.ms, 0))
  const failure = answers.find(({ status }) => status === 'fail')
  if (failure) return { ...failure, ms }
  const { detail, mechanismOnly } = caveat(gate, trials)
  return { ...pass([...answers.map((answer) => answer.detail), detail].join(' ').trim()), mechanismOnly, ms }
}
