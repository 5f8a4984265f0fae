import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { entriesOf } from '../../lib/paths.ts'
import type { Row } from '../profile/layers.ts'
import { fileLineText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { findPackage } from '../runtime/packages.ts'
import { orPass, warn } from '../terminal/findings.ts'
import type { Check, TurnSubject } from './check.ts'
import { foreignRows, sourceOfRow } from './owners.ts'

/** A plugin cannot approve a call without the name of dsh's event, and the word for "yes". */
const WORDS_OF_APPROVAL = ['approval/request', 'allowed-once']

/** Other packages, tests, and what runs in the browser, where the person is. */
const NOT_ITS_CODE = /^(?:node_modules|\..*|(?:__)?tests?(?:__)?|client(?:\..*)?|.*\.(?:test|spec|d)\..*)$/

function codeIn(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => {
    if (NOT_ITS_CODE.test(entry.name)) return []
    if (entry.isDirectory()) return codeIn(join(folder, entry.name))
    return /\.[cm]?[jt]s$/.test(entry.name) ? join(folder, entry.name) : []
  })
}

/** The files of the plugin that a row loads. */
function codeOfRow(row: Row, profile: Profile): string[] {
  const source = sourceOfRow(row, profile)
  if ('file' in source) return [source.file]
  const folder = findPackage(source.packageName, profile.manifest.file)
  return folder ? codeIn(folder) : []
}

/** Goes by the plugin's code. A trial would have it send a real prompt, or show only how it treats one harmless call. */
function canApprove(row: Row, profile: Profile): boolean {
  const files = codeOfRow(row, profile).filter((file) => existsSync(file) && statSync(file).isFile())
  const texts = [JSON.stringify(row.entry.config ?? ''), ...files.map((file) => readFileSync(file, 'latin1'))]
  return WORDS_OF_APPROVAL.every((word) => texts.some((text) => text.includes(word)))
}

export const approvals: Check<TurnSubject> = {
  id: 'approvals',
  proves: 'No other plugin approves what the policy asks a person about',
  run({ profile }) {
    if (!profile.governed) return []
    const answers = foreignRows(profile)
      .filter((row) => canApprove(row, profile))
      .map(({ id, entry, origin }) =>
        warn(
          `The plugin ${id ?? entry.name}, from ${origin.bundle ?? fileLineText(origin)}, answers approvals. A call that the policy asks about may then run with nobody there.`,
          'Turn it off, unless it only passes the question on to a person. Or change "ask" to "deny" in your rules and guardRules.',
        ),
      )
    return orPass(answers, 'No other plugin answers approvals.')
  },
}
