import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { text } from 'node:stream/consumers'
import type { Context } from '@deepseek-ai/cordis'
import { webAppToken } from '../../../lib/dsh/web-app.ts'
import { PANEL_PATH, type PanelReply, type PanelRequest } from '../../../lib/operator/panel-view.ts'
import { messageOf } from '../../../lib/values.ts'
import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import { tryBundle } from '../../health/page-bundle.ts'
import type { ProbeMessage } from '../../probe/evidence.ts'

const QUESTION: PanelRequest = { language: 'en', isOpen: true }

/** To this very process, on loopback. Without an agent it takes no proxy, and leaves no connection open. */
async function ask(url: URL, cookie = '', body?: object) {
  const { request } = url.protocol === 'https:' ? https : http
  // The user's certificate is not for the loopback address that the probe gives dsh.
  const options = { method: body ? 'POST' : 'GET', headers: { cookie }, agent: false, rejectUnauthorized: false }
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, options, resolve).on('error', reject).end(JSON.stringify(body))
  })
  return { status: response.statusCode, headers: response.headers, text: await text(response) }
}

/** Does what a browser does: signs in, loads the page and our script, and asks what the panel asks. */
async function faultOf(ctx: Context, token: string): Promise<string | undefined> {
  const at = (path: string) => new URL(path, ctx.get('webServer')?.getOrigin())
  const cookie = (await ask(at(`/?token=${token}`))).headers['set-cookie']?.[0]?.split(';')[0]
  const page = await ask(at('/'), cookie)
  const entries = ctx.get('clientModules')?.graph().entries ?? []
  const url = entries.find(({ id }) => id === PACKAGE_NAME)?.url
  if (!url || !page.text.includes(`${PACKAGE_NAME}/client.js`)) return "The page does not load the panel's script."

  const script = await ask(at(url), cookie)
  const { fault, thrown } = tryBundle(PACKAGE_NAME, script.text)
  if (fault ?? thrown) return `The panel's script does not start: ${fault ?? thrown}.`

  const answer = await ask(at(PANEL_PATH), cookie, QUESTION)
  if (answer.status !== 200) return `The panel's question gets HTTP ${answer.status}.`
  const reply: PanelReply = JSON.parse(answer.text)
  if ('problem' in reply) return `The panel has no figures: ${reply.problem}`

  const { status } = await ask(at(PANEL_PATH), '', QUESTION)
  return status === 401 ? undefined : `A caller without the browser's cookie is not refused, but gets HTTP ${status}.`
}

/** Undefined where there is no panel: outside the web app, and on 0.1. */
export async function tryWebPanel(ctx: Context): Promise<ProbeMessage['webPanel']> {
  const token = ctx.get('clientModules') && webAppToken(ctx)
  return token ? { fault: await faultOf(ctx, token).catch(messageOf) } : undefined
}
