import { isDeepStrictEqual } from 'node:util'
import * as v from 'valibot'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { grantArguments, startingCaps } from '../../lib/spend/grants.ts'
import { AuditRecord } from '../../lib/store/audit.ts'
import { POLICY_ROW } from '../../lib/vocabulary.ts'
import { services, shell, toolCall } from '../health/boot.ts'
import { type Reading, runFor, worstOf } from '../health/configured.ts'
import { PLANTED } from '../probe/evidence.ts'
import { keyText, leaves, valueAt } from '../profile/keys.ts'
import { keyOrigin } from '../profile/layers.ts'
import type { PluginSettings } from '../profile/plugin-configs.ts'
import { fileLineText } from '../profile/problem.ts'
import { readRemembered } from '../runtime/remembered.ts'
import { fail, pass, skip } from '../terminal/findings.ts'

/** The keys that the files set, each with the value that the schema makes of it. A `!!js` value cannot be foreseen. */
function configuredKeys({ row, config, expressions }: PluginSettings) {
  const isForeseeable = (path: readonly string[]) =>
    !expressions.some((expression) => expression.every((key, depth) => depth >= path.length || key === path[depth]))
  return leaves(row?.entry.config).flatMap(([path]) =>
    row && isForeseeable(path) ? { path, value: valueAt(config, path), origin: keyOrigin(row, path) } : [],
  )
}

const asJson = (value: unknown): unknown => JSON.parse(JSON.stringify([value]))

const configArrives: Reading = {
  id: 'config-arrives',
  proves: 'Every configured key arrives at its service',
  read({ profile, settings, evidence }) {
    const keys = settings
      .filter(({ enabled }) => enabled)
      .flatMap((plugin) => configuredKeys(plugin).map((key) => ({ ...key, row: plugin.id })))
    const lost = keys
      .filter(({ row, path, value }) => !isDeepStrictEqual(asJson(valueAt(evidence.configs[row], path)), asJson(value)))
      .map(({ row, path, origin }) => {
        const detail = `${row}.${keyText(path)}${origin ? ` (${fileLineText(origin)})` : ''} did not arrive at its service.`
        return fail(detail, runFor(profile, 'setup'))
      })
    if (keys.length === 0) return skip('No key is configured.')
    return worstOf(lost, pass(`All ${keys.length} configured keys hold their values in the running services.`))
  },
}

const defaultRoute: Reading = {
  id: 'default-route',
  proves: "The profile's live default route is admitted",
  row: POLICY_ROW,
  read({ profile, evidence: { route } }) {
    if (!route) return skip('The profile has no default route.')
    const { name, admission, served } = route
    if (!admission) return fail(`The policy gave no answer for ${name}.`, runFor(profile, 'setup'))
    if (!served) return fail(`No provider serves ${name}, so no turn can run on it.`, runFor(profile, 'doctor'))
    if (admission.admitted) return pass(`${name} is ${admission.costClass} and admitted (rule ${admission.rule}).`)
    if (readRemembered(profile.home)?.freeOnly) return skip(`${name} is not granted, as --free-only asked.`)
    const detail = `${name} is ${admission.costClass} and refused (rule ${admission.rule}), so no turn can run on it.`
    if (admission.rule.startsWith('budget.')) return fail(detail, 'Raise that limit with "supreme compose --set".')
    return fail(detail, `Run: ${supremeCommand(profile.home, ...grantArguments(name, startingCaps(admission)))}`)
  },
}

const EXPECTED_EVENTS = ['turn_end', 'llm_request', 'tool_call', 'decision']

const auditLog: Reading = {
  id: 'audit-log',
  proves: 'The audit log fits its schema and holds no planted secret',
  row: 'supreme-observability',
  read({ profile, probe: { audit, planted } }) {
    const failure = (detail: string) => fail(detail, runFor(profile, 'setup'))
    const { records, damaged } = audit
    const missing = EXPECTED_EVENTS.filter((name) => !records.some(({ event }) => event === name))
    const invalid = damaged + records.filter((record) => !v.is(AuditRecord, record)).length
    const text = JSON.stringify(records)
    if (text.includes(PLANTED.word) || text.includes(PLANTED.key)) return failure('The planted secret reached the log.')
    if (invalid > 0) return failure(`${invalid} line(s) of the log do not fit its schema.`)
    if (missing.length > 0) return failure(`The log has no ${missing.join(' or ')} record of the turns that ran.`)
    if (!planted) return failure("This proves nothing: the secret did not reach dsh's own session log either.")
    return pass(`All ${records.length} records fit the schema. The planted secret is in none, but is in dsh's own log.`)
  },
}

const dispose: Reading = {
  id: 'dispose',
  proves: 'The plugins unload and dsh exits cleanly',
  read({ profile, probe: { leftBehind, lingering, drained } }) {
    const doctor = runFor(profile, 'doctor')
    if (leftBehind?.length) return fail(`The services of ${leftBehind.join(', ')} outlived their plugins.`, doctor)
    if (lingering) return fail(`dsh did not exit, because a plugin left open: ${lingering.join(', ')}.`, doctor)
    if (!drained) return fail('dsh had to force its exit, because a plugin did not finish unloading.', doctor)
    return pass('Our services went with their plugins, and dsh exited with nothing left running.')
  },
}

const sessionResume: Reading = {
  id: 'session-resume',
  proves: 'A session written under the bundle resumes without it',
  read({ evidence, probe: { resumed } }) {
    if (!evidence.services.includes('sessionPersistence')) return skip('The profile stores no sessions.')
    if (resumed?.count) return pass(`${resumed.count} stored session(s) resumed and ran a turn without the plugins.`)
    return fail(
      `A stored session did not resume: ${resumed?.error}`,
      'Disable the plugin that adds its own events to the session log, or sessions will be lost.',
    )
  },
}

/** These can be judged in any profile that boots. */
export const BOOT_READINGS: readonly Reading[] = [services, configArrives, defaultRoute, toolCall, shell]

/** These need the scenarios to have been played. */
export const CLOSING_READINGS: readonly Reading[] = [auditLog, sessionResume, dispose]
