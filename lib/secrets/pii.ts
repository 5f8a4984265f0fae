import { byPattern, findingAt } from './detector.ts'

function passesLuhn(digits: string): boolean {
  const doubled = (digit: number) => (digit > 4 ? digit * 2 - 9 : digit * 2)
  const values = [...digits].reverse().map((digit, index) => (index % 2 ? doubled(Number(digit)) : Number(digit)))
  return values.reduce((sum, value) => sum + value, 0) % 10 === 0
}

/** ISO 13616: with the first four characters moved to the end, an IBAN leaves 1 when divided by 97. */
function passesMod97(iban: string): boolean {
  const values = [...iban.slice(4), ...iban.slice(0, 4)].map((character) => Number.parseInt(character, 36))
  return values.reduce((rest, value) => (rest * (value > 9 ? 100 : 10) + value) % 97, 0) === 1
}

/** ISO 7064 MOD 11-2, as Chinese resident ids use it. X stands for 10. */
const passesMod11 = (id: string): boolean =>
  [...id].reduce((rest, character) => (rest * 2 + (/x/i.test(character) ? 10 : Number(character))) % 11, 0) === 1

const FILE_ENDING =
  /\.(?:png|jpe?g|gif|svg|webp|avif|ico|[cm]?[jt]sx?|css|json|tgz|gz|zip|patch|ya?ml|lock|service|socket|timer|target|mount|slice)$/i
const NOBODYS_DOMAIN =
  /(?:^|\.)(?:example\.(?:com|org|net)|example|test|invalid|local|localhost|localdomain|internal|openssh\.com)$|noreply/i
const MACHINE_ACCOUNT = /^(?:git|root|ubuntu|ec2-user|no-?reply)$/i
/** The user part of a URL, or the target of a remote shell. */
const LOGIN_CONTEXT = /(?::\/\/\S*|\b(?:ssh|sftp|mosh)(?: +-\S+(?: \S+)?)* +)$/

export const emails = byPattern({
  // Starts at the `@` and reads the user backwards. Not a call (`a@b.cc(`) or a remote path (`a@b.cc:dir`).
  pattern:
    /@(?<=([\wÀ-ɏ.%+-]{1,64})@)((?:[A-Za-zÀ-ɏ\d-]{1,63}\.){1,6}(?:[a-z]{2,24}|[A-Z]{2,24}))(?![\w(-]|\.\w|:[\w~/])/g,
  judge(match, text) {
    const [, user = '', domain = ''] = match
    if (FILE_ENDING.test(domain) || NOBODYS_DOMAIN.test(domain) || MACHINE_ACCOUNT.test(user) || !/\w/.test(user))
      return undefined
    const finding = { ...findingAt(match, 'email', 'email'), start: match.index - user.length }
    const before = text.slice(Math.max(0, finding.start - 48), finding.start)
    // A decorator after an escaped newline, as in `\n@pytest.fixture`.
    if (before.endsWith('\\') && user.length === 1) return undefined
    return LOGIN_CONTEXT.test(before) && !/[?&=,"]/.test(before.slice(before.lastIndexOf('://'))) ? undefined : finding
  },
})

const COUNTRIES_BY_IBAN_LENGTH = {
  15: 'NO',
  16: 'BE',
  18: 'DK FI FO GL NL',
  19: 'MK SI',
  20: 'AT BA EE KZ LT LU XK',
  21: 'CH HR LI LV',
  22: 'BG BH CR DE GB GE IE ME RS VA',
  23: 'AE GI IL IQ',
  24: 'AD CZ ES MD PK RO SA SE SK TN VG',
  25: 'PT',
  26: 'IS TR',
  27: 'FR GR IT MC MR SM',
  28: 'AL AZ BY CY DO GT HU LB PL',
  29: 'BR EG PS QA UA',
  30: 'JO KW MU',
  31: 'MT',
}

const IBAN_LENGTHS = new Map(
  Object.entries(COUNTRIES_BY_IBAN_LENGTH).flatMap(([length, countries]) =>
    countries.split(' ').map((country) => [country, Number(length)]),
  ),
)

export const ibans = byPattern({
  // A country and two check digits, then the rest unbroken or in groups of four.
  pattern:
    /[A-Z][A-Z]\d\d(?<=(?:^|\W|\\n).{4})(?:[A-Z\d]{11,27}\b|(?:[ \xa0-][A-Z\d]{4}\b){2,7}(?:[ \xa0-][A-Z\d]{1,3}\b)?)/g,
  judge({ 0: written, index: start }) {
    const length = IBAN_LENGTHS.get(written.slice(0, 2)) ?? 0
    // Groups may run on into a following word, such as a currency.
    const end = start + (/\W/.test(written) ? length + Math.ceil(length / 4) - 1 : written.length)
    const iban = written.slice(0, end - start).replace(/\W/g, '')
    return iban.length === length && passesMod97(iban) ? { kind: 'iban', label: 'iban', start, end } : undefined
  },
})

const CARD_NUMBERS = {
  visa: /^4\d{15}$/,
  mastercard: /^(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}$/,
  maestro: /^(?:5018|5020|5038|6304|6759|676[1-3])\d{12}$/,
  amex: /^3[47]\d{13}$/,
  diners: /^3(?:0[0-5]|[68]\d)\d{11}$/,
  discover: /^(?:6011|64[4-9]\d|65\d\d)\d{12}$/,
  jcb: /^35(?:2[89]|[3-8]\d)\d{12}$/,
  mir: /^220[0-4]\d{12}$/,
  unionPay: /^62\d{14}(?:\d{3})?$/,
}
const ISSUERS = Object.values(CARD_NUMBERS)
const hasIssuer = (digits: string) => ISSUERS.some((issuer) => issuer.test(digits))
/** Unbroken, or in groups of 4-4-4-4, 4-4-4-4-3, 4-6-4 or 4-6-5 digits. */
const CARD_LAYOUT = /^(?:\d+|\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{3})?|\d{6}\1\d{4,5}))$/

