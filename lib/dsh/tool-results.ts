import { isRecord } from '../values.ts'
import { toolKind } from './tool-catalog.ts'
import type { ToolCall, ToolResult } from './tool-pipeline.ts'

/** How the text of a shell's result ends when the command did not go well. */
const BAD_ENDINGS = [
  // [exit code: 2]    [Command finished with exit code 2]
  String.raw`\[(?:exit code:|Command finished with exit code) -?[1-9]\d*\]`,
  // [timed out after 500ms]    [killed by signal: SIGKILL]
  String.raw`\[(?:timed out after \d+ms|killed by signal: \w+)\]`,
]
const BAD_ENDING = new RegExp(`(?:${BAD_ENDINGS.join('|')})\\s*$`)

export const endsBadly = (output: string): boolean => BAD_ENDING.test(output.slice(-60))

/** Why a call failed, if it did. dsh reports a command's bad exit, timeout or sandbox denial as a success. */
export function failureOf(call: ToolCall, result: ToolResult): string | undefined {
  if (result.isError) return result.error.info?.code ?? 'TOOL_ERROR'
  if (toolKind(call) !== 'shell') return undefined
  const { value } = result
  if (typeof value === 'string') return endsBadly(value) ? 'EXIT_CODE' : undefined
  if (!isRecord(value)) return undefined
  if (value.timedOut) return 'TIMEOUT'
  if (isRecord(value.sandbox) && value.sandbox.denied) return 'SANDBOX_DENIED'
  return value.exitCode ? 'EXIT_CODE' : undefined
}

/** `web_fetch` reports an HTTP error as a success. */
export const isHttpFailure = (value: unknown): boolean => isRecord(value) && Number(value.statusCode) >= 300

/** The files in which a shell tool keeps output too long for its result. */
export function spillFilesOf(call: ToolCall, result: ToolResult): string[] {
  if (result.isError || toolKind(call) !== 'shell' || !isRecord(result.value)) return []
  return [result.value.stdout, result.value.stderr].flatMap((stream) =>
    isRecord(stream) && typeof stream.spillPath === 'string' ? [stream.spillPath] : [],
  )
}

export function textField(result: ToolResult, key: string): string | undefined {
  const field = !result.isError && isRecord(result.value) ? result.value[key] : undefined
  return typeof field === 'string' ? field : undefined
}

/** The job that a call left running: asked for in the background or, on 0.2, moved there when it timed out. */
export const jobOf = (result: ToolResult): string | undefined => textField(result, 'jobId')

/** A command that goes on working after its call has returned. */
export const outlivesCall = (call: ToolCall, result: ToolResult): boolean =>
  toolKind(call) === 'shell' && (call.name === 'terminal_send' || jobOf(result) !== undefined)

/** The value of a file search, with only the hits whose path passes `keep`. */
export function filterSearch(value: unknown, keep: (path: string) => boolean): unknown {
  if (!isRecord(value)) return value
  if (Array.isArray(value.matches)) return { ...value, matches: value.matches.filter(({ path }) => keep(path)) }
  return Array.isArray(value.paths) ? { ...value, paths: value.paths.filter(keep) } : value
}
