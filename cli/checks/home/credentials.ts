import { existsSync, statSync } from 'node:fs'
import { credentialsFile } from '../../../lib/dsh/boot-rows.ts'
import { isRecord } from '../../../lib/values.ts'
import { commandLine } from '../../../plugins/shared/command-line.ts'
import { placeText, problemText } from '../../profile/problem.ts'
import { lineOf } from '../../profile/yaml.ts'
import { blocker, type Examination, type Finding, orPass, pass, skip } from '../finding.ts'
import { isTestedRelease, type Survey } from '../survey.ts'
import { readDocument } from './documents.ts'

const NAME = /^[A-Za-z_]\w*$/

export function judgeMode(file: string, platform = process.platform): Finding {
  if (platform === 'win32') return skip('Windows has no file modes, and dsh checks none there.')
  const mode = statSync(file).mode & 0o777
  if ((mode & 0o077) === 0) return pass('Only its owner can read the credentials file.')
  return blocker(
    `${file} has mode 0${mode.toString(8)}. dsh refuses a file that others can read.`,
    `Run: ${commandLine(['chmod', '600', file])}\nIf the mode comes back, the mount forces it: change its options or move the home.`,
    { summary: `Set the mode of ${file} to 0600`, file, mode: 0o600 },
  )
}

export const credentialsMode: Examination<Survey> = {
  id: 'credentials-mode',
  run: ({ home }) => (existsSync(credentialsFile(home)) ? judgeMode(credentialsFile(home)) : []),
}

function entryFaults(file: string, entries: Record<string, unknown>): Finding[] {
  return Object.entries(entries).flatMap(([name, value]) => {
    if (NAME.test(name) && typeof value === 'string' && value) return []
    const cause = NAME.test(name) ? 'the value is empty or not text' : 'the name is not that of a variable'
    const place = placeText({ file, line: lineOf(entries, [name]) })
    return blocker(`${place}: ${cause}.`, 'Write the line as NAME: "value", or delete it.')
  })
}

function versionedFaults(survey: Survey, file: string, values: Record<string, unknown>): Finding[] {
  const at = (key: string) => placeText({ file, line: lineOf(values, [key]) })
  const flatKey = Object.keys(values).find((key) => key !== 'version' && typeof values[key] === 'string')
  const mixed = `${at(flatKey ?? '')}: this flat key is mixed into the "version" and "refs" layout.`
  if (!isTestedRelease(survey)) return flatKey ? [blocker(mixed, 'Move it under "refs".')] : []
  const found = flatKey ? mixed : `${at('version')}: this is the "version" and "refs" layout of later releases.`
  const fix =
    'Copy the file somewhere safe. Then move the keys under "refs" to the top level, and delete "version" and "refs".'
  return [blocker(`${found} dsh ${survey.lock.version} reads only the flat layout.`, fix)]
}

/** Never repaired, and never quoted. */
export const credentials: Examination<Survey> = {
  id: 'credentials',
  run(survey) {
    const file = credentialsFile(survey.home)
    if (!existsSync(file)) return []
    const { values, problem } = readDocument(file)
    if (problem) return blocker(problemText(problem), problem.fix)
    const versioned = typeof values.version === 'number' || isRecord(values.refs)
    const faults = versioned ? versionedFaults(survey, file, values) : entryFaults(file, values)
    return orPass(faults, `${file} has the ${versioned ? '"version" and "refs"' : 'flat'} layout.`)
  },
}
