import { distance } from 'fastest-levenshtein'

/** The next step after a word that is not one of `known`: the likely spelling, else the choices. */
export function suggest(word: string, known: readonly string[]): string {
  const typed = word.toLowerCase()
  const gap = (candidate: string) =>
    typed.length > 1 && candidate.toLowerCase().startsWith(typed) ? 0 : distance(typed, candidate.toLowerCase())
  const [closest] = known.toSorted((a, b) => gap(a) - gap(b))
  return closest !== undefined && gap(closest) <= Math.max(2, word.length / 3)
    ? `Did you mean "${closest}"?`
    : `Use one of: ${known.join(', ')}.`
}
