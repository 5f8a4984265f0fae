import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { CREDENTIALS_MODULE, credentialsFile } from '../../../lib/dsh/boot-rows.ts'
import { commandLine } from '../../../lib/operator/command-line.ts'
import { isRecord } from '../../../lib/values.ts'
import type { Check } from '../../health/check.ts'
import { envValues } from '../../health/env-files.ts'
import { valueAt } from '../../profile/keys.ts'
import { enabledRowsOf } from '../../profile/layers.ts'
import { fileLineText, problemText } from '../../profile/problem.ts'
import type { Profile } from '../../profile/read.ts'
import { readDocument } from '../../profile/read-file.ts'
import { lineOf } from '../../profile/yaml.ts'
import { type Answer, blocker, orPass, pass, skip, warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'

const NAME = /^[A-Za-z_]\w*$/
const API_KEY = 'DEEPSEEK_API_KEY'

const readsCredentials = (profile: Profile) => enabledRowsOf(profile, CREDENTIALS_MODULE).length > 0

export function judgeMode(file: string, platform = process.platform): Answer {
  if (platform === 'win32') return skip('Windows has no file modes, and dsh checks none there.')
  const mode = statSync(file).mode & 0o777
  if ((mode & 0o077) === 0) return pass('Only its owner can read the credentials file.')
  return blocker(
    `${file} has mode 0${mode.toString(8)}. dsh refuses a file that others can read.`,
    `Run: ${commandLine(['chmod', '600', file])}\nIf the mode comes back, the mount forces it: change its options or move the home.`,
    { summary: `Set the mode of ${file} to 0600`, file, mode: 0o600 },
  )
}

/** 0.2 reads the file in neither its headless nor its sdk-minimal profile, and then a fault in it stops nothing. */
function asItMatters(finding: Answer, { line, profiles }: DoctorContext): Answer {
  const isRead = line !== '0.2' || profiles.some(readsCredentials)
  return isRead || finding.status !== 'fail' ? finding : { ...finding, status: 'warn', blocksBoot: false }
}

export const credentialsMode: Check<DoctorContext> = {
  id: 'credentials-mode',
  run(context) {
    const file = credentialsFile(context.home)
    return existsSync(file) ? asItMatters(judgeMode(file), context) : []
  },
}

function entryFaults(file: string, entries: Record<string, unknown>): Answer[] {
  return Object.entries(entries).flatMap(([name, value]) => {
    if (NAME.test(name) && typeof value === 'string' && value) return []
    const cause = NAME.test(name) ? 'the value is empty or not text' : 'the name is not that of a variable'
    const place = fileLineText({ file, line: lineOf(entries, [name]) })
    return blocker(`${place}: ${cause}.`, 'Write the line as NAME: "value", or delete it.')
  })
}

function versionedFaults(
  { line, pin, command }: DoctorContext,
  file: string,
  values: Record<string, unknown>,
): Answer[] {
  const at = (key: string) => fileLineText({ file, line: lineOf(values, [key]) })
  const flatKey = Object.keys(values).find((key) => key !== 'version' && typeof values[key] === 'string')
  const mixed = `${at(flatKey ?? '')}: this flat key is mixed into the "version" and "refs" layout.`
  if (line === '0.1') {
    const found = flatKey ? mixed : `${at('version')}: this is the "version" and "refs" layout of later releases.`
    const byHand =
      'Copy the file somewhere safe. Then move the keys under "refs" to the top level, and delete the rest.'
    const fix = flatKey ? byHand : `To have it converted, with nothing lost, run: ${command('setup')}`
    return [blocker(`${found} dsh ${pin.version} reads only the flat layout.`, fix)]
  }
  if (!line) return flatKey ? [blocker(mixed, 'Move it under "refs".')] : []
  if (values.version !== 1) return [blocker(`${at('version')}: this dsh needs "version: 1".`, 'Write that line there.')]
  const { refs } = values
  if (refs && !isRecord(refs)) return [blocker(`${at('refs')}: it is not a mapping.`, 'Write NAME: "value" under it.')]
  const ignored = flatKey ? [warn(`${mixed} dsh ignores it.`, 'Move it under "refs".')] : []
  return [...entryFaults(file, isRecord(refs) ? refs : {}), ...ignored]
}

/** Otherwise a key that works in the web app is missing in a headless run, with no word of why. */
function ignoredKey({ line, home, profiles }: DoctorContext, file: string, stored: unknown): Answer[] {
  const without = profiles.filter((profile) => profile.complete && !readsCredentials(profile)).map(({ name }) => name)
  if (line !== '0.2' || without.length === 0 || !valueAt(stored, [API_KEY])) return []
  if ([process.env, ...envValues(home)].some((variables) => variables[API_KEY])) return []
  const detail = `${API_KEY} is only in ${file}, which dsh does not read in the profile ${without.join(' or ')}.`
  return [warn(detail, `Set it in your shell, or in ${join(home, '.env')}.`)]
}

/** Never repaired, and never quoted. */
export const credentials: Check<DoctorContext> = {
  id: 'credentials',
  run(context) {
    const file = credentialsFile(context.home)
    if (!existsSync(file)) return []
    const { values, problem } = readDocument(file)
    if (problem) return asItMatters(blocker(problemText(problem), problem.fix), context)
    const versioned = typeof values.version === 'number' || isRecord(values.refs)
    const faults = versioned ? versionedFaults(context, file, values) : entryFaults(file, values)
    return orPass(
      [
        ...faults.map((fault) => asItMatters(fault, context)),
        ...ignoredKey(context, file, versioned ? values.refs : values),
      ],
      `${file} has the ${versioned ? '"version" and "refs"' : 'flat'} layout.`,
    )
  },
}
