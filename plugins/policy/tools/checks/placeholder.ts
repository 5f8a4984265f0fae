import { mayChangeFiles } from '../../../../lib/dsh/tool-catalog.ts'
import { hasPlaceholder } from '../../../../lib/secrets/redact.ts'
import type { Check } from '../facts.ts'
import type { Violation } from '../violation.ts'

const WRITES_PLACEHOLDER: Violation = {
  decision: 'deny',
  rule: 'redacted_placeholder',
  reason: {
    en: 'The call holds a placeholder that hides a secret from you; the file still has the real value, and this would destroy it. Edit only the text around the placeholder, or copy the value with a command that does not print it.',
    'zh-CN':
      '该调用含有用于隐藏密钥的占位符；文件中仍是真实值，写入占位符会将其破坏。请只编辑占位符以外的内容，或用不输出该值的命令来复制它。',
  },
}

/** Holds even with redaction off, since a resumed session may carry placeholders. Prompts to other agents may quote one. */
export const placeholderCheck =
  (): Check =>
  ({ call, kind, scan }) =>
    kind !== 'delegate' && kind !== 'message' && mayChangeFiles(call) && hasPlaceholder(scan.text)
      ? [WRITES_PLACEHOLDER]
      : []
