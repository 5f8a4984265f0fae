import type { Context } from '@deepseek-ai/cordis'
import { pluginMessage, textOf } from '../../../lib/dsh/model.ts'
import type { Session } from '../../../lib/dsh/session.ts'
import { isFromPerson, visibleMessages } from '../../../lib/dsh/transcript.ts'
import { Config } from '../config.ts'
import { type Group, render } from './selection.ts'

/**
 * Shows each task's selection in a message after the task. The system prompt and the history stay as they were,
 * so the provider's cache holds; and a message is no template, so `{{x}}` is only text.
 */
export function injectSelections(ctx: Context, selectFor: (session: Session, task: string) => Group[]): void {
  const selections = new WeakMap<Session, Group[]>()
  const compacted = new WeakSet<Session>()
  const ourKind = pluginMessage(Config.row, '').source.kind

  const shownIn = (session: Session) =>
    visibleMessages(session)
      .flatMap(({ source, content }) => (source.kind === ourKind ? textOf(content) : []))
      .join('')

  ctx.on('session/event', (session, { type }) => {
    if (type === 'compaction/end') compacted.add(session)
  })

  ctx.on(
    'agent/pre-step',
    async ({ agent: { session } }, next) => {
      const decision = await next()
      if (decision.kind === 'reject') return decision
      const task = decision.messages.filter(isFromPerson).map(({ content }) => textOf(content))
      if (task.length > 0) selections.set(session, selectFor(session, task.join('\n')))
      const mayBeMissing = compacted.delete(session) || task.length > 0
      const text = mayBeMissing && render(selections.get(session) ?? [], shownIn(session))
      return text ? { ...decision, messages: [...decision.messages, pluginMessage(Config.row, text)] } : decision
    },
    // Outermost, to see what a compaction in this very step has left.
    { prepend: true },
  )
}
