import { statSync } from 'node:fs'
import type { Context } from '@deepseek-ai/cordis'
import { methodsOf, type Session, workspaceOf } from './session.ts'
import { textArgument, toolKind } from './tool-catalog.ts'
import type { ToolCall, ToolExecution, ToolResult } from './tool-pipeline.ts'
import { textField } from './tool-results.ts'

declare module '@deepseek-ai/cordis' {
  interface Context {
    workingDirectory: { get(session: Session): string }
  }
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

/** The folder that a session last went to, which may be gone. Asking costs a third of a whole tool call. */
export const chosenFolderOf = (ctx: Context, session: Session | undefined): string =>
  (session && methodsOf(ctx).get('workingDirectory')?.get(session)) ?? workspaceOf(session)

/**
 * Where a session's relative paths start. On 0.2 an agent may leave its workspace, and dsh takes it back there once
 * the folder that it went to is gone.
 */
export function workingFolderOf(
  ctx: Context,
  session: Session | undefined,
  folder = chosenFolderOf(ctx, session),
): string {
  const workspace = workspaceOf(session)
  return folder === workspace || isFolder(folder) ? folder : workspace
}

/**
 * Names the shell that a command goes to. Some shells outlast the call, and so keep their own folder: a terminal,
 * and the one behind `bash` and `pwsh` in the minimal profiles.
 */
export function shellIdOf(call: ToolCall): string | undefined {
  if (toolKind(call) !== 'shell') return undefined
  return call.name === 'terminal_send' ? textArgument(call, 'sessionId') : call.name
}

/** `ran` leaves the shell wherever the command went. After `closed`, its next command starts a new one. */
export type ShellChange = { id: string } & ({ kind: 'opened'; folder: string } | { kind: 'ran' | 'closed' })

const RESET_NOTICE = /shell was reset; the next \w+ call starts [^\n]*$/

/** What a finished call did to a shell that outlasts it. */
export function shellChangeOf(call: ToolExecution, result: ToolResult): ShellChange | undefined {
  const opened = call.name === 'terminal_open' && textField(result, 'sessionId')
  if (opened) return { id: opened, kind: 'opened', folder: textArgument(call, 'cwd') ?? '.' }
  const id = shellIdOf(call)
  if (id === undefined) return undefined
  if (call.name === 'terminal_send') return result.isError ? undefined : { id, kind: 'ran' }
  if (call.signal.aborted) return { id, kind: 'closed' }
  // Only the lasting shell answers in plain text.
  if (result.isError || typeof result.value !== 'string') return undefined
  return { id, kind: RESET_NOTICE.test(result.value.slice(-200)) ? 'closed' : 'ran' }
}
