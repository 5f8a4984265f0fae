import { passesLuhn, passesMod11 } from './checksums.ts'
import { type Detector, findingAt } from './detector.ts'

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
const CARD_LAYOUT = /^(?:\d+|\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{3})?|\d{6}\1\d{4,5}))$/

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
  [
    'cn-id',
    (written) =>
      /^[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])\d{3}[\dX]$/i.test(written) && passesMod11(written),
  ],
  [
    'card',
    (written, digits) =>
      ISSUERS.some((issuer) => issuer.test(digits)) && CARD_LAYOUT.test(written) && passesLuhn(digits),
  ],
  [
    'us-ssn',
    (written, digits, before) =>
      /^(?!000|666|9)\d{3}(?!00)\d\d(?!0000)\d{4}$/.test(digits) &&
      (/^\d{3}-\d\d-\d{4}$/.test(written) || SSN_LABEL.test(before)),
  ],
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
  international: String.raw`(?<=\+)\d{1,3}(?:${GAP}?\(\d{1,4}\))?${GAP}?\d{1,14}(?:${GAP}\d{2,8}){0,5}`,
  areaCode: String.raw`(?<=\()\d{3}\) ?\d{3}[-.]\d{4}`,
  unbroken: String.raw`\d{8,18}[Xx]?`,
  trunkCode: String.raw`(?<=0)\d{1,4}(?:${GAP}\d{2,8}){1,4}`,
  grouped: String.raw`\d{2,3}(?:${GAP}\d{2,6}){2,3}`,
}

/** Not inside a word or a longer number, though it may follow an escaped line break. */
const FIRST = String.raw`[+(\d](?<!(?<!\\(?=[nt]))[\w.+-].)`

export const numbers: Detector = {
  pattern: new RegExp(String.raw`${FIRST}(?:${Object.values(LAYOUTS).join('|')})(?!\w|[.-]\d)`, 'g'),
  judge(match, text) {
    const written = match[0].replace(/\s/g, ' ')
    const digits = written.replace(/\D/g, '')
    if (digits.length < 9) return undefined
    const before = text.slice(Math.max(0, match.index - 28), match.index)
    const [kind] = NUMBERS.find(([, is]) => is(written, digits, before)) ?? []
    return kind ? findingAt(match, kind, kind) : undefined
  },
}
