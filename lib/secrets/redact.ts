import { findSensitive, type SensitiveMatch } from './detect.ts'
import { CONTEXT_LABELS, textAt } from './detector.ts'

const MARK = 'REDACTED-BY-SUPREME'
const PLACEHOLDER = new RegExp(`${MARK}:[\\w-]`)
const TAG_LENGTH = 10

/** Whether text holds a placeholder that `redact` made, in this process or any other. */
export const hasPlaceholder = (text: string): boolean => PLACEHOLDER.test(text)

/** Gives the key from which placeholders get their tags. It is asked only when there is something to hide. */
export type TagKey = () => string

let randomKey: string | undefined

/** Tags that last as long as the process. */
export const processKey: TagKey = () => {
  randomKey ??= crypto.randomUUID()
  return randomKey
}

/** Equal for equal values. Without the key, a guess at the value cannot be checked against it. */
export function placeholderOf(value: string, label: string, key: TagKey = processKey): string {
  const tag = process.getBuiltinModule('node:crypto').createHmac('sha256', key()).update(value).digest('hex')
  const what = CONTEXT_LABELS.includes(label) ? 'secret' : label.replace(/[^\w-]/g, '_')
  return `[${MARK}:${what}-${tag.slice(0, TAG_LENGTH)}]`
}

/** Replaces findings, by default the secrets, with placeholders. Every line keeps its number. */
export function redact(text: string, findings: readonly SensitiveMatch[] = findSensitive(text), key?: TagKey): string {
  let redacted = ''
  let copied = 0
  for (const finding of findings) {
    const hidden = textAt(text, finding).replace(/[^\r\n]+/g, (line) => placeholderOf(line, finding.label, key))
    redacted += text.slice(copied, finding.start) + hidden
    copied = finding.end
  }
  return redacted + text.slice(copied)
}
