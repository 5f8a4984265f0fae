import { existsSync, statSync } from 'node:fs'
import { CREDENTIALS_MODULE, credentialsFile, settingsFile } from '../../../lib/dsh/boot-rows.ts'
import { commandLine } from '../../../lib/operator/command-line.ts'
import { isRecord } from '../../../lib/values.ts'
import { lineOf } from '../../../lib/yaml.ts'
import type { Check } from '../../health/check.ts'
import { enabledRowsOf } from '../../profile/layers.ts'
import { needsMove } from '../../profile/move-state.ts'
import { fileLineText, problemText } from '../../profile/problem.ts'
import type { Profile } from '../../profile/read.ts'
import { readDocument } from '../../profile/read-file.ts'
import { type Answer, blocker, fail, orPass, pass, skip, warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'

export const settings: Check<DoctorContext> = {
  id: 'settings',
  run({ home, line, profiles, command }) {
    const file = settingsFile(home)
    const { problem } = readDocument(file)
    if (problem && line !== '0.2') return blocker(problemText(problem), problem.fix)
    if (problem) return fail(`${problemText(problem)} At its next start dsh would set it aside unread.`, problem.fix)
    const carry = `To carry them into every profile, run: ${command('setup')}`
    if (line === '0.2' && existsSync(file)) {
      const detail = `This dsh does not use ${file}. Its next start would run without those settings, and then move them into that one profile.`
      return warn(detail, carry)
    }
    const names = profiles.map(({ name }) => name)
    if (line && needsMove(home, line, names)) {
      return warn(
        "Another of dsh's release lines has used this home, and its settings may not hold on this one.",
        carry,
      )
    }
    return existsSync(file) ? pass(`${file} parses.`) : []
  },
}

const VARIABLE_NAME = /^[A-Za-z_]\w*$/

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

/** On 0.2 the headless and sdk-minimal profiles do not read the file, so with only those a fault in it is a warning. */
function softenedIfUnread(finding: Answer, { line, profiles }: DoctorContext): Answer {
  const isRead = line !== '0.2' || profiles.some(readsCredentials)
  return isRead || finding.status !== 'fail'
    ? finding
    : { ...finding, status: 'warn', blocksBoot: false, stopsTurn: undefined }
}

export const credentialsMode: Check<DoctorContext> = {
  id: 'credentials-mode',
  run(context) {
    const file = credentialsFile(context.home)
    return existsSync(file) ? softenedIfUnread(judgeMode(file), context) : []
  },
}

function entryFaults(file: string, entries: Record<string, unknown>): Answer[] {
  return Object.entries(entries).flatMap(([name, value]) => {
    const place = fileLineText({ file, line: lineOf(entries, [name]) })
    const fix = 'Write the line as NAME: "value", or delete it.'
    if (!VARIABLE_NAME.test(name)) return blocker(`${place}: the name is not that of a variable.`, fix)
    return typeof value === 'string' && value ? [] : blocker(`${place}: the value is empty or not text.`, fix)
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

/** Doctor never repairs or quotes this file. */
export const credentials: Check<DoctorContext> = {
  id: 'credentials',
  run(context) {
    const file = credentialsFile(context.home)
    if (!existsSync(file)) return []
    const { values, problem } = readDocument(file)
    if (problem) return softenedIfUnread(blocker(problemText(problem), problem.fix), context)
    const versioned = typeof values.version === 'number' || isRecord(values.refs)
    const faults = versioned ? versionedFaults(context, file, values) : entryFaults(file, values)
    const layout = versioned ? '"version" and "refs"' : 'flat'
    return orPass(
      faults.map((fault) => softenedIfUnread(fault, context)),
      `${file} has the ${layout} layout.`,
    )
  },
}
