import { useSyncExternalStore } from 'react'
import type { Answer } from '../lib/operator/panel-view.ts'
import { App, type SlotProps } from './app.tsx'
import css from './style.css'

/** The context that dsh's page gives a plugin, as far as we use it. */
interface PageContext {
  inject(services: string[], use: (ctx: PageContext) => void): void
  effect(start: () => () => void): void
  on(event: 'command/executed', listener: (sessionId: string, name: string, answer: Answer) => void): () => void
  locale: { subscribe(notify: () => void): () => void; getSnapshot(): { active: string } }
  slots: {
    inject(slot: string, register: () => unknown): void
    register(options: { name: string; id: string }, component: (props: SlotProps) => unknown): unknown
  }
}

const SLOT = 'sidebar.footer.action'

function mount(ctx: PageContext): void {
  ctx.effect(() => {
    const style = Object.assign(document.createElement('style'), { textContent: css })
    document.head.append(style)
    return () => style.remove()
  })
  const watchLocale = (notify: () => void) => ctx.locale.subscribe(notify)
  const onAnswer = (listener: (answer: Answer) => void) =>
    ctx.on('command/executed', (_sessionId, name, answer) => name === 'supreme' && listener(answer))

  function Slot(props: SlotProps) {
    const locale = useSyncExternalStore(watchLocale, () => ctx.locale.getSnapshot().active)
    return <App {...props} language={locale.startsWith('zh') ? 'zh-CN' : 'en'} onAnswer={onAnswer} />
  }
  ctx.slots.inject(SLOT, () => ctx.slots.register({ name: SLOT, id: 'supreme' }, Slot))
}

/** dsh shows only an error screen if a plugin throws here or waits for a service, so the work is done in a child. */
export function apply(ctx: PageContext): void {
  ctx.inject(['slots', 'locale'], mount)
}
