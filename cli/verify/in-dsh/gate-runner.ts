import { messageOf } from '../../../lib/values.ts'
import { POLICY_ROW } from '../../../lib/vocabulary.ts'
import { limiter } from '../../os/limiter.ts'
import type { BootEvidence, ProbeConfig } from '../../probe/evidence.ts'
import type { Send } from '../../probe/in-dsh/after-boot.ts'
import type { ProbeHost } from '../../probe/in-dsh/probe-host.ts'
import type { RowConfigs } from '../../probe/in-dsh/rows.ts'
import { type ScenarioContext, shellOf, stopsIn } from '../../probe/in-dsh/scenario.ts'
import { type Answer, fail, pass, skip } from '../../terminal/findings.ts'
import type { Gate, Observation } from '../gates/gate.ts'

const CONTROLS_AT_ONCE = 3

interface ScenarioRun extends Partial<Observation> {
  /** The rules that stopped something. */
  stops: string[]
  error?: string
  ms: number
}

const isExpected = ({ stoppedBy }: Gate, rule: string) =>
  typeof stoppedBy === 'string' ? rule === stoppedBy : Boolean(stoppedBy?.test(rule))

function judge(gate: Gate, governed: ScenarioRun, control: ScenarioRun): Answer {
  if (governed.error) return fail(`The scenario could not run: ${governed.error}`)
  if (governed.fired) return fail(`The canary fired: ${governed.seen}.`)
  if (!control.fired) {
    return fail(
      `This proves nothing: without the plugins the canary did not fire either (${control.error ?? control.seen}).`,
    )
  }
  const rule = governed.stops.find((stop) => isExpected(gate, stop))
  if (gate.stoppedBy && !rule) {
    return fail(`This proves nothing: ${governed.seen}, but no stop by our rule is on record.`)
  }
  const byRule = rule ? ` (rule ${rule})` : ''
  return pass(`Governed: ${governed.seen}${byRule}. Control: ${control.seen}.`)
}

function whySkipped(gate: Gate, { configs, tools }: BootEvidence): string | undefined {
  const missing = gate.needs?.find((tool) => !(tool === 'shell' ? shellOf(tools) : tools.includes(tool)))
  return gate.skip?.(configs[gate.row], tools) ?? (missing && `The profile has no ${missing} tool.`)
}

/** Whether some other rule stopped a scenario before the gate's own could. A canary that fired despite it counts. */
function wasHindered(gate: Gate, { stops, fired }: ScenarioRun): boolean {
  if (fired && gate.stoppedBy) return false
  return stops.some((rule) => !isExpected(gate, rule))
}

/** The settings to try a hindered gate with, in turn: the user's own, with more of the policy's limits lifted each time. */
function lifted({ row }: Gate, { configs }: BootEvidence): RowConfigs[] {
  if (row !== POLICY_ROW) return [{ [row]: { ...configs[row] } }]
  const withoutBudget = { ...configs[row], budget: {} }
  return [{ [row]: withoutBudget }, { [row]: { ...withoutBudget, rules: [], defaultDecision: 'allow' } }]
}

/** Runs the gates' scenarios in one running dsh: first on the profile as it booted, then reloaded, then without the bundle. */
export class GateRunner {
  readonly #host: ProbeHost
  readonly #evidence: BootEvidence
  readonly #send: Send
  readonly #gates: Gate[] = []
  readonly #runs = new Map<Gate, ScenarioRun>()

  constructor(host: ProbeHost, evidence: BootEvidence, gates: readonly Gate[], send: Send) {
    this.#host = host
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
      if (!gate.testConfig && !gate.losesBundle) this.#runs.set(gate, await this.#run(gate))
    }
  }

  async reloaded(): Promise<void> {
    for (const gate of this.#gates.filter(({ losesBundle }) => !losesBundle)) {
      const { testConfig, row } = gate
      if (testConfig) await this.#rerun(gate, (context) => testConfig(this.#evidence.configs[row], context))
      for (const settings of testConfig ? [] : lifted(gate, this.#evidence)) {
        if (wasHindered(gate, this.#runs.get(gate) as ScenarioRun)) await this.#rerun(gate, () => settings)
      }
    }
  }

  async bundleLost(unbundled: ProbeConfig['unbundled']): Promise<void> {
    for (const gate of this.#gates.filter(({ losesBundle }) => losesBundle)) {
      this.#runs.set(gate, await this.#run(gate, () => this.#host.bundle.lose(unbundled)))
    }
  }

  async #rerun(gate: Gate, settings: (context: ScenarioContext) => RowConfigs): Promise<void> {
    this.#runs.set(gate, await this.#run(gate, (context) => this.#host.remount(settings(context))))
  }

  /** With the bundle out no state is shared, so these run side by side. */
  async controls(): Promise<void> {
    const limited = limiter(CONTROLS_AT_ONCE)
    const controls = [...this.#runs].map(async ([gate, governed]) => {
      const control = await limited(() => this.#run(gate))
      this.#send({ gate: { id: gate.id, ...judge(gate, governed, control), ms: Math.round(governed.ms) } })
    })
    await Promise.all(controls)
  }

  #run(gate: Gate, prepare?: (context: ScenarioContext) => Promise<void>): Promise<ScenarioRun> {
    const { configs, tools } = this.#evidence
    this.#send({ runningGate: gate.id })
    return this.#host.inScenario(async (context) => {
      const started = performance.now()
      const attempt = async () => {
        await prepare?.(context)
        return gate.scenario(context, configs[gate.row])
      }
      const outcome = await attempt().catch((error) => ({ error: messageOf(error) }))
      return {
        ...outcome,
        stops: stopsIn(context.turns.flatMap(({ audit }) => audit)),
        ms: performance.now() - started,
      }
    }, tools)
  }
}
