// Secrets that are known by what stands beside them. A false alarm hides source code, so in doubt a value is none.
import { atKeywords, findingAt, type Guided, type SensitiveMatch } from './detector.ts'
import { isEnvironmentName, kindOfName } from './names.ts'
import {
  isFixture,
  isLocation,
  isPlaceholder,
  isPublishable,
  isRandom,
  isTestValue,
  isWords,
  looksRandom,
} from './values.ts'

/** The names that documentation uses: `example.com`, `host`, `proxy.test`. */
const EXAMPLE_HOST =
  /(?:^|\.)(?:example(?:\.\w+)?|test|invalid)$|^(?:(?:some|my)?host(?:name)?|server|proxy|domain|foo)(?:\.\w+)?$/i

/** `://user:VALUE@host`, or a long token in place of the user: `://VALUE@host`. */
const urlCredentials = atKeywords({
  pattern: /:\/\/(?:([^\s:/@"'`<>[]{0,100}):([^\s/\\"'`<>]{3,200})|([A-Za-z\d]{36,200}))@(?=([\w[$][\w.-]{0,100}))/y,
  judge(match, text) {
    const [, user, written, token = '', host = ''] = match
    const password = written ?? token
    const isPort = /^\d{1,5}[?#,]/.test(password)
    if (isPort || password === user || /^[A-Z_]+$|^x-oauth-basic$|^%s$/.test(password)) return undefined
    const plain = password.replace(/%[\da-f]{2}/gi, '')
    if (password.length < 5 || isPlaceholder(password) || isFixture(plain)) return undefined
    const isGenerated = plain.length >= 8 && looksRandom(plain)
    // Parsers' tests and manuals are full of web addresses with a word for a password.
    const isWebWord =
      /^[A-Za-z]*$/.test(plain) && /(?:http|ftp|ws)s?$/.test(text.slice(Math.max(0, match.index - 5), match.index))
    if ((isWebWord || EXAMPLE_HOST.test(host)) && !isGenerated) return undefined
    return findingAt(match, 'secret', 'url-password', password)
  },
})

function authorization(match: RegExpExecArray): SensitiveMatch | undefined {
  const [, value = ''] = match
  const password = match[0].includes('Basic') ? Buffer.from(value, 'base64').toString().replace(/^.*?:/, '') : value
  const isSecret =
    looksRandom(value) && ![value, password].some(isPlaceholder) && !isFixture(password) && !isPublishable(value)
  return isSecret ? findingAt(match, 'secret', 'authorization', value) : undefined
}

/** `Bearer VALUE`, `Authorization: Basic VALUE` */
const headers = atKeywords({
  pattern:
    /(?:rer (?<=Bearer )|[Aa]uthorization["']?[:=] ?["']?(?:Basic|bearer|[Tt]oken|Bot|ApiKey) )([\w+/.~-]{12,}=*)/y,
  judge: authorization,
})

/** Code that yields a value: `token`, `config.auth?.token`, `getKey(…)`, `env[…]`. */
const EXPRESSION = /^[!&*@$(]*[A-Za-z_][\w$]*\)?(?:(?:\??\.|!\.|::|->)[A-Za-z_$][\w$]*)*(?:[([].*|[)\]}!?:|]*)$/
const MEMBER_OR_CALL = /[.:>([]/
const ENDS_IN_WORDS = /(?:[A-Z][a-z]{2,}){2}$/

/** A generated key may also hold a dot or a bracket, so code must show a call or read as words. */
const isCode = (value: string) =>
  /^[a-z][a-z\d]*(?:_[a-z]{2,}){2,}\W*$|^[A-Z]{2,}(?:_[A-Z]{2,})+\W*$/.test(value) ||
  (MEMBER_OR_CALL.test(value) &&
    (/\(.*\)|\($|^[\w.]*[a-z]{3}\d*\(/.test(value) ||
      ENDS_IN_WORDS.test(value) ||
      !/\d.*\d.*\d/.test(value) ||
      !looksRandom(value)))

const OTHER_DATA = [
  // 1.2.3    ^4.0.23    npm:^4.0.23    workspace:*    0x0B95
  /^(?:[a-z]+:(?:[@\w/-]+@)?)?[v^~<>=]{0,2}\d+\.\d+\.[\dx]|^(?:workspace|catalog|link|file):|^0x[\da-f_]{1,16}[ul]*$/i,
  // Regular expressions
  /^\/.*[[(\\^].*\/[a-z]*$|^\^.*\$$|\[[\w^]*(?:a-z|A-Z|0-9)/,
  // The code between two strings: "token: "+name(a)+"
  /^\+[\w$.]+[(+[]/,
  // app.settings.v1    X-Amz-Token    the rest of a Markdown link
  /^[a-z]+(?:[._:/-][a-z]+\d?){2,}$|^X-[\w-]+$|\]\(http/,
]

/** The last is a class that a CSS module names after its field. */
const isOtherData = (name: string, value: string) =>
  OTHER_DATA.some((shape) => shape.test(value)) || value.endsWith(`_${name}`)

const isKey = (value: string, minLength = 15) =>
  value.length >= minLength && isRandom(value) && /[A-Za-z]/.test(value) && /\d|[a-z].*[A-Z].*[a-z].*[A-Z]/.test(value)

interface Setting {
  name: string
  value: string
  /** Whether the text shows that it is a value, and no expression. */
  isLiteral: boolean
}

/** People choose passwords, so words count too, once a digit or a sign sets them apart from a name or a message. */
function isPassword({ name, value, isLiteral }: Setting): boolean {
  const isMixed = /[A-Za-z]/.test(value) && /\d|[A-Za-z][!#@][A-Za-z]/.test(value)
  const inEnvironment = isEnvironmentName(name)
  if (inEnvironment ? isTestValue(value) : isFixture(value)) return false
  if (!isLiteral && !inEnvironment && EXPRESSION.test(value))
    return isMixed && value.length >= 8 && (looksRandom(value) || /^[A-Z].*\d\d|!$/.test(value))
  if (isMixed || (value.length >= 10 && looksRandom(value))) return true
  return value.length >= 12 && inEnvironment && !isLiteral && !/pass/i.test(value)
}

function isCredential(setting: Setting): boolean {
  const { name, value, isLiteral } = setting
  if (/[^ -~]/.test(value) || (!isLiteral && EXPRESSION.test(value) && isCode(value))) return false
  const kind = kindOfName(name)
  if (kind !== 'password' && kind !== 'key' && !(kind === 'hint' && isEnvironmentName(name))) return false
  if (isPlaceholder(value) || isLocation(value) || isPublishable(value) || isOtherData(name, value)) return false
  return kind === 'password' ? isPassword(setting) : isKey(value)
}

function credentialAt(match: RegExpExecArray, setting: Setting): SensitiveMatch | undefined {
  const { name, value } = setting
  const isSecret = isCredential({ ...setting, value: value.slice(0, 200) })
  return isSecret ? { ...findingAt(match, 'secret', 'credential', value), name } : undefined
}

const BARE = String.raw`[^\s\0"'\x60<>,;\\&]`
/** `"value"`, `'value'` and `` `value` ``, also raw or escaped. */
const QUOTED = String.raw`[@bru]{0,2}\\?(?:"{1,3}(?<double>[^"\s\\]{6,})\\?"|'{1,3}(?<single>[^'\s]{6,})'|\x60(?<backtick>[^\x60\s]{6,})\x60)`
/** A short word or a call is code, and most matches would be those. */
const NOT_CODE = String.raw`(?![a-z]{1,9}[\s,;)]|[a-z.]{3,60}\((?:[)\s'"]|[a-z.]+[,)]))`
/** An `&` ends a bare value only where it starts another parameter or command. */
const UNQUOTED = String.raw`${NOT_CODE}(?<bare>(?=(?:${BARE}|&){6})${BARE}+(?:&(?![\w.-]{1,40}=|&)${BARE}{1,100}){0,4})`
const VALUE = `(?:${QUOTED}|${UNQUOTED})`
const QUOTE_FOLLOWS = String.raw`(?=[@bru]{0,2}\\?["'\x60])`

/** What stands between a name and its value. */
const LINKS = [
  // token: &'static str = "…"    token string = "…"    token As String = "…"    token[] = "…"
  String.raw`(?: ?: ?[\w&'<>[\]?.| ]{3,24}| (?:as )?string|\[\d*\]) ?=\s{0,40}${QUOTE_FOLLOWS}`,
  // token: |    and the value on the next line
  String.raw`: [|>]-?\r?\n[ ]{1,40}`,
  // TOKEN=…    "token": …    ['token'] => …    TOKEN ?= …    token := …    token <- …    TOKEN || …    token = String::from(…
  String.raw`\\?["']?[\])]?[ \t]{0,20}(?:[:?+.|!]{0,3}={1,3}>?|[:：]|<-|(?:\|\||\?[?:]) ?${QUOTE_FOLLOWS})` +
    String.raw`(?:\s{0,40}(?:(?:String::from|Secret(?:Str|String)?|\[\]byte)?\()?${QUOTE_FOLLOWS}|[ \t]{0,20})`,
  // <token>…
  String.raw`>\s{0,80}(?:<!\[CDATA\[${QUOTE_FOLLOWS})?(?=[^\s<>]+\s{0,80}<\/)`,
  // name: TOKEN    and then    value: …, as in Kubernetes and .NET settings
  String.raw`["']?,?\s{1,40}"?value"? ?[=:] ?`,
  // define('TOKEN', '…')
  String.raw`["'](?<=\(["'][\w.-]{1,60}.), ?${QUOTE_FOLLOWS}`,
  // --token …    ENV TOKEN …    login me password …
  String.raw`[ \t](?<=(?:(?:--|\benv |setx )[\w.-]{1,60}|login (?!anonymous)\S{1,60}\s{1,9}password).)`,
  // #define TOKEN "…"    {:token "…"}
  String.raw`[ \t](?<=(?:#define |[{ ]:)[\w-]{1,60}.)[ \t]{0,20}(?=")`,
  // PASSWORD '…'    the password is …
  `(?<=password) (?:(?=')|is )`,
]

const NAME_STEM = 'pass|pw|secret|token|key|auth|cred|sig(?==)|密码|密钥'

function judge(match: RegExpExecArray): SensitiveMatch | undefined {
  const { name = 'password', double, single, backtick, bare } = match.groups ?? {}
  const value = double ?? single ?? backtick ?? bare ?? ''
  // `--- PASS: TestName`, and the like from other test runners.
  if (/^pass$/i.test(name) && bare && (name !== 'pass' || isWords(bare)) && match[0][name.length] !== '=')
    return undefined
  // Prose writes a name in two words.
  if (/\bpage $/i.test(match.input.slice(Math.max(0, match.index - 6), match.index))) return undefined
  return credentialAt(match, { name: name.replace(/^-+/, ''), value, isLiteral: bare === undefined })
}

const LINK = `(?:${LINKS.join('|')})`

/** The name is read backwards only once a link follows it. A match with no name is a password. */
const named = atKeywords({
  pattern: new RegExp(
    String.raw`(?:(?:${NAME_STEM})[\w.-]{0,30}(?![\w.-])(?=${LINK})(?<=(?<name>[\w.密码钥-]{1,64}))${LINK}|fied by (?<=identified by )${QUOTE_FOLLOWS})${VALUE}`,
    'iy',
  ),
  judge,
})

const PASSWORD_OPTIONS = [
  // mysql -pVALUE
  String.raw`p(?<=\b(?:mysql|mariadb)[^\n|;&]{0,80} -p)`,
  // sshpass -p VALUE    docker login -p VALUE
  String.raw`p (?<=(?:sshpass|\blogin [^\n|;&]{0,80}) -p )`,
  `SecureString ${QUOTE_FOLLOWS}`,
]

/** Those, and `curl -u me:VALUE`. */
const options = atKeywords({
  pattern: new RegExp(
    String.raw`-(?:u(?:ser)?[ =]["']?[\w.@-]{1,64}:([^\s"']{8,200})|(?:${PASSWORD_OPTIONS.join('|')})${VALUE})`,
    'y',
  ),
  judge: (match) => (match[1] ? authorization(match) : judge(match)),
})

/** A line as `env` prints it, whose value may hold any sign, or be the four groups of an app password. */
const environmentLines = atKeywords({
  pattern:
    /[A-Z\d_]{2,40}=(?<=(?:^|[\n:]|export )[+-]?([A-Z][A-Z\d_]{1,60})=)(?:([^\s"']\S{5,200})|"?((?:[a-z]{4} ){3}[a-z]{4})"?)(?=\r?\n|$)/y,
  judge(match) {
    const [, name = '', value, groups = ''] = match
    if (!value) {
      const isSecret = kindOfName(name) === 'password' && isRandom(groups)
      return isSecret ? { ...findingAt(match, 'secret', 'credential', groups), name } : undefined
    }
    // In a script, such a line may also be a call, a variable or an item of a list.
    const isLiteral = isKey(value) && !/^[\w.]+\(.*\)|^\$[({]/.test(value)
    return isLiteral || !/^\$|[,;\\]$/.test(value) ? credentialAt(match, { name, value, isLiteral }) : undefined
  },
})

export const CREDENTIALS: Guided[] = [urlCredentials, headers, named, options, environmentLines]
