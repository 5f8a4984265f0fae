import { isRecord } from '../values.ts'
import { programOf, shellCommandOf, toolKind } from './tool-catalog.ts'
import type { ToolCall } from './tool-pipeline.ts'

/** A command that goes on working after its call has returned. */
export const outlivesCall = (call: ToolCall): boolean =>
  toolKind(call) === 'shell' &&
  (call.name === 'terminal_send' || (isRecord(call.arguments) && call.arguments.run_in_background === true))

/** `web_fetch` reports an HTTP error as a success. */
export const isHttpFailure = (value: unknown): boolean => isRecord(value) && Number(value.statusCode) >= 300

const WAITING_TOOLS = [
  'ask_user_question',
  'exit_plan_mode',
  'job_list',
  'job_output',
  'list_agents',
  'terminal_read',
  'wait_agent',
]

/** Such as `sleep 5`, `time.sleep(5)`, `kubectl wait` and `gh run watch`, but not `--watch=false` or `sleep.test.ts`. */
const WAITING_WORDS = /(?<![\w-])(?:(?:start-)?sleep|wait(?:-[\w.-]+)?|watch|settimeout|timeout\s+\/t)[\s(]/i

/** It lets time pass, or looks at something that runs by itself. */
export const waits = (call: ToolCall): boolean =>
  WAITING_TOOLS.includes(call.name) || WAITING_WORDS.test(shellCommandOf(call)?.command ?? programOf(call) ?? '')
