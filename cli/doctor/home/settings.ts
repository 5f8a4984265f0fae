import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { settingsFile } from '../../../lib/dsh/boot-rows.ts'
import { isShellOnly } from '../../../lib/dsh/home.ts'
import type { Check } from '../../health/check.ts'
import { needsMove } from '../../profile/move-state.ts'
import { fileLineText, problemText } from '../../profile/problem.ts'
import { readDocument, readSource } from '../../profile/read-file.ts'
import { type Answer, blocker, fail, orPass, pass, warn } from '../../terminal/findings.ts'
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

/** The `.env` files that dsh would load if it were started here. */
export const envFiles = (home: string): string[] =>
  [...new Set([home, process.cwd()])].map((folder) => join(folder, '.env')).filter(existsSync)

export const envValues = (home: string): NodeJS.Dict<string>[] =>
  envFiles(home)
    .map(readSource)
    .map((text) => (typeof text === 'string' ? parseEnv(text) : {}))

function envFaults(file: string, { home, line }: DoctorContext): Answer[] {
  const isHomes = file === join(home, '.env')
  // The current folder's file stops a dsh started here, but not our boot, which has a folder of its own.
  const refusal = isHomes ? blocker : fail
  const text = readSource(file)
  if (typeof text !== 'string') return [warn(`${problemText(text)} dsh goes on without its values.`, text.fix)]
  const lines = text.split('\n').map(
    (line) =>
      line
        .trim()
        .replace(/^export\s+/, '')
        .split(/\s*=/)[0],
  )
  // Node 20 takes a line of spaces for the start of the next name; dsh's Node does not.
  return Object.keys(parseEnv(text.replace(/^[ \t]+/gm, ''))).flatMap((name) => {
    const place = fileLineText({ file, line: lines.indexOf(name.trim()) + 1 })
    if (name.startsWith('\uFEFF') && name.trim()) {
      return warn(`${place}: a byte order mark hides this variable from dsh.`, 'Save it as UTF-8 without a BOM.')
    }
    if (!isShellOnly(name, isHomes, line)) return []
    return refusal(
      `${place}: dsh refuses to start when a .env file sets ${name}.`,
      'Delete the line, and set it in your shell.',
    )
  })
}

export const envFile: Check<DoctorContext> = {
  id: 'env-file',
  run(context) {
    const files = envFiles(context.home)
    const faults = files.flatMap((file) => envFaults(file, context))
    return files.length > 0 ? orPass(faults, `dsh accepts ${files.join(' and ')}.`) : []
  },
}
