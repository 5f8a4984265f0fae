import { isDeepStrictEqual } from 'node:util'
import { messageOf } from '../../../lib/values.ts'
import { POLICY_ROW } from '../../../lib/vocabulary.ts'
import type { PolicyConfig } from '../../../plugins/policy/public.ts'
import { limiter } from '../../os/limiter.ts'
import type { BootEvidence, ProbeConfig } from '../../probe/evidence.ts'
import type { Send } from '../../probe/in-dsh/after-boot.ts'
import type { ProbeHost } from '../../probe/in-dsh/probe-host.ts'
import type { RowConfigs } from '../../probe/in-dsh/rows.ts'
import { isStop, shellOf } from '../../probe/in-dsh/scenario.ts'
import { keyText, leaves, merge, valueAt } from '../../profile/keys.ts'
import { skip } from '../../terminal/findings.ts'
import type { Gate } from '../gates/gate.ts'
import type { GateFinding } from '../report.ts'
import { hindrances, isConclusive, judgeGate, type ScenarioRun, type Stop, type Trial } from './verdict.ts'

const CONTROLS_AT_ONCE = 2

function skipOf(gate: Gate, booted: BootEvidence): Omit<GateFinding, 'id'> | undefined {
  const { configs, tools } = booted
  const reason = gate.skip?.(configs[gate.row], booted)
  if (reason) return { ...skip(reason), turnedOff: !gate.turnedOnBy }
  const has = (tool: string) => (tool === 'shell' ? shellOf(tools) : tools.includes(tool))
  const missing = gate.needs?.map((tool) => [tool].flat()).find((choices) => !choices.some(has))
  return missing && skip(`The profile has no ${missing.join(' or ')} tool.`)
}

const merged = (...layers: RowConfigs[]) => layers.reduce((base, over) => merge(base, over) as RowConfigs)

/** The settings without the one that made this stop. A check in the gate's own plugin cannot be lifted alone. */
function lift(settings: RowConfigs, { rule, row = POLICY_ROW }: Stop, gate: Gate): RowConfigs {
  const { rules = [] } = settings[POLICY_ROW] as Partial<PolicyConfig>
  const inPolicy = (config: object) => merged(settings, { [POLICY_ROW]: config })
  const [section, limit = ''] = rule.split('.')
  if (section === 'budget') return inPolicy({ budget: { [limit]: undefined } })
  if (rule === 'default') return inPolicy({ defaultDecision: 'allow' })
  if (rules.some(({ id }) => id === rule)) return inPolicy({ rules: rules.filter(({ id }) => id !== rule) })
  return row === gate.row ? settings : { ...settings, [row]: {} }
}

/** The keys that the user's settings have another value for. What a scenario only adds, such as a route, is left out. */
const changedKeys = (own: BootEvidence['configs'], running: BootEvidence['configs']): string[] =>
  Object.keys(running).flatMap((row) =>
    leaves(own[row])
      .filter(([path, value]) => !isDeepStrictEqual(value, valueAt(running[row], path)))
      .filter(([, value]) => !isDeepStrictEqual(value, {}))
      .map(([path]) => keyText(path)),
  )

/** Runs the gates' scenarios in one running dsh: first on the profile as it booted, then reloaded, then without the bundle. */
export class GateRunner {
  readonly #host: ProbeHost
  readonly #booted: BootEvidence
  readonly #send: Send
  readonly #gates: Gate[] = []
  readonly #trials = new Map<Gate, Trial[]>()
  #mounted: RowConfigs | undefined

  constructor(host: ProbeHost, booted: BootEvidence, gates: readonly Gate[], send: Send) {
    this.#host = host
    this.#booted = booted
    this.#send = send
    for (const gate of gates.filter(({ row }) => row in booted.configs)) {
      const skipped = skipOf(gate, booted)
      if (skipped) send({ gate: { id: gate.id, ...skipped, ms: 0 } })
      else this.#gates.push(gate)
    }
  }

  async asBooted(): Promise<void> {
    for (const gate of this.#gates.filter(({ changes, losesBundle }) => !changes && !losesBundle)) {
      await this.#begin(gate)
      this.#trials.set(gate, [await this.#try(gate)])
    }
  }

