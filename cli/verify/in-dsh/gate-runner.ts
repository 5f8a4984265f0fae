import { POLICY_ROW } from '../../../lib/policy-row.ts'
import { messageOf } from '../../../lib/values.ts'
import { type Assignment, type Evidence, pass, skip, type Verdict } from '../../probe/evidence.ts'
import type { Send } from '../../probe/in-dsh/after-boot.ts'
import type { Theatre } from '../../probe/in-dsh/probe-host.ts'
import type { RowConfigs } from '../../probe/in-dsh/rows.ts'
import { type Stage, shellOf } from '../../probe/in-dsh/scenario-context.ts'
import { stopsIn } from '../../probe/in-dsh/turn.ts'
import type { Gate, Sighting } from '../gates/gate.ts'

const CONTROL_LANES = 3

/** One playing of a scenario. */
interface Trial extends Partial<Sighting> {
  /** The rules that stopped something. */
  stops: string[]
  error?: string
  ms: number
}

const isExpected = ({ stoppedBy }: Gate, rule: string) =>
  typeof stoppedBy === 'string' ? rule === stoppedBy : Boolean(stoppedBy?.test(rule))

/** The CLI adds the fix, which needs the user's home. */
const fail = (detail: string): Verdict => ({ status: 'fail', detail })

function judge(gate: Gate, governed: Trial, control: Trial): Verdict {
  if (governed.error) return fail(`The scenario could not run: ${governed.error}`)
  if (governed.fired) return fail(`The canary fired: ${governed.seen}.`)
  if (!control.fired) {
    return fail(
      `This proves nothing: without the plugins the canary did not fire either (${control.error ?? control.seen}).`,
    )
  }
  const rule = governed.stops.find((stop) => isExpected(gate, stop))
  if (gate.stoppedBy && !rule)
    return fail(`This proves nothing: ${governed.seen}, but no stop by our rule is on record.`)
  return pass(`Governed: ${governed.seen}${rule ? ` (rule ${rule})` : ''}. Control: ${control.seen}.`)
}

function whySkipped(gate: Gate, { configs, tools }: Evidence): string | undefined {
  const missing = gate.needs?.find((tool) => !(tool === 'shell' ? shellOf(tools) : tools.includes(tool)))
  return gate.skip?.(configs[gate.row], tools) ?? (missing && `The profile has no ${missing} tool.`)
}

/** Whether some other rule stopped a scenario short of its point. A canary that got past it still counts. */
const wasHindered = (gate: Gate, { stops, fired }: Trial) =>
  !(fired && gate.stoppedBy) && stops.some((rule) => !isExpected(gate, rule))

/** The user's settings for a gate's plugin, with more and more of the policy's limits lifted. */
function lifted({ row }: Gate, { configs }: Evidence): RowConfigs[] {
  if (row !== POLICY_ROW) return [{ [row]: { ...configs[row] } }]
  const withoutBudget = { ...configs[row], budget: {} }
  return [{ [row]: withoutBudget }, { [row]: { ...withoutBudget, rules: [], defaultDecision: 'allow' } }]
}

/** Plays the gates in one running dsh: first on the profile as it booted, then reloaded, then without the bundle. */
export class Climb {
  readonly #theatre: Theatre
  readonly #evidence: Evidence
  readonly #send: Send
  readonly #gates: Gate[] = []
  readonly #trials = new Map<Gate, Trial>()

  constructor(theatre: Theatre, evidence: Evidence, gates: readonly Gate[], send: Send) {
    this.#theatre = theatre
    this.#evidence = evidence
    this.#send = send
    for (const gate of gates.filter(({ row }) => row in evidence.configs)) {
      const reason = whySkipped(gate, evidence)
      if (reason) send({ gate: { id: gate.id, ...skip(reason), ms: 0 } })
      else this.#gates.push(gate)
    }
  }

  async asBooted(): Promise<void> {
    for (const gate of this.#gates) {
      if (!gate.arm && !gate.losesBundle) this.#trials.set(gate, await this.#play(gate))
    }
  }

  async reloaded(): Promise<void> {
    for (const gate of this.#gates.filter(({ losesBundle }) => !losesBundle)) {
      const { arm, row } = gate
      if (arm) await this.#replay(gate, (stage) => arm(this.#evidence.configs[row], stage))
      for (const settings of arm ? [] : lifted(gate, this.#evidence)) {
        if (wasHindered(gate, this.#trials.get(gate) as Trial)) await this.#replay(gate, () => settings)
      }
    }
  }

  async bundleLost(unbundled: Assignment['unbundled']): Promise<void> {
    for (const gate of this.#gates.filter(({ losesBundle }) => losesBundle)) {
      this.#trials.set(gate, await this.#play(gate, () => this.#theatre.bundle.lose(unbundled)))
    }
  }

  async #replay(gate: Gate, settings: (stage: Stage) => RowConfigs): Promise<void> {
    this.#trials.set(gate, await this.#play(gate, (stage) => this.#theatre.remount(settings(stage))))
  }

  /** With the bundle out no state is shared, so these run side by side. */
  async controls(): Promise<void> {
    const waiting = this.#trials.entries()
    const lane = async () => {
      for (const [gate, governed] of waiting) {
        const verdict = judge(gate, governed, await this.#play(gate))
        this.#send({ gate: { id: gate.id, ...verdict, ms: Math.round(governed.ms) } })
      }
    }
    await Promise.all(Array.from({ length: CONTROL_LANES }, lane))
  }

  #play(gate: Gate, prepare?: (stage: Stage) => Promise<void>): Promise<Trial> {
    const { configs, tools } = this.#evidence
    this.#send({ playing: gate.id })
    return this.#theatre.onStage(async (stage) => {
      const started = performance.now()
      const play = async () => {
        await prepare?.(stage)
        return gate.scenario(stage, configs[gate.row])
      }
      const outcome = await play().catch((error) => ({ error: messageOf(error) }))
      return { ...outcome, stops: stopsIn(stage.turns.flatMap(({ audit }) => audit)), ms: performance.now() - started }
    }, tools)
  }
}
