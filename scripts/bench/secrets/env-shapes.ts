import { type Detector, secretDetector } from '../../../lib/secrets/detect.ts'
import { KnownValues } from '../../../lib/secrets/known.ts'

/** Seeded, so that a figure can be repeated. Nothing made here is a real secret. */
export function drawer(seed: number): (length: number, alphabet?: string) => string {
  let state = seed
  const next = () => {
    state = (state * 48271) % 2147483647
    return state
  }
  return (length, alphabet = BASE62) => Array.from({ length }, () => alphabet[next() % alphabet.length]).join('')
}

type Draw = ReturnType<typeof drawer>

const LOWER = 'abcdefghijklmnopqrstuvwxyz'
const DIGITS = '0123456789'
const HEX = `${DIGITS}abcdef`
const BASE62 = LOWER + LOWER.toUpperCase() + DIGITS
const PRINTABLE = String.fromCharCode(...Array.from({ length: 94 }, (_, index) => 33 + index))
const WORDS = 'amber harbour pencil violet candle winter tiger maple orbit velvet ladder copper meadow falcon'.split(
  ' ',
)

const word = (draw: Draw) => WORDS[draw(1, LOWER).charCodeAt(0) % WORDS.length] ?? ''
const pieces = (count: number, piece: () => string) => Array.from({ length: count }, piece)

/** Ordinary lines of a `.env` file, with `VALUE` where the secret goes, and how to make one. */
export const ENV_SHAPES: [line: string, value: (draw: Draw) => string][] = [
  ['DB_PASSWORD_PROD=VALUE', (draw) => draw(16)],
  ['API_KEYS=VALUE', (draw) => pieces(2, () => draw(24)).join(',')],
  ['DB_PW=VALUE', (draw) => draw(8, LOWER + DIGITS)],
  ['EMAIL_HOST_PASSWORD="VALUE"', (draw) => pieces(4, () => draw(4, LOWER)).join(' ')],
  ['DB_PASSWORD=VALUE', (draw) => draw(1) + draw(19, PRINTABLE)],
  ["SECRET_KEY='VALUE'", (draw) => `django-insecure-${draw(50, `${LOWER}${DIGITS}!@#$%^&*(-_=+)`)}`],
  ['export JWT_SECRET=VALUE', (draw) => draw(64, HEX)],
  ['APP_KEY=base64:VALUE', (draw) => `${draw(43, `${BASE62}+/`)}=`],
  ['DATABASE_URL=postgres://app:VALUE@db.internal:5432/shop', (draw) => draw(14)],
  ['REDIS_URL="rediss://:VALUE@cache.internal:6380/0"', (draw) => draw(24, HEX)],
  ['SMTP_PASS = VALUE # rotated in March', (draw) => draw(12, `${BASE62}!@%^*`)],
  ['ADMIN_PASSWORD=VALUE', (draw) => `${word(draw)}${draw(4, DIGITS)}!`.replace(/^./, (first) => first.toUpperCase())],
  ['BACKUP_PASSPHRASE="VALUE"', (draw) => pieces(4, () => word(draw)).join('-')],
  ['PAYMENT_GATEWAY=VALUE', (draw) => draw(32)],
  ['HEROKU_TOKEN=VALUE', (draw) => [8, 4, 4, 4, 12].map((length) => draw(length, HEX)).join('-')],
  ['# OLD_SESSION_SECRET=VALUE', (draw) => draw(32, `${BASE62}-_`)],
  ['HASH_SALT=VALUE', (draw) => draw(20, `${BASE62}./`)],
  ['SENTRY_DSN=https://VALUE@o1.ingest.sentry.io/42', (draw) => draw(32, HEX)],
  ['STORAGE=AccountName=shop;AccountKey=VALUE;Suffix=core', (draw) => `${draw(86, `${BASE62}+/`)}==`],
  ['keystore.password=VALUE', (draw) => draw(10, LOWER)],
]

export const lineOf = (shape: string, value: string): string => shape.replace('VALUE', () => value)

/** Whether a text shows any eight characters of a value in a row, past its public prefix. */
export function shows(text: string, value: string): boolean {
  const secret = value.replace(/^django-insecure-/, '')
  const windows = Array.from({ length: Math.max(1, secret.length - 7) }, (_, at) => secret.slice(at, at + 8))
  return windows.some((window) => text.includes(window))
}

/** The scanner as a session has it, knowing ten values of each of the twenty shapes. */
export function knowingDetector(): Detector {
  const draw = drawer(1)
  const known = new KnownValues()
  for (const [, make] of ENV_SHAPES)
    for (let count = 0; count < 10; count++) known.add({ value: make(draw), label: 'credential' })
  return secretDetector([], known)
}
