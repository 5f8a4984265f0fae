// Secrets inside text that a program has encoded. Each finding covers the encoded text, and names the secrets.
import { type Detector, type SensitiveMatch, valuesAt } from './detector.ts'
import type { Run } from './landmarks.ts'

function covering(run: Run, decoded: string, inside: SensitiveMatch[]): SensitiveMatch {
  const values = inside.flatMap((finding) => valuesAt(decoded, finding))
  return { kind: 'secret', label: 'credential', ...run, values }
}

const MIN_BASE64 = 20
/** A run, or the lines into which `base64` and PEM wrap one. */
const BASE64 =
  /[A-Za-z\d+/]{20,}(?:(?=[\r\n])(?<=[A-Za-z\d+/]{60})\r?\n[ \t]{0,40}(?:[A-Za-z\d+/]{4})+(?:[A-Za-z\d+/]{2}[A-Za-z\d+/=]=)?(?=[\r\n]|$))*={0,2}/y

/** The start of a text in UTF-8 or UTF-16, read as Latin-1. */
const STARTS_AS_TEXT = /^(?:\xef\xbb\xbf|\xff\xfe)?(?:[ -~\t\r\n]\0?|[\xc2-\xf4][\x80-\xbf]+){7}/

export function inBase64(text: string, runs: readonly Run[], find: Detector): SensitiveMatch[] {
  const found: SensitiveMatch[] = []
  let end = 0
  for (const { start } of runs) {
    if (start < end) continue
    BASE64.lastIndex = start
    const encoded = BASE64.exec(text)?.[0]
    if (!encoded) continue
    end = start + encoded.length
    if (!STARTS_AS_TEXT.test(atob(encoded.slice(0, MIN_BASE64)))) continue
    const decoded = Buffer.from(encoded, 'base64').toString()
    const inside = find(decoded)
    if (inside.length > 0) found.push(covering({ start, end }, decoded, inside))
  }
  return found
}

/** A row of `xxd`, `hexdump -C`, `od -tx1` or `Format-Hex`: an offset, the bytes, and perhaps the same as text. */
const DUMP_ROW =
  /^0[\dA-Fa-f]{5,15}:? +((?:[\dA-Fa-f]{2}){1,2}(?: (?:[\dA-Fa-f]{2}){1,2}){0,7}(?:(?<=.{23} *[\dA-Fa-f]{2} [\dA-Fa-f]{2}) {1,2}[\dA-Fa-f]{2}(?: [\dA-Fa-f]{2}){0,7})?)(?= |$).*/

/** A row of `od -c`, with four columns for each byte. */
const CHARACTER_ROW = /^0[0-7]{6}((?: {3}[ -~]| {2}\\[0abfnrtv]| [0-3][0-7]{2}){1,16})$/
const ROW = new RegExp(`${CHARACTER_ROW.source}|${DUMP_ROW.source}`, 'gm')

function byteOf(cell: string): string {
  if (cell[1] !== ' ') return String.fromCharCode(Number.parseInt(cell, 8))
  if (cell[2] === ' ') return cell.charAt(3)
  return cell[3] === '0' ? '\0' : '\n'
}

/** What a row shows, as Latin-1. `hexdump` and `od -x`, which put no colon after the offset, swap each two bytes. */
function bytesOf([row, cells, hex = '']: RegExpExecArray): string {
  if (cells) return cells.replace(/.{4}/g, byteOf)
  const isSwapped = /^\w+ +\w{4}\b/.test(row)
  const ordered = isSwapped ? hex.replace(/(\w\w)(\w\w)/g, '$2$1') : hex
  return Buffer.from(ordered.replaceAll(' ', ''), 'hex').toString('latin1')
}

/** Hides every row that holds part of a secret, since each row shows only a few of its characters. */
export function hexDumps(text: string, find: Detector): SensitiveMatch[] {
  if (!/0000[\dA-Fa-f]{0,3}0:? /.test(text)) return []
  let dumped = ''
  const rows = [...text.matchAll(ROW)].map((row) => {
    const from = dumped.length
    dumped += bytesOf(row)
    return { start: row.index, end: row.index + row[0].length, from, to: dumped.length }
  })
  let first = 0
  return find(dumped).map((finding) => {
    while ((rows[first]?.to ?? Infinity) <= finding.start) first++
    let last = first
    while ((rows[last]?.to ?? Infinity) < finding.end) last++
    return covering({ start: rows[first]?.start ?? 0, end: rows[last]?.end ?? 0 }, dumped, [finding])
  })
}
