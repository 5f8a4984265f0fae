import { type Detector, findingAt, isPlaceholder, looksRandom, type SensitiveMatch } from './detector.ts'

/** `://user:VALUE@host`, or a long token in place of the user: `://VALUE@host`. */
export const urlCredentials: Detector = {
  pattern: /:\/\/(?:([^\s:/@"'`<>[]{0,100}):([^\s/"'`<>]{3,200})|([A-Za-z\d]{36,200}))@(?=[\w[$])/g,
  judge(match) {
    const [user, password] = [match[1], match[2] ?? match[3] ?? '']
    const isPort = /^\d{1,5}[?#,]/.test(password)
    if (isPort || password === user || isPlaceholder(password) || /^[A-Z_]+$|^x-oauth-basic$/.test(password))
      return undefined
    return findingAt(match, 'secret', 'url-password', password, 1)
  },
}

const AUTHORIZATION = [
  // `Bearer VALUE`, `Authorization: Basic VALUE`
  String.raw`(?:earer |ation["']?[:=] ?["']?(?:Basic|bearer|[Tt]oken) )([\w+/.~-]{12,}=*)`,
  // `curl -u me:VALUE`
  String.raw`u(?:ser)?[ =]["']?[\w.@-]{1,64}:([^\s"']{8,200})`,
].join('|')

/** The scan starts on the `B`, the `z` or the dash, which are rare in ordinary text. */
export const authorizations: Detector = {
  pattern: new RegExp(`[Bz-](?<=B|oriz|-)(?:${AUTHORIZATION})`, 'g'),
  judge(match) {
    const value = match[1] ?? match[2] ?? ''
    return looksRandom(value) && !isPlaceholder(value) ? findingAt(match, 'secret', 'authorization', value) : undefined
  },
}

const NAME_END = 'pass(?:word|wd|phrase)?|pwd|secret|token|key(?:_base)?|key-data|auth|credentials?|(?<=&)sig|密码|密钥'
const BARE = String.raw`[^\s"'\x60<>,;\\&]`
/** `"value"`, `'value'` or bare. An `&` ends a bare value only where it starts another parameter or command. */
const VALUE = [
  String.raw`\\?"(?<doubleQuoted>[^"\s\\]{6,})\\?"`,
  String.raw`'(?<singleQuoted>[^'\s]{6,})'`,
  String.raw`(?<bare>(?=(?:${BARE}|&){6})${BARE}+(?:&(?![\w.-]{1,40}=|&)${BARE}{1,100}){0,4})`,
].join('|')

const PASSWORD_NAME = /(?:pass(?:word|wd|phrase)|(?:^|[_.-])(?:pass|pwd)|密码)$/i
/** `client_secret`, `accessToken`, `x-auth`, `api_key`. A bare `key` is not enough. */
const CREDENTIAL_NAME =
  /(?:secret|token|^sig$|(?:^|[_."-])auth|credentials?|密钥|key-data|(?:api|access|secret|private|account|auth|app|client|master|signing|encryption|license|subscription|service)[_.-]?key(?:_base)?)$/i
const NOT_SECRET_NAME =
  /(?:public|publishable|page|next|continuation|cursor|sync|cache|idempotency|gpg|site)[_.-]?(?:key|token)$/i
/** In escaped text, the `n` of the line break before it clings to a name. */
const ENVIRONMENT_NAME = /^n?[A-Z][A-Z\d_]+$/

/** Where a secret is kept: `./keys/a`, `~/a`, `C:\a`, a URL, an ARN, `a.pem`. */
const LOCATION =
  /^(?:\.{0,2}\/[\w.-]+\/[a-z._]|~\/|[A-Za-z]:[\\/]|[a-z][\w+]{1,12}:\/\/|arn:)|\.(?:pem|key|json|txt|ya?ml|env)$/
/** Code that yields a value: `token`, `config.auth?.token`, `getKey(…)`, `env[…]`. */
const EXPRESSION = /^[!&*@$(]*[A-Za-z_][\w$]*(?:(?:\??\.|!\.|::|->)[A-Za-z_$][\w$]*)*(?:[([].*|[)\]}!?:|]*)$/
const MEMBER_OR_CALL = /[.:>([]/

const ENDS_IN_WORDS = /(?:[A-Z][a-z]{2,}){2}$/

/** A generated key may also hold a dot or a bracket, so code must show a call or read as words. */
const isCode = (value: string) =>
  MEMBER_OR_CALL.test(value) &&
  (/\(.*\)|\($/.test(value) || ENDS_IN_WORDS.test(value) || !/\d.*\d.*\d/.test(value) || !looksRandom(value))

const isKey = (value: string) =>
  value.length >= 16 && looksRandom(value) && /[A-Za-z]/.test(value) && /\d|[a-z].*[A-Z].*[a-z].*[A-Z]/.test(value)

/** People choose passwords, so words count too, once a digit or a sign sets them apart from a name or a message. */
function isPassword(
  value: string,
  { couldBeCode, inEnvironment }: Record<'couldBeCode' | 'inEnvironment', boolean>,
): boolean {
  const isMixed = /[A-Za-z]/.test(value) && /\d|[A-Za-z][!#@][A-Za-z]/.test(value)
  if (couldBeCode && !inEnvironment)
    return isMixed && value.length >= 8 && (looksRandom(value) || /^[A-Z].*\d\d|!$/.test(value))
  if (isMixed) return value.length >= 6
  return (value.length >= 10 && looksRandom(value)) || (value.length >= 12 && inEnvironment && !/pass/i.test(value))
}

function isCredential(name: string, value: string, { quoted }: { quoted: boolean }): boolean {
  const inEnvironment = ENVIRONMENT_NAME.test(name)
  const namesPassword = PASSWORD_NAME.test(name)
  const isNamed = namesPassword || CREDENTIAL_NAME.test(name) || (inEnvironment && name.endsWith('_KEY'))
  if (!isNamed || NOT_SECRET_NAME.test(name) || isPlaceholder(value) || LOCATION.test(value) || /[^ -~]/.test(value))
    return false
  const couldBeCode = !quoted && EXPRESSION.test(value)
  if (couldBeCode && isCode(value)) return false
  return namesPassword ? isPassword(value, { couldBeCode, inEnvironment }) : isKey(value)
}

function judge(match: RegExpExecArray): SensitiveMatch | undefined {
  const { name = 'password', doubleQuoted, singleQuoted, bare } = match.groups ?? {}
  const value = doubleQuoted ?? singleQuoted ?? bare ?? ''
  if (!isCredential(name, value.slice(0, 200), { quoted: bare === undefined })) return undefined
  return findingAt(match, 'secret', 'credential', value, match[0].length - match[0].lastIndexOf(value) - value.length)
}

const NAME = String.raw`(?<name>[\w.-]{0,32}(?:${NAME_END}))`
/** `mysql -pVALUE`; `sshpass -p VALUE` and `docker login -p VALUE`. */
const PASSWORD_FLAG = String.raw`(?<=\b(?:mysql|mariadb)[^\n|;&]{0,80} -p)| (?<=(?:sshpass|\blogin [^\n|;&]{0,80}) -p )`
/** What stands between in `define('TOKEN', '…')`, `TOKEN || '…'`, `token: string = '…'` and `PASSWORD '…'`. */
const NAME_TO_QUOTE = String.raw`["'](?<=\(["'][\w.-]{1,40}.), ?| \|\| |: ?&?str(?:ing)? = |(?<=password) `

/** Each starts on a rare character or a long word, which is quickest to scan for. A match with no name is a password. */
const SHAPES = [
  // `TOKEN=VALUE`, `"token": "VALUE"`, `['token'] => 'VALUE'`, `<token>VALUE`
  new RegExp(String.raw`[=:：>](?<=${NAME}\\?["']?\]?[ \t]{0,20}.)[=>]{0,2}[ \t]{0,20}(?:${VALUE})`, 'gi'),
  // `--token VALUE`, `mysql -pVALUE`
  new RegExp(`-(?:-${NAME} |p(?:${PASSWORD_FLAG}))(?:${VALUE})`, 'gi'),
  // `define('TOKEN', 'VALUE')`, `IDENTIFIED BY 'VALUE'`, `ConvertTo-SecureString 'VALUE'`
  new RegExp(
    String.raw`["'](?<=[ ,].)(?<=(?:${NAME}(?:${NAME_TO_QUOTE})|identified by |-SecureString ).)(?<singleQuoted>[^"'\s]{6,})["']`,
    'gi',
  ),
  // `name: TOKEN` and then `value: VALUE`, as in Kubernetes and .NET settings
  new RegExp(String.raw`[=:](?<=value"?.)(?<=${NAME}["']?,?\s{1,40}"?value"?.) ?(?:${VALUE})`, 'gi'),
  // `the password is VALUE`, and `login me password VALUE` in a `.netrc` file
  new RegExp(String.raw`password (?:is |(?<=login \S{1,60}\s{1,9}password ))(?:${VALUE})`, 'g'),
]

export const assignments: Detector[] = SHAPES.map((pattern) => ({ pattern, judge }))
