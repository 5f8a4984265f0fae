export function passesLuhn(digits: string): boolean {
  const doubled = (digit: number) => (digit > 4 ? digit * 2 - 9 : digit * 2)
  return (
    [...digits].reverse().reduce((sum, digit, index) => sum + (index % 2 ? doubled(Number(digit)) : Number(digit)), 0) %
      10 ===
    0
  )
}

/** ISO 13616: with the first four characters moved to the end, an IBAN leaves 1 when divided by 97. */
export function passesMod97(iban: string): boolean {
  const values = [...iban.slice(4), ...iban.slice(0, 4)].map((character) => Number.parseInt(character, 36))
  return values.reduce((rest, value) => (rest * (value > 9 ? 100 : 10) + value) % 97, 0) === 1
}

/** ISO 7064 MOD 11-2, as Chinese resident ids use it. X stands for 10. */
export const passesMod11 = (id: string): boolean =>
  [...id].reduce((rest, character) => (rest * 2 + (/x/i.test(character) ? 10 : Number(character))) % 11, 0) === 1
