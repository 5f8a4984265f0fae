import { distance } from 'fastest-levenshtein'
import type { Language } from './stop-message.ts'

// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const TERMINAL_CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g

/** Text from outside, made safe for a terminal: escape sequences and direction overrides become visible. */
export const printable = (text: string): string =>
  text
    .replaceAll('\r\n', '\n')
    .replace(TERMINAL_CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)

/** GitHub Actions obeys a line that starts with `::` or holds `##[`, whoever wrote the text. */
export const withoutWorkflowCommands = (text: string): string =>
  text.replace(/^([^\S\n]*:):/gm, '$1 :').replaceAll('##[', '## [')

const ENCODINGS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' }

/** A file as UTF-8, or as UTF-16 if its byte order mark says so, as Windows PowerShell's does. Undefined for any other. */
export function decodeText(bytes: Buffer): string | undefined {
  try {
    return new TextDecoder(ENCODINGS[bytes.toString('hex', 0, 2)], { fatal: true }).decode(bytes)
  } catch {
    return undefined
  }
}

/** Tells the operator, on dsh's stderr. dsh's own logger prints nothing in either app. */
export const notify = (message: string): void =>
  void process.stderr.write(`supreme: ${withoutWorkflowCommands(printable(message))}\n`)

/** A `notify` that drops a message when it is the same as the last. */
export function notifyUnlessRepeated(): (message: string) => void {
  let last: string | undefined
  return (message) => {
    if (message !== last) notify(message)
    last = message
  }
}

/** The next step after a word that is not one of `known`: the likely spelling, else the choices. */
export function suggest(word: string, known: readonly string[], language: Language = 'en'): string {
  const typed = word.toLowerCase()
  const gap = (candidate: string) =>
    typed.length > 1 && candidate.toLowerCase().startsWith(typed) ? 0 : distance(typed, candidate.toLowerCase())
  const gaps = known.map(gap)
  const least = gaps.reduce((a, b) => Math.min(a, b), Infinity)
  const closest = known[gaps.indexOf(least)]
  if (least <= Math.max(2, word.length / 3))
    return { en: `Did you mean "${closest}"?`, 'zh-CN': `是否想输入“${closest}”？` }[language]
  return { en: `Use one of: ${known.join(', ')}.`, 'zh-CN': `请使用以下之一：${known.join('、')}。` }[language]
}

const MAX_NAMED = 12

/** A list for a message, cut short if it is long. */
export function namesText(names: readonly string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : ''
  return names.slice(0, MAX_NAMED).join(', ') + more
}

/** Cents, or two significant digits for the small amounts that single requests cost. */
export function formatUsd(usd: number): string {
  const digits = usd > 0 && usd < 0.1 ? Math.min(8, 1 - Math.floor(Math.log10(usd))) : 2
  return `$${usd.toFixed(digits).replace(/(\.\d\d\d*?)0+$/, '$1')}`
}

export const formatCount = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',')

export const formatPercent = (share: number): string => `${(share * 100).toFixed(1)}%`

/** `1 rule`, `2 rules`. */
export const counted = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`
