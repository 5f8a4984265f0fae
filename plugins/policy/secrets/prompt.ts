import type { Context } from '@deepseek-ai/cordis'
import type { ContentBlock, Message } from '../../../lib/dsh/model.ts'
import type { Session } from '../../../lib/dsh/session.ts'
import { isFromPerson, isInstructions } from '../../../lib/dsh/transcript.ts'
import { redact } from '../../../lib/secrets/redact.ts'
import { BoundedMap, getOrSet } from '../../../lib/values.ts'
import type { Audit } from '../../shared/audit.ts'
import type { PolicyConfig } from '../config.ts'
import { languageIn } from '../language.ts'
import { NOTICE } from './notice.ts'
import type { Secrets } from './secrets.ts'

interface Assembly {
  sections: { text: string }[]
  contexts: { text: string }[]
}

declare module '@deepseek-ai/cordis' {
  interface Events {
    'system-prompt/assemble'(
      assembly: Assembly,
      context: { agent?: { session: Session } },
      next: () => Promise<Assembly>,
    ): Promise<Assembly>
  }
}

const REASON = {
  en: (source: string) => `Secrets were hidden from the model in text that ${source} added to the prompt.`,
  'zh-CN': (source: string) => `已对模型隐藏 ${source} 加入提示词的文本中的密钥。`,
}

const MAX_SECTIONS = 256

/**
 * Hides secrets in what dsh and its plugins add to the prompt, such as `AGENTS.md`. A message is redacted once, before
 * it is logged, so every later request and every resume repeats the same bytes.
 */
export function screenPrompt(ctx: Context, config: PolicyConfig, audit: Audit, secrets: Secrets): void {
  if (!config.secrets.redactResults) return

  function screenBlock(block: ContentBlock, session: Session): ContentBlock {
    if (block.type !== 'text') return block
    const findings = secrets.find(block.text, { session, remember: true })
    return findings.length > 0 ? { ...block, text: redact(block.text, findings, secrets.key) } : block
  }

  function screenMessage(message: Message, session: Session): Message {
    if (isFromPerson(message)) return message
    const content = message.content.map((block) => screenBlock(block, session))
    if (content.every((block, index) => block === message.content[index])) return message
    const outcome = 'redacted'
    const language = languageIn(ctx, config, session)
    const reason = REASON[language](message.source.plugin ?? message.source.kind)
    audit({ event: 'sensitive_prompt', sessionId: session.id, outcome }, { rule: 'secret_redacted', outcome, reason })
    return { ...message, content: [...content, { type: 'text', text: `\n${NOTICE[language]}` }] }
  }

  // Outermost, so that it sees what the other listeners add.
  ctx.on(
    'agent/pre-step',
    async ({ agent }, next) => {
      const decision = await next()
      if (decision.kind === 'reject') return decision
      // Without them, the search of a large workspace goes on while the model answers.
      if (decision.messages.some(isInstructions)) await secrets.of(agent.session).explored()
      return { ...decision, messages: decision.messages.map((message) => screenMessage(message, agent.session)) }
    },
    { prepend: true },
  )

  // These are made anew for every request. Each keeps its first redaction, whatever is learned later.
  const sections = new WeakMap<Session, BoundedMap<string, string>>()
  ctx.on('system-prompt/assemble', async (_assembly, { agent }, next) => {
    const assembly = await next()
    if (!agent) return assembly
    const { session } = agent
    const kept = getOrSet(sections, session, () => new BoundedMap(MAX_SECTIONS))
    const screen = <Part extends { text: string }>(part: Part): Part => ({
      ...part,
      text: getOrSet(kept, part.text, () => secrets.redact(part.text, { session })),
    })
    return { ...assembly, sections: assembly.sections.map(screen), contexts: assembly.contexts.map(screen) }
  })
}
