import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { parseEnv } from 'node:util'
import { isShellOnly } from '../../lib/dsh/home.ts'
import type { Line } from '../../lib/dsh/line.ts'
import { fileLineText, problemText } from '../profile/problem.ts'
import { readSource } from '../profile/read-file.ts'
import { type Answer, blocker, orPass, warn } from '../terminal/findings.ts'
import type { Check, HomeSubject } from './check.ts'

/** The `.env` files that dsh would load if it were started here. */
function envFiles(home: string): string[] {
  const files = [join(home, '.env'), '.env'].filter(existsSync)
  return [...new Set(files.map((file) => resolve(file)))]
}

export const envValues = (home: string): NodeJS.Dict<string>[] =>
  envFiles(home)
    .map(readSource)
    .map((text) => (typeof text === 'string' ? parseEnv(text) : {}))

/** The name that a line such as `export NAME = value` sets. */
const nameSetBy = (line: string) => /^\s*(?:export\s+)?(.*?)\s*=/.exec(line)?.[1]

function envFaults(file: string, home: string, line?: Line): Answer[] {
  const isHomes = file === join(home, '.env')
  const text = readSource(file)
  if (typeof text !== 'string') return [warn(`${problemText(text)} dsh goes on without its values.`, text.fix)]
  const names = text.split('\n').map(nameSetBy)
  // Node 20 takes a line of spaces for the start of the next name; dsh's Node does not.
  return Object.keys(parseEnv(text.replace(/^[ \t]+/gm, ''))).flatMap((name) => {
    const place = fileLineText({ file, line: names.indexOf(name.trim()) + 1 })
    if (name.startsWith('\uFEFF') && name.trim()) {
      return warn(`${place}: a byte order mark hides this variable from dsh.`, 'Save it as UTF-8 without a BOM.')
    }
    if (!isShellOnly(name, isHomes, line)) return []
    const detail = `${place}: dsh refuses to start when a .env file sets ${name}.`
    // The current folder's file stops a dsh started here, but not our boot, which has a folder of its own.
    return { ...blocker(detail, 'Delete the line, and set it in your shell.'), blocksBoot: isHomes }
  })
}

export const envFile: Check<HomeSubject & { line?: Line }> = {
  id: 'env-file',
  run({ home, line }) {
    const files = envFiles(home)
    const faults = files.flatMap((file) => envFaults(file, home, line))
    return files.length > 0 ? orPass(faults, `dsh accepts ${files.join(' and ')}.`) : []
  },
}
