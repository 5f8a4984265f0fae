import type { Context } from '@deepseek-ai/cordis'
import * as v from 'valibot'
import { startingRoute } from '../../lib/dsh/launch.ts'
import { sessionById } from '../../lib/dsh/session.ts'
import { type PanelFacts, panelView } from '../../lib/operator/panel.ts'
import type { PanelReply, PanelRequest } from '../../lib/operator/panel-view.ts'
import { limitsOf } from '../../lib/spend/standing.ts'
import { stateDir } from '../../lib/store/locations.ts'
import { messageOf, parseJson } from '../../lib/values.ts'
import { noteBrowser } from './language.ts'
import { answer, type Chat, type Operations, policyOf } from './slash-command.ts'

const word = v.pipe(v.string(), v.maxLength(500))

const Asked = v.object({
  language: v.picklist(['en', 'zh-CN']),
  sessionId: v.optional(word),
  isOpen: v.boolean(),
  words: v.optional(v.pipe(v.tupleWithRest([v.literal('allow')], word), v.maxLength(10))),
})

function factsOf(chat: Chat): PanelFacts {
  const { ctx, accounts, config, session, sessionId, language } = chat
  const standing = accounts.standing(session ?? sessionId)
  return {
    language,
    stateDir: stateDir(),
    today: standing.today,
    limits: limitsOf(standing, [policyOf(chat)]),
    warnAt: config.budget.warnAt,
    chat: standing.session?.spend,
    lastDays: accounts.lastDays,
    startingRoute: startingRoute(ctx),
    refusalOf: (route) => accounts.refusalOf(route, session),
  }
}

function replyTo(ctx: Context, operations: Operations, request: PanelRequest): PanelReply {
  const { language, sessionId, isOpen, words } = request
  noteBrowser(language, sessionId)
  const chat = { ...operations, ctx, language, sessionId, session: sessionById(ctx, sessionId) }
  const done = words && answer(words, chat)
  try {
    return { answer: done, view: panelView(factsOf(chat), isOpen) }
  } catch (error) {
    return { answer: done, problem: messageOf(error) }
  }
}

/** Answers the panel in dsh's web page. dsh has checked the cookie and the origin. */
export async function answerPanel(ctx: Context, operations: Operations, request: Request): Promise<Response> {
  const asked = parseJson(await request.text())
  if (!v.is(Asked, asked)) return new Response('This is not a request of the panel.', { status: 400 })
  return Response.json(replyTo(ctx, operations, asked))
}
