import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { settingsFile } from '../../../lib/dsh/boot-rows.ts'
import { placeText, problemText } from '../../profile/problem.ts'
import { readSource } from '../../profile/source.ts'
import { blocker, type Examination, type Finding, fail, orPass, pass, warn } from '../finding.ts'
import type { Survey } from '../survey.ts'
import { readDocument } from './documents.ts'

export const settings: Examination<Survey> = {
  id: 'settings',
  run({ home }) {
    const file = settingsFile(home)
    if (!existsSync(file)) return []
    const { problem } = readDocument(file)
    return problem ? blocker(problemText(problem), problem.fix) : pass(`${file} parses.`)
  },
}

/** What dsh takes only from the shell that starts it: whatever decides which code runs, or where requests go. */
const SHELL_ONLY = [
  /^(?:DSH|XDG|DYLD|BASH_FUNC)_/,
  /^(?:PATH|HOME|USERPROFILE|SHELL|ENV|BASH_ENV|SHELLOPTS|BASHOPTS|EDITOR|VISUAL|PAGER|BROWSER)$/,
  /^(?:NODE_(?:OPTIONS|PATH|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED)|LD_(?:PRELOAD|LIBRARY_PATH|AUDIT))$/,
  /^(?:PERL5(?:OPT|LIB)|PYTHON(?:STARTUP|PATH|HOME)|RUBY(?:OPT|LIB)|(?:JAVA_TOOL|_JAVA|JDK_JAVA)_OPTIONS)$/,
  /^(?:GIT_(?:SSH|SSH_COMMAND|EXTERNAL_DIFF|PAGER|EDITOR|ASKPASS|CONFIG_(?:GLOBAL|SYSTEM|COUNT))|SSH_ASKPASS)$/,
  /^(?:DEEPSEEK_(?:SEARCH_)?BASE_URL|SSL_CERT_(?:FILE|DIR)|(?:HTTPS?|ALL|NO)_PROXY|(?:REQUESTS|CURL)_CA_BUNDLE)$/,
]

/** The `.env` files that dsh would load if it were started here. */
export const envFiles = (home: string): string[] =>
  [...new Set([home, process.cwd()])].map((folder) => join(folder, '.env')).filter(existsSync)

function envFaults(file: string, refusal: (detail: string, fix: string) => Finding): Finding[] {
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
    const place = placeText({ file, line: lines.indexOf(name.trim()) + 1 })
    if (name.startsWith('\uFEFF') && name.trim()) {
      return warn(`${place}: a byte order mark hides this variable from dsh.`, 'Save it as UTF-8 without a BOM.')
    }
    if (!SHELL_ONLY.some((pattern) => pattern.test(name.toUpperCase()))) return []
    return refusal(
      `${place}: dsh refuses to start when a .env file sets ${name}.`,
      'Delete the line, and set it in your shell.',
    )
  })
}

export const envFile: Examination<Survey> = {
  id: 'env-file',
  run({ home }) {
    const files = envFiles(home)
    // The current folder's file stops a dsh started here, but not our boot, which has a folder of its own.
    const faults = files.flatMap((file) => envFaults(file, file === join(home, '.env') ? blocker : fail))
    return files.length > 0 ? orPass(faults, `dsh accepts ${files.join(' and ')}.`) : []
  },
}
