// Which values are secrets, in the files that are made to hold them. Here, in doubt, a value is one.
import { isIn } from '../command-guard/tables.ts'
import { MIN_SECRET_LENGTH } from './known.ts'
import { kindOfName, type NameKind } from './names.ts'
import {
  isLocation,
  isPlaceholder,
  isPlainWords,
  isPublishable,
  isRandom,
  isTestValue,
  namesItself,
  onlyCounts,
} from './values.ts'

/** What images and tutorials set a password to, and what a switch is set to. Hiding these words would hide much else. */
const DEFAULTS = `
  postgres postgresql mysql mariadb mongodb redis rabbitmq elastic minioadmin keycloak grafana airflow oracle docker
  laravel homestead wordpress django default development production testing staging localhost local develop administrator
  enabled disabled undefined required optional unused unknown string ollama lm-studio not-needed not-set bearer
  root admin user guest pass test dev sail true false yes off none null nil todo
`

const LONG_RUN = /[A-Za-z\d+/]{16,}/g
const ALPHANUMERIC_RUN = /[A-Za-z\d]{16,}/g
/** A name seldom goes on like this, however well its letters read. */
const ODD_TURN = /\d[a-z]|[a-z][A-Z][^a-z]/g
const ODD_CASE = /[a-z][A-Z]|\d[a-z]\d|\d[A-Z][A-Za-z]|[A-Z]{2}[a-z]/g
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i
/** Vendors start an id with its kind. */
const ID = /^(?:price|prod|plan|cus|acct|org|team|prj|proj|asst|user|app|vs)[_-]/
const RARE_SIGN = /[^\w./:,=%+-]/g

/** Whether a value is a key or a generated password, whatever its name. A model's name or a date format is not. */
export function isGenerated(value: string): boolean {
  if (value.length < 12 || /\s|\.[a-z]{2,6}$/.test(value) || UUID.test(value) || ID.test(value)) return false
  const oddities = (value.match(ODD_CASE) ?? []).length + (value.match(RARE_SIGN) ?? []).length
  if (oddities >= 2 && /[a-z]/.test(value) && /[A-Z]/.test(value) && isRandom(value)) return true
  if (value.match(ALPHANUMERIC_RUN)?.some((run) => (run.match(ODD_TURN) ?? []).length >= 2)) return true
  return value.match(LONG_RUN)?.some((run) => /[A-Za-z]/.test(run) && !isPlainWords(run) && isRandom(run)) ?? false
}

const REFERENCE = /^(?:\$\{[A-Za-z_][\w:.-]*\}|\$[A-Z_][A-Z\d_]*|%[A-Z_]+%|\$\([a-z]+ .*\)|\{\{.*\}\})$/
const SAYS_STAND_IN =
  /(?:^|[\W_])(?:your|example|placeholder|dummy|fake|change.?me)|x{6}|\*{6}|^[a-z_-]*(?:12345678|abcdefg)/i
const AMOUNT = /^\d+(?:\.\d+)? ?(?:ms|[smhdw]|days?|hours?|minutes?|seconds?|[kmg]i?b)$/i

/** Base64 may start as a path does, but not with these folders. */
const MAY_BE_BASE64 = /^(?!\/(?:etc|run|var|home|usr|opt|tmp|srv|mnt|app|Users)\/)(?:base64:)?[A-Za-z\d+/]+=*$/
/** The words that restore a wallet. */
const SEED_PHRASE = /^(?:[a-z]{3,8} ){11,23}[a-z]{3,8}$/

/** A generated value may hold anything by chance, so only one that is not is tested for looking like something else. */
function isNoSecret(value: string): boolean {
  if (value.length < MIN_SECRET_LENGTH || isIn(DEFAULTS, value.toLowerCase()) || AMOUNT.test(value)) return true
  if (REFERENCE.test(value) || SAYS_STAND_IN.test(value) || isPublishable(value)) return true
  if (isLocation(value)) return !MAY_BE_BASE64.test(value) || !isGenerated(value)
  return (
    isPlainWords(value) && onlyCounts(value) && (isPlaceholder(value) || (isTestValue(value) && namesItself(value)))
  )
}

/** Such as a PIN. It is no variable, path, default or stand-in. */
const isShortPassword = (value: string): boolean =>
  /^[^\s$%/<{*]\S{2,}$/.test(value) && !isIn(DEFAULTS, value.toLowerCase()) && !/^(?:(.)\1+|1234?5?)$/.test(value)

/** Under a name such as `SORT_KEY`, a number or a few words are a setting. */
function isTelling(value: string): boolean {
  if (/^[a-z\d]{16,}$|^(?=.*\d)(?=.*[a-f])[a-f\d]{8,}$/.test(value)) return true
  return /[A-Za-z]/.test(value) && (!isPlainWords(value) || /[A-Z]\D{0,200}\d|[!@#$]/.test(value))
}

/** What a value must be like to be a secret, by what its name says. */
const IS_SECRET: Record<NameKind | 'unknown', (value: string) => boolean> = {
  password: () => true,
  key: () => true,
  hint: isTelling,
  doubtful: (value) => isGenerated(value) || UUID.test(value),
  unknown: isGenerated,
  plain: () => false,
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
/** `app:VALUE@tcp(db)/shop`, `bob:VALUE@proxy:8080` */
const BARE_ADDRESS = /^[\w.-]{1,64}:(.{6,200})@(?:tcp\(|[\w.-]{1,100}:\d{2,5}(?:\/|$))/
/** `admin:VALUE`, `neo4j/VALUE` */
const LOGIN = /^[\w.@-]{1,64}[:/](.+)/

/** For one piece of a secret, whose other pieces may be a user's name or the words of a phrase. */
const isKeyLike = (piece: string) => isTelling(piece) || /\d[a-z]|[a-z]\d/.test(piece)

/** The password in a value that also names the user. */
function secretsOfLogin(name: string, value: string): string[] {
  const beforeHost = BARE_ADDRESS.exec(value)?.[1]
  const password = beforeHost ?? (/(?:auth|login|cred(?:ential)?s?)$/i.test(name) ? LOGIN.exec(value)?.[1] : undefined)
  return password && !isNoSecret(password) && (beforeHost || isKeyLike(password)) ? [password] : []
}

/** The secrets in one setting's value. `assumed` is how to take a name that says nothing. */
export function secretsOfSetting(name: string, value: string, assumed?: NameKind): string[] {
  const kind = kindOfName(name) ?? assumed
  const address = ADDRESS.exec(value)
  if (address) return secretsOfAddress(address, /hook/i.test(name) ? 'hint' : kind)
  if (SEED_PHRASE.test(value) && /mnemonic|seed|phrase|key|secret/i.test(name)) return [value]
  if (value.length < MIN_SECRET_LENGTH) return kind === 'password' && isShortPassword(value) ? [value] : []
  if (isNoSecret(value)) return []
  const login = secretsOfLogin(name, value)
  if (!IS_SECRET[kind ?? 'unknown'](value)) return login
  const items = LIST.test(value) ? value.split(/[,;: ]+/) : []
  return [value, ...login, ...items.filter((item) => item.length >= 8 && isKeyLike(item))]
}
