/** Reading what a dsh that did not boot has printed. */

import { type BootError, rowErrors } from '../../lib/dsh/boot-output.ts'

const MAX_REASON = 400
/** As in `TypeError: …`, `Error [ERR_X]: …`, `dsh: …` or `FATAL ERROR: …`. */
const ERROR_LINE = /^(?:\w*(?:Error|Exception)(?: \[\w+\])?:|dsh: |FATAL ERROR)/
const NOISE = [
  // "    at main (file:///a.js:1:2)"
  /^\s+at /,
  // "      ^^^", or a blank line
  /^\s*\^*\s*$/,
  // "Node.js v24.1.0"
  /^Node\.js v/,
  // "file:///a.js:12", above the source line that Node quotes
  /^(?:file:|node:|\/|[A-Z]:\\).*:\d+$/,
]

/** dsh repeats the value that it refused, which may be a key. */
export function tidy(reason: string): string {
  const text = reason
    .replace(/ but got .*?(?= \(at |$)/gm, '')
    .replace(/\s+/g, ' ')
    .trim()
  return text.length > MAX_REASON ? `${text.slice(0, MAX_REASON)}...` : text
}

/** The first error line of some output, or else its last line. Never a stack frame. */
export function gist(output: string): string {
  const lines = output.split(/\r?\n/).filter((line) => !NOISE.some((noise) => noise.test(line)))
  const line = lines.find((each) => ERROR_LINE.test(each)) ?? lines.at(-1) ?? ''
  return tidy(line.replace(/^(?:Error: |dsh: |plugin tree failed to load: |fatal load failure: )+/, ''))
}

export const rowName = ({ id, module }: BootError): string => (id && module ? `${id} (${module})` : `${id ?? module}`)

export const bootErrorsIn = (output: string): BootError[] =>
  rowErrors(output)
    .filter((each, index, all) => all.findIndex((other) => rowName(other) === rowName(each)) === index)
    .map((each) => ({ ...each, reason: tidy(each.reason) }))

/** A row that failed leaves those that need it waiting, and they are not at fault. */
export function atFault(bootErrors: BootError[]): BootError[] {
  const failed = bootErrors.filter(({ missing }) => !missing)
  return failed.length > 0 ? failed : bootErrors
}
