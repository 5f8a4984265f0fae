import type { Context } from '@deepseek-ai/cordis'
import { pluginMessage } from '../../../lib/dsh/model.ts'
import type { Session } from '../../../lib/dsh/session.ts'
import type { ToolExecution } from '../../../lib/dsh/tool-pipeline.ts'
import type { Localized } from '../../../lib/stop-message.ts'
import { onEveryCall } from '../../shared/tool-calls.ts'
import { Config, type PolicyConfig } from '../config.ts'
import { languageIn } from '../language.ts'

/** A model that takes a placeholder for the file's content sets out to repair the file. */
export const NOTICE: Localized = {
  en:
    'Secret values were hidden from you above, each by a bracketed placeholder. The files are untouched and still ' +
    'hold the real values. Equal placeholders hide equal values. A placeholder does not work as the value: edit ' +
    'around it, and let programs read the value from its file or variable.',
  'zh-CN':
    '上文中的密钥值已对你隐藏，各以方括号占位符代替。文件未被改动，其中仍是真实值。相同的占位符代表相同的值。' +
    '占位符不能当作真实值使用：请只编辑其周围的内容，并让程序从文件或环境变量中读取该值。',
}

/** Tells a session's model what placeholders are: after its first redacted result, and again after a compaction. */
export function noticeGiver(ctx: Context, config: PolicyConfig): (execution: ToolExecution) => void {
  const told = new WeakSet<Session>()
  const due = new WeakSet<ToolExecution>()
  ctx.on('session/event', (session, { type }) => {
    if (type === 'compaction/end') told.delete(session)
  })
  onEveryCall(ctx, 'tools/post-execute', async (execution, _result, next) => {
    const decision = await next()
    const session = execution.agent?.session
    if (!session || !due.has(execution) || told.has(session)) return decision
    told.add(session)
    const notice = pluginMessage(Config.row, NOTICE[languageIn(ctx, config, session)])
    return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), notice] }
  })
  return (execution) => void due.add(execution)
}
