import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Context } from '@deepseek-ai/cordis'
import { notify } from '../text.ts'
import { messageOf } from '../values.ts'

interface PageExtension {
  /** A package that declares `dsh.client`, with an `index.js` that does nothing and the page's `client.js`. */
  folder: string
  path: string
  answer(request: Request): Promise<Response>
}

/** dsh joins all scripts into a few, so one that is cut short would take the whole page down. */
function assertWhole(file: string): void {
  const source = readFileSync(file, 'utf8')
  if (!source.includes('__ModuleLoader__')) throw new Error(`${file} is not a script for dsh's page`)
  ;new (process.getBuiltinModule('vm').Script)(source)
}

/**
 * The page loads the script of each package that a row names, but not by a subpath, as our rows do. So the package
 * gets an entry in memory. As a `group`, it is left out of dsh's lists of plugins.
 */
async function addScript(ctx: Context, folder: string): Promise<void> {
  assertWhole(join(folder, 'client.js'))
  const loader = ctx.root.get('loader')
  const entry = { id: 'supreme-panel', name: pathToFileURL(join(folder, 'index.js')).href, group: true }
  ctx.effect(() => () => loader?.remove(entry.id))
  await loader?.create(entry)
}

/** Adds a script to dsh's web page, and answers it. Not on 0.1, whose channel is open to the agent. */
export function extendWebPage(ctx: Context, { folder, path, answer }: PageExtension): void {
  ctx.inject(['connection', 'clientModules'], async (web) => {
    if (!web.connection.authenticatedUrl) return
    try {
      web.connection.fetch.register({ path, methods: ['POST'], requestBody: 'buffered', fetch: answer })
      await addScript(web, folder)
    } catch (error) {
      notify(`The web page has no panel, and the policy still holds. The cause: ${messageOf(error)}`)
    }
  })
}
