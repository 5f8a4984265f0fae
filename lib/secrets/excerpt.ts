import type { Detector } from './detect.ts'
import { placeholderOf, redact, type TagKey } from './redact.ts'

const HEAD = 300
const TAIL = 100

/** The end is kept too, since a command's last words are often the ones that matter. */
const cut = (text: string) =>
  text.length > HEAD + TAIL ? `${text.slice(0, HEAD)} … ${text.slice(-TAIL)}`.toWellFormed() : text

/** A shorter start of a value tells nothing of it. */
const TELLING_LENGTH = 6

/** Removes `value`, and any start of it that was left when the text was cut. */
function without(text: string, value: string, placeholder: string): string {
  const [first = '', ...pieces] = text.split(value.slice(0, TELLING_LENGTH))
  const rest = value.slice(TELLING_LENGTH)
  const afterValue = (piece: string) => {
    let length = 0
    while (length < rest.length && piece[length] === rest[length]) length++
    return piece.slice(length)
  }
  return [first, ...pieces.map(afterValue)].join(placeholder)
}

/** Bounds the work on a call that holds thousands of values. Past it, the reason is left out. */
const MAX_VALUES = 100

/**
 * A call and the reason that it was stopped, fit to be stored. A reason may quote a value without the name that shows
 * it to be a secret, so what is found in the call is removed from both.
 */
export function storable(call: string, reason: string, find: Detector, key?: TagKey) {
  const findings = find(call)
  const values = new Map(findings.map((finding) => [call.slice(finding.start, finding.end), finding]))
  let why = values.size > MAX_VALUES ? '' : redact(reason, find(reason), key)
  for (const [value, finding] of why ? values : []) why = without(why, value, placeholderOf(value, finding.label, key))
  return { call: cut(redact(call, findings, key)), reason: cut(why) }
}
