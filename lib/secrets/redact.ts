import { findSensitive, type SensitiveMatch } from './detect.ts'

const MARK = 'REDACTED-BY-SUPREME'
const PLACEHOLDER = new RegExp(`${MARK}:[\\w-]`)

/** Whether text holds a placeholder that `redact` made, in this process or any other. */
export const hasPlaceholder = (text: string): boolean => PLACEHOLDER.test(text)

/** Replaces findings, by default the secrets, with placeholders. Every line keeps its number. */
export function redact(text: string, findings: readonly SensitiveMatch[] = findSensitive(text)): string {
  let redacted = ''
  let copied = 0
  for (const { label, start, end } of findings) {
    const placeholder = `[${MARK}:${label.replace(/[^\w-]/g, '_')}]`
    redacted += text.slice(copied, start) + text.slice(start, end).replace(/[^\r\n]+/g, placeholder)
    copied = end
  }
  return redacted + text.slice(copied)
}
