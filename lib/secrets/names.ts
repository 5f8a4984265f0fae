// What the name of a variable or a field says about its value.
import { isIn } from '../command-guard/tables.ts'

/**
 * `hint` is a name such as `SORT_KEY` or `TOKEN_ISSUER`, where only the value can tell.
 * `doubtful` mostly describes a secret, but may say whose it is: `AUTH_USER`, `API_KEY_EMAIL`.
 * `plain` says that the value is public, or is an id: `PUBLIC_KEY`, `KEY_ID`.
 */
export type NameKind = 'password' | 'key' | 'hint' | 'doubtful' | 'plain'

const PASSWORD =
  /pass(?:word|wd|phrase|code)s?$|^(?:pass|pwd?|pswd?|pin|passwort|senha|contrasena)$|^(?:db|pg|sql|mysql|redis|mail|smtp|ftp|ssh|admin|root|user|bind|store|require)(?:pass|pwd?)$|密码$/
const KEY = /(?:secrets?|token|credentials?|密钥)$|^(?:auth|creds|sig|mnemonic)$/
const KEY_OF =
  /(?:api|access|secret|private|account|auth|app|client|master|signing|encryption|license|subscription|service|admin|jwt|hmac|aes|deploy)keys?$|^accesscode$/
const HINT =
  /keys?$|^(?:tokens|salt|pepper|seed|pat|jwt|dsn|cookie|session|signature|authorization|private|webhook|psk|hmac|bearer|totp)$/

const PUBLIC = /\b(?:public|publishable|anon|site key)\b/
const NOT_CREDENTIAL = 'page next continuation cursor sync cache idempotency gpg fips cancellation site max min'

/** After a secret's name, these say which one it is. */
const QUALIFIERS = `
  prod production live stage staging dev development test qa uat local old new previous current primary secondary backup
  ro rw readonly admin value string str base b hex plain plaintext raw v
`
/** These may well be generated, and are still no secret. */
const IDENTIFIERS = `
  id ids name names username file files path dir folder sock socket url uri endpoint hostname bucket arn address addr
  pattern regex format version sha commit revision rev digest checksum fingerprint thumbprint tag
`
/** At the end of a name, these say that the value is about a secret, or about something else. */
const DESCRIPTIONS = `
  user login email host domain port region zone type kind mode method provider backend driver algorithm alg hasher policy
  header prefix suffix field label prompt message error length len size min max limit count rounds ttl timeout lifetime
  expiry expires expiration age days hours minutes seconds ms enabled disabled required issuer audience scope scopes
  model image git release
`

/** `dbPassword2` and `DB_PASSWORD_2` both give `db` and `password`. */
export const wordsOf = (name: string): string[] =>
  name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .match(/[a-z]+|[^\0-\x7f]+/g) ?? []

function kindOfWord(word: string, before = ''): NameKind | undefined {
  if (PASSWORD.test(word)) return 'password'
  if (KEY.test(word) || KEY_OF.test(before + word)) return 'key'
  return HINT.test(word) ? 'hint' : undefined
}

export function kindOfName(name: string): NameKind | undefined {
  // A kubeconfig's `client-key-data` is the key itself.
  const words = wordsOf(name.replace(/(?<=key)-data$/, ''))
  const kinds = words.map((word, index) => kindOfWord(word, words[index - 1]))
  const last = kinds.findLastIndex(Boolean)
  const after = words.slice(last + 1).filter((word) => !isIn(QUALIFIERS, word))
  const [kind, ending = ''] = [kinds[last], after.at(-1)]
  // `NEXT_PUBLIC_CLIENT_SECRET` is a mistake, and still a secret.
  const isNeverPublic = kind === 'password' || words.includes('secret')
  if (!isNeverPublic && PUBLIC.test(words.join(' '))) return 'plain'
  if (!kind) return isIn(DESCRIPTIONS, ending) || words.some((word) => isIn(IDENTIFIERS, word)) ? 'plain' : undefined
  // Vault signs in with a `SECRET_ID`.
  if (isIn(IDENTIFIERS, ending)) return words[last] === 'secret' && ending === 'id' ? 'doubtful' : 'plain'
  if (isIn(DESCRIPTIONS, ending) || (!isNeverPublic && isIn(NOT_CREDENTIAL, words[last - 1] ?? ''))) return 'doubtful'
  if (after.length > 0) return kind === 'password' && isEnvironmentName(name) ? kind : 'hint'
  return kind
}

/** In escaped text, the `n` of the line break before it clings to a name. */
export const isEnvironmentName = (name: string): boolean => /^n?[A-Z][A-Z\d_]+$/.test(name)
