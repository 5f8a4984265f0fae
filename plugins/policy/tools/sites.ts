import { homedir } from 'node:os'
import type { Context } from '@deepseek-ai/cordis'
import { type Place, placeOf, resolvePath } from '../../../lib/command-guard/index.ts'
import { folderAfter } from '../../../lib/command-guard/shell-folder.ts'
import { chosenFolderOf, shellChangeOf, shellIdOf, workingFolderOf } from '../../../lib/dsh/folders.ts'
import { operatorVariables } from '../../../lib/dsh/home.ts'
import { type Session, workspaceOf } from '../../../lib/dsh/session.ts'
import { shellCommandOf } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { failureOf } from '../../../lib/dsh/tool-results.ts'
import { webAppPort } from '../../../lib/dsh/web-app.ts'
import { dshHome, stateDir } from '../../../lib/store/locations.ts'
import { BoundedMap, getOrSet } from '../../../lib/values.ts'
import { onEveryCall } from '../../shared/tool-calls.ts'
import type { Site } from './steps.ts'

const MAX_WORKSPACES = 64

export type SiteOf = (call: ToolCall, session: Session | undefined) => Required<Site>

/** Says where a call acts: in its session's working folder, or in the current folder of a shell that outlasts calls. */
export function trackSites(ctx: Context): SiteOf {
  const places = new BoundedMap<string, Place>(MAX_WORKSPACES)
  const chosenFolders = new WeakMap<Session, string>()
  const shellFolders = new WeakMap<Session, Map<string | undefined, string>>()

  function placeAt(workspace: string): Place {
    const webPort = webAppPort(ctx)
    const known = places.get(workspace)
    if (known && known.webPort === webPort) return known
    // Node's own answer would let a workspace's `.env` call any folder disposable.
    const temps = ['TMPDIR', 'TMP', 'TEMP'].flatMap((name) => operatorVariables(ctx)(name) ?? [])
    const place = placeOf({ workspace, home: homedir(), dshHome: dshHome(), stateDir: stateDir(), temps, webPort })
    places.set(workspace, place)
    return place
  }

  const siteOf: SiteOf = (call, session) => {
    const workspace = workspaceOf(session)
    const place = placeAt(workspace)
    const shellFolder = session && shellFolders.get(session)?.get(shellIdOf(call))
    if (shellFolder) return { place, cwd: shellFolder }
    const chosen = session && getOrSet(chosenFolders, session, () => chosenFolderOf(ctx, session))
    const folder = workingFolderOf(ctx, session, chosen)
    return { place, cwd: folder === workspace ? place.workspace : resolvePath(folder, place) }
  }

  ctx.on('session/event', (session, { type }) => {
    if (type === 'working-directory/change') chosenFolders.delete(session)
    // A place knows which files are in force. Between turns, `compose` can add one and a person can link one.
    if (type === 'turn/start') places.clear()
  })

  onEveryCall(ctx, 'tools/result', (call, result) => {
    const session = call.agent?.session
    const change = shellChangeOf(call, result)
    if (!session || !change) return
    const site = siteOf(call, session)
    const folders = getOrSet(shellFolders, session, () => new Map())
    const shell = shellCommandOf(call)
    // A terminal does not say how a command ended.
    const succeeded = call.name !== 'terminal_send' && !failureOf(call, result)
    if (change.kind === 'opened') folders.set(change.id, resolvePath(change.folder, site.place, site.cwd))
    else if (change.kind === 'ran' && shell)
      folders.set(change.id, folderAfter({ ...shell, succeeded }, site.place, site.cwd))
    else folders.delete(change.id)
  })

  return siteOf
}