  async reloaded(): Promise<void> {
    const changesOf = (gate: Gate) => [gate.changes?.(this.#booted.configs[gate.row], this.#booted) ?? {}].flat()
    // Gates with equal changes follow each other, so that they can share a reload.
    const groups = Map.groupBy(
      this.#gates.filter(({ losesBundle }) => !losesBundle),
      (gate) => JSON.stringify(changesOf(gate)),
    )
    for (const gate of [...groups.values()].flat()) {
      const [asBooted] = this.#trials.get(gate) ?? []
      if (asBooted && hindrances(gate, asBooted.governed).length === 0) continue
      await this.#begin(gate)
      const trials: Trial[] = []
      for (const changes of changesOf(gate)) {
        trials.push(await this.#tryUnhindered(gate, changes, asBooted))
      }
      this.#trials.set(gate, trials)
    }
  }

  async bundleLost(unbundled: ProbeConfig['unbundled']): Promise<void> {
    for (const gate of this.#gates.filter(({ losesBundle }) => losesBundle)) {
      await this.#begin(gate)
      this.#trials.set(gate, [await this.#try(gate, () => this.#host.bundle.lose(unbundled))])
    }
  }

  /** With the bundle out no state is shared, so these run side by side. */
  async controls(): Promise<void> {
    const limited = limiter(CONTROLS_AT_ONCE)
    const controls = [...this.#trials].map(([gate, trials]) =>
      limited(async () => {
        this.#send({ runningGate: gate.id })
        for (const trial of gate.control ? [] : trials) trial.control = await this.#run(gate, trial.config)
        this.#send({ gate: { id: gate.id, ...judgeGate(gate, trials, this.#booted) } })
      }),
    )
    await Promise.all(controls)
  }

  #begin({ id }: Gate): Promise<void> {
    this.#send({ runningGate: id })
    return this.#host.announce(id)
  }

  /**
   * Where a setting of the user's stops the scenario early, it is run again without just that one, and so on.
   * Only if that does not help is it run on stock settings.
   */
  async #tryUnhindered(gate: Gate, changes: RowConfigs, first?: Trial): Promise<Trial> {
    const tryOn = (settings: RowConfigs) => this.#try(gate, () => this.#mount(gate, settings))
    let settings = merged(this.#booted.configs, changes)
    let trial = first ?? (await tryOn(settings))
    while (true) {
      const stops = hindrances(gate, trial.governed)
      const lifted = merged(
        stops.reduce((rest, stop) => lift(rest, stop, gate), settings),
        changes,
      )
      if (isDeepStrictEqual(lifted, settings)) break
      settings = lifted
      trial = await tryOn(settings)
    }
    const [blocker] = hindrances(gate, trial.governed)
    if (blocker && !isConclusive(gate, trial.governed)) {
      settings = merged({ [gate.row]: gate.turnedOnBy ?? {} }, changes)
      trial = { ...(await tryOn(settings)), setAsideFor: blocker.rule }
    }
    if (typeof gate.control === 'object') trial.control = (await tryOn(merged(settings, gate.control))).governed
    return trial
  }

  async #mount(gate: Gate, settings: RowConfigs): Promise<void> {
    if (gate.sharesReload && isDeepStrictEqual(settings, this.#mounted)) return
    await this.#host.remount(settings)
    this.#mounted = settings
  }

  async #try(gate: Gate, prepare?: () => Promise<void>): Promise<Trial> {
    const own = this.#booted.configs
    const error = await prepare?.().catch(messageOf)
    const running = this.#host.bundle.configs()
    const config = running[gate.row] ?? own[gate.row]
    const governed = error ? { error, stops: [], ms: 0 } : await this.#run(gate, config)
    return { governed, config, changed: changedKeys(own, running) }
  }

  #run(gate: Gate, config: unknown): Promise<ScenarioRun> {
    return this.#host.inScenario(async (context) => {
      const started = performance.now()
      const outcome = await gate.scenario(context, config).catch((error) => ({ error: messageOf(error) }))
      const stops = context.turns
        .flatMap(({ audit }) => audit.filter(isStop))
        .map(({ rule = '', plugin }) => ({ rule, row: plugin }))
      return { ...outcome, stops, ms: performance.now() - started }
    }, this.#booted)
  }
}
