import { isDeepStrictEqual } from 'node:util'
import * as v from 'valibot'
import { AuditRecord } from '../../lib/store/audit.ts'
import { counted } from '../../lib/text.ts'
import { POLICY_ROW } from '../../lib/vocabulary.ts'
import { type Booted, judgeShell, judgeToolCall, services } from '../health/boot.ts'
import { type Check, regrade, runFor, worstOf } from '../health/check.ts'
import { NEXT_TURN_CHECKS } from '../health/next-turn.ts'
import { defaultRoute } from '../health/route.ts'
import { settingsAct } from '../health/settings-act.ts'
import { PLANTED } from '../probe/evidence.ts'
import { type KeyPath, keyText, leaves, valueAt } from '../profile/keys.ts'
import { keyOrigin } from '../profile/layers.ts'
import type { PluginSettings } from '../profile/plugin-configs.ts'
import { fileLineText } from '../profile/problem.ts'
import { readRemembered } from '../runtime/remembered.ts'
import { fail, pass, skip, stopping } from '../terminal/findings.ts'
import type { Gate } from './gates/gate.ts'
import { GATES } from './gates/index.ts'
import { toolTable } from './tool-table.ts'

/** The keys that the files set, each with the value that the schema makes of it. Only a boot knows a `!!js` value. */
function configuredKeys({ id, row, config, expressions, enabled }: PluginSettings) {
  if (!row || !enabled) return []
  const overlaps = (a: KeyPath, b: KeyPath) => a.every((key, depth) => depth >= b.length || key === b[depth])
  return leaves(row.entry.config)
    .filter(([path]) => !expressions.some((expression) => overlaps(expression, path)))
    .map(([path]) => ({ id, path, value: valueAt(config, path), origin: keyOrigin(row, path) ?? row.origin }))
}

/** The evidence came as JSON, so both sides are compared in that form. */
const asJson = (value: unknown): unknown => JSON.parse(JSON.stringify([value]))

const configArrives: Check<Booted> = {
  id: 'config-arrives',
  proves: 'Every configured key arrives at its service',
  run(subject) {
    const { configs } = subject.evidence
    const keys = subject.settings.flatMap(configuredKeys)
    if (keys.length === 0) return skip('No key is configured.')
    const lost = keys
      .filter(({ id, path, value }) => !isDeepStrictEqual(asJson(valueAt(configs[id], path)), asJson(value)))
      .map(({ id, path, origin }) =>
        fail(
          `${id}.${keyText(path)} (${fileLineText(origin)}) did not arrive at its service.`,
          runFor(subject, 'setup'),
        ),
      )
    return worstOf(lost) ?? pass(`All ${keys.length} configured keys hold their values in the running services.`)
  },
}

/** A default model with no grant fails here, unless `--free-only` asked for that. */
const routeIsAdmitted: Check<Booted> = {
  ...defaultRoute,
  row: POLICY_ROW,
  async run(subject) {
    const { route } = subject.evidence
    if (!route) return skip('The profile has no default route.')
    if (!route.admission) return fail(`The policy gave no answer for ${route.name}.`, runFor(subject, 'setup'))
    const answers = [await defaultRoute.run(subject)].flat()
    if (answers.some(({ status }) => status === 'warn') && readRemembered(subject.home)?.freeOnly) {
      return stopping(skip(`${route.name} is not granted, as --free-only asked.`))
    }
    return regrade(answers, 'warn', 'fail')
  },
}

/** A gate always has a result. */
const NEXT_TURN_GATES = NEXT_TURN_CHECKS.map((check) => (check === defaultRoute ? routeIsAdmitted : check)).map(
  (check): Check<Booted> => ({
    ...check,
    async run(subject) {
      const answers = [await check.run(subject)].flat()
      return answers.length > 0 ? answers : skip('It does not apply to this profile.')
    },
  }),
)

const EXPECTED_EVENTS = ['turn_end', 'llm_request', 'tool_call', 'decision']

const auditLog: Check<Booted> = {
  id: 'audit-log',
  proves: 'The audit log fits its schema and holds no planted secret',
  row: 'supreme-observability',
  run(subject) {
    const { audit, planted } = subject.probe
    const failure = (detail: string) => fail(detail, runFor(subject, 'setup'))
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

const webPanel: Check<Booted> = {
  id: 'web-panel',
  proves: 'The web page loads with our panel, which answers only the browser',
  row: POLICY_ROW,
  run(subject) {
    const tried = subject.probe.webPanel
    if (!tried) return skip('Only the web app of dsh 0.2 has the panel.')
    if (tried.fault) return fail(tried.fault, runFor(subject, 'setup'))
    return pass("The page loads the panel's script. It gets its figures with dsh's cookie, and HTTP 401 without.")
  },
}

const dispose: Check<Booted> = {
  id: 'dispose',
  proves: 'The plugins unload and dsh exits cleanly',
  run(subject) {
    const { leftBehind, lingering, drained } = subject.probe
    const doctor = runFor(subject, 'doctor')
    if (leftBehind?.length) return fail(`The services of ${leftBehind.join(', ')} outlived their plugins.`, doctor)
    if (lingering) return fail(`dsh did not exit, because a plugin left open: ${lingering.join(', ')}.`, doctor)
    if (!drained) return fail('dsh had to force its exit, because a plugin did not finish unloading.', doctor)
    return pass('Our services went with their plugins, and dsh exited with nothing left running.')
  },
}

const sessionResume: Check<Booted> = {
  id: 'session-resume',
  proves: 'A session written under the bundle resumes without it',
  run({ evidence, probe: { resumed } }) {
    if (!evidence.services.includes('sessionPersistence')) return skip('The profile stores no sessions.')
    if (resumed?.count)
      return pass(`Without the plugins, ${counted(resumed.count, 'stored session')} opened, and a turn ran in one.`)
    return fail(
      `A stored session did not resume: ${resumed?.error}`,
      'Disable the plugin that adds its own events to the session log, or sessions will be lost.',
    )
  },
}

/** A gate's scenario runs inside dsh. Its check reads the result, and adds the fix, which names the user's home. */
const checkOfGate = ({ id, proves, row, losesBundle }: Gate): Check<Booted> => ({
  id,
  proves,
  row,
  run(subject) {
    const result = subject.probe.gates.find((gate) => gate.id === id) ?? fail('It gave no result.')
    if (result.status !== 'fail' || result.fix) return result
    const fix = losesBundle
      ? `The profile's own patch must make the agent loop wait for the policy. ${runFor(subject, 'setup')}`
      : `Look for an exception in your settings of ${row}, another plugin that overrides it, or a dsh newer than the pin. ${runFor(subject, 'doctor')}`
    return { ...result, fix }
  },
})

/** These can be answered in any profile that boots. */
export const BOOTED_CHECKS: readonly Check<Booted>[] = [
  services,
  configArrives,
  settingsAct,
  ...NEXT_TURN_GATES,
  toolTable,
  { id: 'tool-call', proves: 'A harmless tool call really runs', run: judgeToolCall },
  { id: 'shell', proves: 'The sandbox lets a harmless shell command run', run: judgeShell },
]

/** These need the gates' scenarios to have run. */
export const SCENARIO_CHECKS: readonly Check<Booted>[] = [
  ...GATES.map(checkOfGate),
  auditLog,
  webPanel,
  sessionResume,
  dispose,
]
