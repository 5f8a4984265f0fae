import type { Context } from '@deepseek-ai/cordis'
import { methodsOf } from './session.ts'

interface FetchRoute {
  path: string
  methods: string[]
  requestBody: 'buffered'
  fetch(request: Request): Promise<Response>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    /** Only 0.2 asks a browser for a token. */
    connection: {
      authenticatedUrl?(address: string): string
      fetch: { register(route: FetchRoute): void }
    }
    webServer: { port: number | undefined; getOrigin(): string }
    clientModules: { graph(): { entries: { id: string; url: string }[] }; clientPath(id: string): string }
  }
}

export const webAppPort = (ctx: Context): number | undefined => methodsOf(ctx).get('webServer')?.port

/** The token in the address that dsh prints. Whoever has it can get the cookie, and act as the person. */
export function webAppToken(ctx: Context): string | undefined {
  const address = ctx.get('connection')?.authenticatedUrl?.('http://localhost')
  return address && (new URL(address).searchParams.get('token') ?? undefined)
}

/** The scripts that the web page loads, each under the name of its package. */
export function pageBundles(ctx: Context): { id: string; file: string }[] {
  const modules = ctx.get('clientModules')
  return modules?.graph().entries.map(({ id }) => ({ id, file: modules.clientPath(id) })) ?? []
}

/** A read of the variable, as in `$DSH_WEB_URL`, `%DSH_WEB_URL%`, `process.env.DSH_WEB_URL` and `getenv("DSH_WEB_URL")`. */
const ADDRESS_VARIABLE = /(?:\$\{?|%|env(?:iron)?\W{1,3}(?:get\W{1,2})?)DSH_WEB_URL\b/i

const LOOPBACK_PORT = /(?:localhost|127(?:\.\d{1,3}){1,3}|0\.0\.0\.0|\[::1?\]):(\d+)/gi

/** Whether text holds the address of dsh's own web app. On 0.1, its API obeys any caller on this machine. */
export function namesWebApp(text: string, port: number | undefined): boolean {
  if (ADDRESS_VARIABLE.test(text)) return true
  return port !== undefined && [...text.matchAll(LOOPBACK_PORT)].some((match) => Number(match[1]) === port)
}
