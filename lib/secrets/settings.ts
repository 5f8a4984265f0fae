// Which values are secrets, in the files that are made to hold them. Here, in doubt, a value is one.
import { isIn } from '../command-guard/tables.ts'
import { kindOfName, type NameKind } from './names.ts'
import { isLocation, isPlaceholder, isPlainWords, isPublishable, isRandom, isTestValue } from './values.ts'

/** A shorter value would be found in ordinary text. */
export const MIN_SECRET_LENGTH = 6

/** What images and tutorials set a password to, and what a switch is set to. Hiding these words would hide much else. */
const DEFAULTS = `
  postgres postgresql mysql mariadb mongodb redis rabbitmq elastic minioadmin keycloak grafana airflow oracle docker
  laravel homestead wordpress django default development production testing staging localhost local develop administrator
  enabled disabled undefined required optional unused unknown string ollama lm-studio not-needed not-set bearer
`

const LONG_RUN = /[A-Za-z\d+/]{16,}/g
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i
/** Vendors start an id with its kind. */
const ID = /^(?:price|prod|plan|cus|acct|org|team|prj|proj|asst|user|app|vs)[_-]/
const RARE_SIGN = /[^\w./:,=%+-]/g

/** Whether a value is a key or a generated password, whatever its name. A model's name or a date format is not. */
function isGenerated(value: string): boolean {
  if (value.length < 12 || /\s|\.[a-z]{2,6}$/.test(value) || UUID.test(value) || ID.test(value)) return false
  const oddities = (value.match(/[a-z][A-Z]|\d[a-z]\d/g) ?? []).length + (value.match(RARE_SIGN) ?? []).length
  if (oddities >= 2 && /[a-z]/.test(value) && /[A-Z]/.test(value) && isRandom(value)) return true
  return value.match(LONG_RUN)?.some((run) => /[A-Za-z]/.test(run) && !isPlainWords(run) && isRandom(run)) ?? false
}

const REFERENCE = /^(?:\$\{[A-Za-z_][\w:.-]*\}|\$[A-Z_][A-Z\d_]*|%[A-Z_]+%|\$\([a-z]+ .*\)|\{\{.*\}\})$/
const SAYS_STAND_IN =
  /(?:^|[\W_])(?:your|example|placeholder|dummy|fake|change.?me)|x{6}|\*{6}|^[a-z_-]*(?:12345678|abcdefg)/i
const AMOUNT = /^\d+(?:\.\d+)? ?(?:ms|[smhdw]|days?|hours?|minutes?|seconds?|[kmg]i?b)$/i

/** A generated value may hold anything by chance, so only one that is not is tested for looking like something else. */
function isNoSecret(value: string): boolean {
  if (value.length < MIN_SECRET_LENGTH || isIn(DEFAULTS, value.toLowerCase()) || AMOUNT.test(value)) return true
  if (REFERENCE.test(value) || SAYS_STAND_IN.test(value) || isPublishable(value)) return true
  // Base64 may start as a path does.
  if (isLocation(value))
    return (
      !/^(?!\/(?:etc|run|var|home|usr|opt|tmp|srv|mnt|app|Users)\/)[A-Za-z\d+/]+=*$/.test(value) || !isGenerated(value)
    )
  return isPlainWords(value) && (isPlaceholder(value) || isTestValue(value))
}

const ADDRESS = /^(?!base64)(?:jdbc:)?[a-z][\w+]{1,20}:\/\/(?:([^:/@]*)(?::(.*))?@)?[^/?#@]*([^@]*)$/

/** The parts of an address that let its holder in: a password, a token as the user, a key in the path or the query. */
function secretsOfAddress([, user = '', password, rest = '']: RegExpExecArray, kind: NameKind | undefined): string[] {
  const decoded = password && process.getBuiltinModule('node:querystring').unescape(password)
  const logins = password ? [password, decoded ?? ''].filter((each) => each !== user) : [user].filter(isGenerated)
  const parts = rest.split(/[/?&=;#]/).filter((part) => isGenerated(part) || (kind === 'hint' && UUID.test(part)))
  return [...logins, ...parts].filter((part) => !isNoSecret(part))
}

const LIST = /^[\w+/=.-]+(?:[,;: ]+[\w+/=.-]+)+$/

/** The secrets in one setting's value. `assumed` is how to take a name that says nothing. */
export function secretsOfSetting(name: string, value: string, assumed?: NameKind): string[] {
  const kind = kindOfName(name) ?? assumed
  const address = ADDRESS.exec(value)
  if (address) return secretsOfAddress(address, /hook/i.test(name) ? 'hint' : kind)
  if (kind === 'plain' || isNoSecret(value)) return []
  if (kind === 'hint' && (!/[A-Za-z]/.test(value) || (isPlainWords(value) && !/[A-Z].*\d|[!@#$]/.test(value))))
    return []
  if (!kind && !isGenerated(value)) return []
  const items = LIST.test(value) ? value.split(/[,;: ]+/) : []
  return [value, ...items.filter((item) => item.length >= 8 && isRandom(item))]
}

/** `NAME=value` with what may come before it, in a `.env` file, a shell script, YAML, JSON, TOML or an INI file. */
const SETTING =
  /^[ \t]*(?:#+ ?(?=(?:export )?[A-Z_\d]+=))?(?:export +|set +|\$env:|- |\/\/\S+?:)?["']?([\w.-]+)["']?[ \t]*[=:][ \t]*(.*)/

/** The ways in which programs read what follows the `=`. They differ on quotes and on `#`. */
function readingsOf(written: string): string[] {
  const quoted = /^(["'`])(.*?)\1,?(?:\s+#.*)?$/.exec(written)
  if (!quoted) return [written.replace(/\s+#(?: .*|[A-Za-z ]*)$/, ''), written.replace(/\s+#.*/, '')]
  const [, quote, value = ''] = quoted
  return quote === '"' ? [value, value.replace(/\\(["\\$])/g, '$1')] : [value]
}

export interface Setting {
  name: string
  value: string
}

/** Each line is read by itself, so that a stray quote cannot hide the lines after it. */
export function settingsIn(text: string): Setting[] {
  let open: { name: string; quote: string } | undefined
  return text.split(/\r\n?|\n/).flatMap((line): Setting[] => {
    const [, name, written = ''] = SETTING.exec(line.trimEnd()) ?? []
    const continued = open && { name: open.name, value: line.trim().replace(/["'`]$/, '') }
    if (open && line.trimEnd().endsWith(open.quote)) open = undefined
    // The last line of base64 may end in `=`.
    if (!name || (continued && /^=?["'`]?$/.test(written)))
      return continued && !/^#|^-----/.test(continued.value) ? [continued] : []
    const quote = /^(["'`])(?!.*\1)/.exec(written)?.[1]
    if (quote && !written.includes('-----')) open = { name, quote }
    else if (/^[A-Z][A-Z\d_]*$/.test(name)) open = undefined
    const values = quote ? [written.slice(1)] : readingsOf(written)
    return values.filter((value) => !value.startsWith('-----BEGIN')).map((value) => ({ name, value }))
  })
}
