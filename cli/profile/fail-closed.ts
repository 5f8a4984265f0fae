import { AGENT_LOOP_ROW, servicesIn } from '../../lib/dsh/launch.ts'
import { isRecord } from '../../lib/values.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { type Composed, composeLayers, type Layer, type Origin } from './layers.ts'
import type { Patch } from './patch-file.ts'

/**
 * dsh 0.2 skips a bundle that it cannot read, and runs on. So the profile's own patch holds a gate: a row that makes
 * the agent loop wait for the policy.
 */

const POLICY_SERVICE = 'supremePolicy'
/** The agent loop waits for this row's service, and the policy does not. */
const AGENTS_ROW = 'agent'

export const waitsForPolicy = ({ inject }: Patch): boolean => servicesIn(inject).includes(POLICY_SERVICE)

function withPolicy(inject: unknown): unknown {
  if (isRecord(inject)) return { [POLICY_SERVICE]: null, ...inject }
  return [...new Set([...servicesIn(inject), POLICY_SERVICE])]
}

/** Where the row is written that keeps agents from starting without the policy, if one outlives our bundle. */
export function gateOf({ byId }: Pick<Composed, 'byId'>): Origin | undefined {
  return [AGENT_LOOP_ROW, AGENTS_ROW]
    .map((id) => byId.get(id))
    .flatMap((row) => (row && waitsForPolicy(row.entry) ? (row.origins.inject ?? []) : []))
    .find(({ bundle }) => bundle !== PACKAGE_NAME)
}

/**
 * Our rows, ending in the gate. It keeps what other bundles and the choices inject. Where a row of the user's replaces
 * the loop's `inject`, that row wins as always, and the row before the loop is gated too.
 */
export function withGate(rows: readonly Patch[], bundles: readonly Layer[], usersRows: readonly Patch[]): Patch[] {
  const others = bundles.filter(({ bundle }) => bundle !== PACKAGE_NAME)
  const { byId } = composeLayers([...others, { layer: 'supreme', file: '', patches: rows }])
  const usersInject = usersRows.findLast((row) => row.id === AGENT_LOOP_ROW && 'inject' in row)
  const gated = usersInject && !waitsForPolicy(usersInject) ? [AGENTS_ROW, AGENT_LOOP_ROW] : [AGENT_LOOP_ROW]
  const gates = gated.map((id) => ({
    id,
    ...rows.find((row) => row.id === id),
    inject: withPolicy(byId.get(id)?.entry.inject),
  }))
  return [...rows.filter(({ id }) => !gated.includes(String(id))), ...gates]
}
