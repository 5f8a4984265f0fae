import { homedir } from 'node:os'
import type { Context } from '@deepseek-ai/cordis'
import { isUnknown, judgeCommand, type Place, placeOf, resolvePath } from '../../../lib/command-guard/index.ts'
import { isFolder, shellChangeOf, shellIdOf, workingFolderOf } from '../../../lib/dsh/folders.ts'
import { type Session, workspaceOf } from '../../../lib/dsh/session.ts'
import { shellCommandOf } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { webAppPort } from '../../../lib/dsh/web-app.ts'
import { dshHome, stateDir } from '../../../lib/store/locations.ts'
import { BoundedMap, getOrSet } from '../../../lib/values.ts'
import type { Site } from './steps.ts'

const MAX_WORKSPACES = 64

export type SiteOf = (call: ToolCall, session: Session | undefined) => Required<Site>

/** Says where a call acts: in its session's working folder, or in the current folder of a shell that outlasts calls. */
export function trackSites(ctx: Context): SiteOf {
  const places = new BoundedMap<string, Place>(MAX_WORKSPACES)
  const shellFolders = new WeakMap<Session, Map<string | undefined, string>>()

  function placeAt(workspace: string): Place {
    const webPort = webAppPort(ctx)
    const known = places.get(workspace)
    if (known && known.webPort === webPort) return known
    const place = placeOf({ workspace, home: homedir(), dshHome: dshHome(), stateDir: stateDir(), webPort })
    places.set(workspace, place)
    return place
  }

  const siteOf: SiteOf = (call, session) => {
    const workspace = workspaceOf(session)
    const place = placeAt(workspace)
    const shellFolder = session && shellFolders.get(session)?.get(shellIdOf(call))
    if (shellFolder) return { place, cwd: shellFolder }
    const folder = workingFolderOf(ctx, session)
    return { place, cwd: folder === workspace ? place.workspace : resolvePath(folder, place) }
  }

  /** A `cd` to a folder that does not exist has failed, and left the shell where it was. */
  function folderAfter(call: ToolCall, { place, cwd }: Required<Site>): string {
    const shell = shellCommandOf(call)
    const end = shell ? judgeCommand(shell.command, shell.shell, place, cwd).endCwd : cwd
    return isUnknown(end) || isFolder(end) ? end : cwd
  }

  // A place knows which files are in force, and `compose` can add one without a reload.
  ctx.on('session/event', (_session, { type }) => {
    if (type === 'turn/start') places.clear()
  })

  ctx.on('tools/result', (call, result) => {
    const session = call.agent?.session
    const change = shellChangeOf(call, result)
    if (!session || !change) return
    const site = siteOf(call, session)
    const folders = getOrSet(shellFolders, session, () => new Map())
    if (change.kind === 'opened') folders.set(change.id, resolvePath(change.folder, site.place, site.cwd))
    else if (change.kind === 'ran') folders.set(change.id, folderAfter(call, site))
    else folders.delete(change.id)
  })

  return siteOf
}
