// What a value looks like: generated, or made of words; real, or standing in for a real one.
import { isRecord, parseJson } from '../values.ts'

const WORD = /[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])/g
const HEX = /^[a-f\d]{16,}$/i
const SAMPLE_CHARS = 200

/** For each letter from a to z, those that commonly follow it in English words and in code. */
const FOLLOWERS = `
  bcdfgiklmnprstuvwxy aceijlorsuy acehiklorstuy adegilorsuy abcdefghilmnopqrstvwxy aefilorstuy aeghilnorsu aeiortu
  abcdefgklmnoprstvxz aeosu aeis adefilopstuvy abeimopsu acdefgiklnopstuvy abcdefgiklmnoprstuvwx aehiloprstuy u
  acdefgiklmnoprstuvy acefhiklmopstuwy acdefhilmoprstuwy abcdefgilmnprst aeio aehinors aceipt eimnopst aeio
`
  .trim()
  .split(/\s+/)

/** Fewer than half of all pairs of letters are common ones. A word may have one rare pair in five letters. */
function isPronounceable(word: string): boolean {
  const letters = word.toLowerCase()
  let rare = 0
  for (let at = 1; at < letters.length; at++)
    if (!FOLLOWERS[letters.charCodeAt(at - 1) - 97]?.includes(letters.charAt(at))) rare++
  return rare * 5 <= letters.length && /[aeiouy]/.test(letters)
}

/** Identifiers and prose are mostly pronounceable words; generated keys are not. */
export function looksRandom(value: string): boolean {
  const sample = value.slice(0, SAMPLE_CHARS)
  const characters = sample.replace(/[^A-Za-z\d]/g, '')
  if (new Set(characters).size < 6) return false
  if (HEX.test(characters)) return true
  const words = (sample.match(WORD) ?? []).filter(isPronounceable)
  const wordShare = words.join('').length / characters.length
  return wordShare < (/\d/.test(characters) ? 0.7 : 0.5)
}

const PIECE = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g

/** Words and numbers, however they are joined: `explicit-wins`, `Summer2024!`, `my_db_2`. */
export function isWords(value: string): boolean {
  const sample = value.slice(0, SAMPLE_CHARS)
  const pieces = sample.match(PIECE) ?? []
  if (pieces.length * 3 > sample.length || HEX.test(sample)) return false
  const letters = pieces.filter((piece) => /\D/.test(piece))
  const words = letters.filter((piece) => piece.length > 2 && isPronounceable(piece))
  return words.length > 0 && words.join('').length >= letters.join('').length * 0.75
}

/** In one case, or with capitals only where words start, and with digits only where they end. */
const TIDY = /^(?:[^A-Z]+|[^a-z]+|(?:[\W_]|[A-Z]?[a-z]{2,}\d*(?![a-z\d])|[A-Z]{2,}(?![A-Za-z])|\d+(?![A-Za-z\d]))+)$/

/** As `isWords`, but so strictly that a generated value all but never passes by chance. */
export const isPlainWords = (value: string): boolean => isWords(value) && TIDY.test(value.slice(0, SAMPLE_CHARS))

export const isRandom = (value: string): boolean => looksRandom(value) && !isWords(value)