/** A region, a date of birth, a serial number and a check character. */
const CHINESE_ID = /^[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])\d{3}[\dX]$/i

const SSN = /^(?!000|666|9)\d{3}(?!00)\d\d(?!0000)\d{4}$/
const SSN_LAYOUT = /^\d{3}-\d\d-\d{4}$/
/** As a word of its own, since `className` holds the same letters. */
const SSN_LABEL = /(?<![a-z])ssn|Ssn|SSN|[Ss]ocial.?[Ss]ec|SOCIAL.?SEC/

const PHONE_LABEL = /(?:phone|mobile|\btel|电话|手机)[^\d,;]{0,12}$/i
const NORTH_AMERICAN = /^(?:\([2-9]\d\d\) ?|[2-9]\d\d[-.])[2-9]\d\d[-.]\d{4}$/
const CHINESE_MOBILE = /^1[3-9]\d[ -]\d{4}[ -]\d{4}$/
const CHINESE_TEXT = /[\u4e00-\u9fff]/
const DATE = /^\+?\d{4}-\d\d-\d\d\b/

/** A plus also starts a line of a diff, so decimals, dates and short plain numbers do not count. */
const isInternational = (written: string, { length }: string) =>
  /^\+[1-9]/.test(written) &&
  length >= (/^\+\d+$/.test(written) ? 11 : 10) &&
  length <= 15 &&
  !/^\+\d+\.\d+$/.test(written) &&
  !DATE.test(written)

/** Each kind of number, by how it is written, its bare digits, and the words just before it. */
const NUMBERS: [kind: string, is: (written: string, digits: string, before: string) => boolean][] = [
  ['cn-id', (written) => CHINESE_ID.test(written) && passesMod11(written)],
  ['card', (written, digits) => hasIssuer(digits) && CARD_LAYOUT.test(written) && passesLuhn(digits)],
  ['us-ssn', (written, digits, before) => SSN.test(digits) && (SSN_LAYOUT.test(written) || SSN_LABEL.test(before))],
  ['phone', isInternational],
  ['phone', (written) => NORTH_AMERICAN.test(written) || CHINESE_MOBILE.test(written)],
  ['phone', (written, _, before) => /^1[3-9]\d{9}$/.test(written) && CHINESE_TEXT.test(before)],
  [
    'phone',
    (written, { length }, before) => length >= 10 && length <= 14 && PHONE_LABEL.test(before) && !DATE.test(written),
  ],
]

const GAP = String.raw`[ \xa0\u202f.-]`

/** Ways to write a number, from its second character on. */
const LAYOUTS = {
  // +44 (0) 20 7946 0958
  international: String.raw`(?<=\+)\d{1,3}(?:${GAP}?\(\d{1,4}\))?${GAP}?\d{1,14}(?:${GAP}\d{2,8}){0,5}`,
  // (415) 555-0132
  areaCode: String.raw`(?<=\()\d{3}\) ?\d{3}[-.]\d{4}`,
  unbroken: String.raw`\d{8,18}[Xx]?`,
  // 020 7946 0958
  trunkCode: String.raw`(?<=0)\d{1,4}(?:${GAP}\d{2,8}){1,4}`,
  // 415-555-0132
  grouped: String.raw`\d{2,3}(?:${GAP}\d{2,6}){2,3}`,
}

/** Not inside a word or a longer number, though it may follow an escaped line break. */
const FIRST = String.raw`[+(\d](?=\d)(?<!(?<!\\(?=[nt]))[\w.+-].)`

export const numbers = byPattern({
  pattern: new RegExp(String.raw`${FIRST}(?:${Object.values(LAYOUTS).join('|')})(?!\w|[.-]\d)`, 'g'),
  judge(match, text) {
    const written = match[0].replace(/\s/g, ' ')
    const digits = written.replace(/\D/g, '')
    if (digits.length < 9) return undefined
    const before = text.slice(Math.max(0, match.index - 28), match.index)
    const [kind] = NUMBERS.find(([, is]) => is(written, digits, before)) ?? []
    return kind ? findingAt(match, kind, kind) : undefined
  },
})
