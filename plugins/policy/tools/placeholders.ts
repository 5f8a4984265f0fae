import type { Part } from '../../../lib/command-guard/index.ts'
import { mayChangeFiles } from '../../../lib/dsh/tool-catalog.ts'
import { hasPlaceholder } from '../../../lib/secrets/redact.ts'
import type { Localized } from '../../../lib/stop-message.ts'
import { isLoopback } from '../../../lib/values.ts'
import type { CallCheck, CallFacts, Violation } from './facts.ts'

const ADVICE = {
  en: 'Edit only the text around the placeholder, or copy the value with a command that does not print it.',
  'zh-CN': '请只编辑占位符以外的内容，或用不输出该值的命令来复制它。',
}

const refusal = (what: Localized): Violation => ({
  decision: 'deny',
  rule: 'redacted_placeholder',
  reason: { en: `${what.en} ${ADVICE.en}`, 'zh-CN': what['zh-CN'] + ADVICE['zh-CN'] },
  forPerson: what,
})

const intoFile = (path: string) =>
  refusal({
    en: `The call would write a placeholder, which only hides a secret, where ${path} needs the real value.`,
    'zh-CN': `该调用会把仅用于隐藏密钥的占位符写入 ${path}，而该文件需要真实值。`,
  })

const INTO_UNKNOWN = refusal({
  en: 'The call holds a placeholder, which only hides a secret, and may store it in place of the real value.',
  'zh-CN': '该调用含有仅用于隐藏密钥的占位符，可能会用它替换真实值。',
})

/** Programs that keep their arguments nowhere but in the files that the guard sees them write. */
const TRANSPARENT =
  /^(?:|echo|printf|cat|tee|e?grep|rg|sed|curl|wget|https?|write-(?:host|output)|(?:set|add)-content|out-file|select-string|invoke-(?:webrequest|restmethod))$/

const mayStore = (part: Part, hasHeredoc: boolean) =>
  !part.hosts.every(isLoopback) ||
  (!part.wrapper &&
    !TRANSPARENT.test(part.program) &&
    (hasPlaceholder(part.text) || (hasHeredoc && !/^(?:cd|mkdir)$/.test(part.program))))

/** Whether all that the call can do with its text is to write the files that it names. */
function isTransparent({ kind, command }: CallFacts): boolean {
  if (!command) return kind === 'write'
  const { parts } = command.analysis
  // Then it is in a heredoc or a variable, where any program may get it.
  const isOutsideWords = !parts.some(({ text }) => hasPlaceholder(text))
  return !parts.some((part) => mayStore(part, isOutsideWords))
}

/**
 * A placeholder may be quoted in a report, a search or a request to this machine, but must not take a secret's place.
 * This holds even with redaction off, since a resumed session may carry placeholders.
 */
export const placeholderCheck = (): CallCheck => (facts) => {
  const { call, kind, scan, steps } = facts
  if (kind === 'delegate' || kind === 'message' || !mayChangeFiles(call) || !hasPlaceholder(scan.text)) return []
  const written = steps.flatMap(({ effects }) => effects.filter(({ access }) => access === 'write'))
  const kept = written.find(({ path }) => facts.knowledge().holdsSecret(path))
  if (kept) return [intoFile(kept.path)]
  const isUnresolved = written.some(({ path }) => /[$*‹(]/.test(path))
  return isTransparent(facts) && !isUnresolved ? [] : [INTO_UNKNOWN]
}