const TEMPLATES = [
  // $TOKEN    %TOKEN%    @token@    :token    $env:TOKEN    __TOKEN__
  /^[$%@:#&!][A-Za-z_]+[%@]?$|^\$[A-Z_]{3}[A-Z\d_]*(?![a-z])|^\$env:|^__\w+__$/,
  // ${token}    $(cat file)    #{token}    {{ token }}    %(token)s
  /[$#%]\{[\w.]+(?:[}:[(-]|$)|\$\([\w./-]+(?:[ )]|$)|\{\{[ \w.$-]*(?:\}\}|[|(]|$)|%\(\w+\)[sr]/,
  // {token}    <your token>    [REDACTED]
  /^[{<[][\w .:|/-]+[}>\]]$/,
]
const MASK = /\*{4}|^\*{3}|\.{3}$|\w\.{3}\w{0,8}$|…|•|x{5}|X{5}|(?<!\d)0{8}|12345678|abcdefg|ABCDEFG|qwert/
const STAND_IN =
  /example|sample|dummy|placeholder|redacted|change.?(?:me|this|it)|replace|(?:^|[\W_])(?:your|fake)|(?:^|[\W_])(?:todo|here|mock|insert)(?:$|[\W_])/i
/** `password`, `my-secret`, `test123`. */
const NAMES_ITSELF =
  /^(?:my|the|a|some|new|old|test|wrong|db|dev|admin|user|root)?[-_]?(?:p[a@]ss(?:w[o0]?r?d)?|pwd?|s[e3]cr[e3]t|token|test|foo|bar|open.?sesame)[-_]?(?:key)?\d*!?$/i

/** The starts of the example tokens in the RFCs on OAuth, and the signature of the JWT that tutorials use. */
const PUBLISHED =
  /^(?:2YotnFZF|tGzv3JOk|mF_9\.B5f|gX1fBat3|7Fjfp0ZB|h480djs9|45ghiukl|ad180jjd|kkk9d7dh|nnch734d|kd94hf93)|\.SflKxwRJSMeK/

/** Someone who makes up a token by hand keeps to the middle row of the keyboard. */
function isTyped(value: string): boolean {
  const letters = /^[a-z\d]{12,26}$/.test(value) && !HEX.test(value) ? value.replace(/\d/g, '') : ''
  return letters.length >= 9 && letters.replace(/[asdfghjkl]/g, '').length * 4 <= letters.length
}

/** A reference to a secret, or a stand-in for one. */
export const isPlaceholder = (value: string): boolean =>
  [...TEMPLATES, MASK, STAND_IN, NAMES_ITSELF, PUBLISHED].some((shape) => shape.test(value)) || isTyped(value)

const TEST_WORD = /(?:^|[^a-z])(?:test|e2e|fixture|stub|demo|wrong|(?:in)?valid|foo)|Test|TEST|Wrong/
const SELF_WORD = /pass|pwd|secret|token|(?<![mt][ou][nr])key|hunter2|admin/i
const isCounting = (digits: string) => '1234567890'.includes(digits) || /^(?:321|0+|9+)$/.test(digits)

/** Made up for a test, and saying so: `test-password-123!`. */
export const isTestValue = (value: string): boolean => TEST_WORD.test(value) && isWords(value)

/** Any other number, such as a year, makes a password a real one. */
export const onlyCounts = (value: string): boolean => (value.match(/\d+/g) ?? []).every(isCounting)

/** Calls itself a secret: `SecurePass123!`, `super-secret`. */
export const namesItself = (value: string): boolean => SELF_WORD.test(value) && isWords(value) && onlyCounts(value)

/** What people type into tests and examples. */
export const isFixture = (value: string): boolean => isTestValue(value) || namesItself(value)

/** Where a secret is kept: `./keys/a`, `/run/secrets/a`, `~/a`, `C:\a`, a URL, an ARN, `a.pem`. */
const LOCATION =
  /^(?:\.{1,2}\/[\w.-]+(?:\/|$)|\/[A-Za-z][a-z]+\/[\w.-]|~\/[\w.]+\/|[A-Za-z]:[\\/][\w ]+[\\/]|[a-z][\w+]{1,12}:\/\/|arn:)|\.(?:pem|key|crt|p12|json|txt|ya?ml|env)$/

export const isLocation = (value: string): boolean => LOCATION.test(value)

/** Stripe, Clerk, Supabase, PostHog, Mapbox, Mailgun, Flutterwave, Razorpay and New Relic mark keys for web pages. */
const PUBLISHABLE = /^(?:pk_(?:live|test)_|sb_publishable_|phc_|pk\.eyJ|pubkey-|FLWPUBK|rzp_(?:live|test)_|NRJS-)/

/** A key that is meant to be given to anyone. Supabase's older ones are JWTs with the role `anon`. */
export function isPublishable(value: string): boolean {
  if (!value.startsWith('eyJ')) return PUBLISHABLE.test(value)
  const claims = parseJson(Buffer.from(value.split('.')[1] ?? '', 'base64url').toString())
  return isRecord(claims) && claims.role === 'anon'
}
