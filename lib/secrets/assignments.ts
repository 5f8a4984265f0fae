import { type Detector, findingAt, type SensitiveMatch } from './detector.ts'
import { isPlaceholder, looksRandom } from './plausibility.ts'

const NAME_END = 'pass(?:word|wd|phrase)?|pwd|secret|token|key(?:_base)?|key-data|auth|credentials?|(?<=&)sig|密码|密钥'
const BARE = String.raw`[^\s"'\x60<>,;\\&]`
/** An `&` ends a bare value only where it starts another parameter or command. */
const VALUE = [
  String.raw`\\?"(?<doubleQuoted>[^"\s\\]{6,})\\?"`,
  String.raw`'(?<singleQuoted>[^'\s]{6,})'`,
  String.raw`(?<bare>(?=(?:${BARE}|&){6})${BARE}+(?:&(?![\w.-]{1,40}=|&)${BARE}{1,100}){0,4})`,
].join('|')

const PASSWORD_NAME = /(?:pass(?:word|wd|phrase)|(?:^|[_.-])(?:pass|pwd)|密码)$/i
const CREDENTIAL_NAME =
  /(?:secret|token|^sig$|(?:^|[_."-])auth|credentials?|密钥|key-data|(?:api|access|secret|private|account|auth|app|client|master|signing|encryption|license|subscription|service)[_.-]?key(?:_base)?)$/i
const NOT_SECRET_NAME =
  /(?:public|publishable|page|next|continuation|cursor|sync|cache|idempotency|gpg|site)[_.-]?(?:key|token)$/i
/** In escaped text, the `n` of the line break before it clings to a name. */
const ENVIRONMENT_NAME = /^n?[A-Z][A-Z\d_]+$/

const LOCATION =
  /^(?:\.{0,2}\/[\w.-]+\/[a-z._]|~\/|[A-Za-z]:[\\/]|[a-z][\w+]{1,12}:\/\/|arn:)|\.(?:pem|key|json|txt|ya?ml|env)$/
/** A call, an index, or a member of something. */
const EXPRESSION = /^[!&*@$(]*[A-Za-z_][\w$]*(?:(?:\??\.|!\.|::|->)[A-Za-z_$][\w$]*)*(?:[([].*|[)\]}!?:|]*)$/
const MEMBER_OR_CALL = /[.:>([]/

const ENDS_IN_WORDS = /(?:[A-Z][a-z]{2,}){2}$/

/** A generated key may hold a dot or a bracket, too. */
const isCode = (value: string) =>
  MEMBER_OR_CALL.test(value) &&
  (/\(.*\)|\($/.test(value) || ENDS_IN_WORDS.test(value) || !/\d.*\d.*\d/.test(value) || !looksRandom(value))

const isKey = (value: string) =>
  value.length >= 16 && looksRandom(value) && /[A-Za-z]/.test(value) && /\d|[a-z].*[A-Z].*[a-z].*[A-Z]/.test(value)

/** People choose passwords, so words count too, once a digit or a sign sets them apart from a name or a message. */
function isPassword(value: string, couldBeCode: boolean, inEnvironment: boolean): boolean {
  const isMixed = /[A-Za-z]/.test(value) && /\d|[A-Za-z][!#@][A-Za-z]/.test(value)
  if (couldBeCode && !inEnvironment)
    return isMixed && value.length >= 8 && (looksRandom(value) || /^[A-Z].*\d\d|!$/.test(value))
  if (isMixed) return value.length >= 6
  return (value.length >= 10 && looksRandom(value)) || (value.length >= 12 && inEnvironment && !/pass/i.test(value))
}

function isCredential(name: string, value: string, quoted: boolean): boolean {
  const inEnvironment = ENVIRONMENT_NAME.test(name)
  const namesPassword = PASSWORD_NAME.test(name)
  const isNamed = namesPassword || CREDENTIAL_NAME.test(name) || (inEnvironment && name.endsWith('_KEY'))
  if (!isNamed || NOT_SECRET_NAME.test(name) || isPlaceholder(value) || LOCATION.test(value) || /[^ -~]/.test(value))
    return false
  const couldBeCode = !quoted && EXPRESSION.test(value)
  if (couldBeCode && isCode(value)) return false
  return namesPassword ? isPassword(value, couldBeCode, inEnvironment) : isKey(value)
}

function judge(match: RegExpExecArray): SensitiveMatch | undefined {
  const { name = 'password', doubleQuoted, singleQuoted, bare } = match.groups ?? {}
  const value = doubleQuoted ?? singleQuoted ?? bare ?? ''
  if (!isCredential(name, value.slice(0, 200), bare === undefined)) return undefined
  return findingAt(match, 'secret', 'credential', value, match[0].length - match[0].lastIndexOf(value) - value.length)
}

const NAME = String.raw`(?<name>[\w.-]{0,32}(?:${NAME_END}))`
const PASSWORD_FLAG = String.raw`(?<=\b(?:mysql|mariadb)[^\n|;&]{0,80} -p)| (?<=(?:sshpass|\blogin [^\n|;&]{0,80}) -p )`
/** As in `define('DB_PASSWORD', '…')`, a fallback, a typed variable and SQL. */
const NAME_TO_QUOTE = String.raw`["'](?<=\(["'][\w.-]{1,40}.), ?| \|\| |: ?&?str(?:ing)? = |(?<=password) `

/** Each starts on a rare character or a long word, which is quickest to scan for. One that reads no name finds a password. */
const SHAPES = [
  // As env and config files, source code, query strings and XML write it.
  new RegExp(String.raw`[=:：>](?<=${NAME}\\?["']?\]?[ \t]{0,20}.)[=>]{0,2}[ \t]{0,20}(?:${VALUE})`, 'gi'),
  new RegExp(`-(?:-${NAME} |p(?:${PASSWORD_FLAG}))(?:${VALUE})`, 'gi'),
  new RegExp(
    String.raw`["'](?<=[ ,].)(?<=(?:${NAME}(?:${NAME_TO_QUOTE})|identified by |-SecureString ).)(?<singleQuoted>[^"'\s]{6,})["']`,
    'gi',
  ),
  // A name and a value in two fields, as in Kubernetes and .NET settings.
  new RegExp(String.raw`[=:](?<=value"?.)(?<=${NAME}["']?,?\s{1,40}"?value"?.) ?(?:${VALUE})`, 'gi'),
  // Prose, or a `.netrc` file.
  new RegExp(String.raw`password (?:is |(?<=login \S{1,60}\s{1,9}password ))(?:${VALUE})`, 'g'),
]

export const assignments: Detector[] = SHAPES.map((pattern) => ({ pattern, judge }))
