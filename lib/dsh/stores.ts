/** dsh's JSON stores: `ROOT/NAME.json`, each read as its plugin loads. */
import { isRecord } from '../values.ts'
import type { Line } from './line.ts'

export const STORAGE_MODULE = 'dsh-storage-json'
export const WORKSPACE_MODULE = 'dsh-workspace'

export interface Store {
  name: string
  /** The plugin that fails to load over a fault in it. */
  module: string
  /** Left out where both lines read it. */
  line?: Line
  /** It holds nothing that dsh cannot work out again. */
  isCache?: true
}

export const STORES: readonly Store[] = [
  { name: 'workspace', module: WORKSPACE_MODULE },
  { name: 'message_feedback', module: 'dsh-message-feedback', line: '0.1' },
  { name: 'session_projcache', module: 'dsh-session-projection-cache', line: '0.1', isCache: true },
  { name: 'schedule', module: 'dsh-schedule', line: '0.2' },
]

/** Whether a parsed file has the frame that dsh puts around every store. */
export const isStoreOf = (name: string, json: unknown): boolean =>
  isRecord(json) && isRecord(json.unit) && json.unit.name === name && isRecord(json.tables)

interface Workspace {
  path: string
  sessionIds: string[]
}

interface WorkspaceStore {
  global: { initialized: boolean; workspaceIds: string[]; pendingMutation?: { workspaceId: string } }
  tables: { workspaces?: Record<string, Workspace> }
}

/** Whether a workspace store has the shapes that `mendWorkspaces` works on. dsh judges the rest. */
export function isWorkspaceStore(json: unknown): json is WorkspaceStore {
  if (!isRecord(json) || !isRecord(json.global) || !isRecord(json.tables)) return false
  const isWorkspace = (record: unknown) => isRecord(record) && Array.isArray(record.sessionIds)
  return Array.isArray(json.global.workspaceIds) && Object.values(json.tables.workspaces ?? {}).every(isWorkspace)
}

/**
 * Makes a workspace store agree with itself, as dsh demands, and says what did not. It changes the store, and keeps
 * every folder and session: of two records of one folder, the first takes the sessions of both.
 */
export function mendWorkspaces({ global, tables: { workspaces = {} } }: WorkspaceStore): string[] {
  const faults: string[] = []
  const pending = global.pendingMutation?.workspaceId
  if (pending !== undefined && global.workspaceIds.includes(pending)) {
    faults.push(`The workspace ${pending} is listed, yet marked as half made or half deleted.`)
    delete global.pendingMutation
  }
  const order = new Set<string>()
  for (const id of global.workspaceIds) {
    if (order.has(id)) faults.push(`The workspace ${id} is listed twice.`)
    else if (Object.hasOwn(workspaces, id)) order.add(id)
    else faults.push(`The workspace ${id} is listed, but has no record.`)
  }
  // dsh itself deletes the record that is marked, and lists the others when it first starts.
  const unlisted = Object.keys(workspaces).filter((id) => !order.has(id) && id !== pending)
  if (global.initialized) faults.push(...unlisted.map((id) => `The workspace ${id} has a record, but is not listed.`))

  const byFolder = new Map<string, Workspace>()
  const sessions = new Set<string>()
  const kept: string[] = []
  for (const id of [...order, ...unlisted]) {
    const workspace = workspaces[id] as Workspace
    const own = workspace.sessionIds.filter((session) => !sessions.has(session) && sessions.add(session))
    if (own.length < workspace.sessionIds.length) faults.push(`The workspace ${id} holds a session that is held twice.`)
    workspace.sessionIds = own
    const first = byFolder.get(workspace.path)
    if (first) {
      faults.push(`The workspace ${id} is a second one for ${workspace.path}.`)
      first.sessionIds.push(...own)
      delete workspaces[id]
    } else {
      byFolder.set(workspace.path, workspace)
      kept.push(id)
    }
  }
  global.workspaceIds = kept
  return faults
}
