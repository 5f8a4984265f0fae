import { passesMod97 } from './checksums.ts'
import type { Detector } from './detector.ts'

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

export const ibans: Detector = {
  pattern:
    /[A-Z][A-Z]\d\d(?<=(?:^|\W|\\n).{4})(?:[A-Z\d]{11,27}\b|(?:[ \xa0-][A-Z\d]{4}\b){2,7}(?:[ \xa0-][A-Z\d]{1,3}\b)?)/g,
  judge({ 0: written, index: start }) {
    const length = IBAN_LENGTHS.get(written.slice(0, 2)) ?? 0
    // Groups may run on into a following word, such as a currency.
    const end = start + (/\W/.test(written) ? length + Math.ceil(length / 4) - 1 : written.length)
    const iban = written.slice(0, end - start).replace(/\W/g, '')
    return iban.length === length && passesMod97(iban) ? { kind: 'iban', label: 'iban', start, end } : undefined
  },
}
