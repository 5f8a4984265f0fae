import { bareToolName, filePathsOf, programOf, shellCommandOf, toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { isRecord } from '../../../lib/values.ts'
import {
  type Analysis,
  type Effect,
  judgeCode,
  judgeCommand,
  judgePath,
  type Part,
  type Place,
  resolvePath,
  stopOf,
} from '../guard/index.ts'
import type { ToolConfig } from './settings.ts'

/** One thing that a call does: a part of a command, or a file that it names. */
export interface Step extends Pick<Part, 'paths' | 'effects' | 'stops'> {
  /** The command, where the step is one. */
  text?: string
}

export interface Reading {
  /** Never empty, so that a rule on the tool alone has something to match. */
  steps: readonly Step[]
  /** The command as typed, and what the guard made of it. */
  command?: { line: string; analysis: Analysis }
}

type ArgumentNames = Pick<ToolConfig, 'commandArgs' | 'pathArgs'>

const plainStep = (step: Partial<Step> = {}): Step => ({ paths: [], effects: [], stops: [], ...step })

function fileStep(written: string, access: 'read' | 'write', place: Place): Step {
  const path = resolvePath(written, place)
  const stop = judgePath(written, access, place)
  return { paths: [path], effects: [{ access, path }], stops: stop ? [stop] : [] }
}

const commandReading = (line: string, analysis: Analysis): Reading => ({
  steps: analysis.parts.length > 0 ? analysis.parts : [plainStep({ text: line })],
  command: { line, analysis },
})

const RUNS_COMMANDS = /bash|shell|terminal|(?:run|exec|execute)_?(?:command|cmd)|^exec$/i
const CHANGES_FILES = /write|edit|patch|create|append|move|rename|delete|remove/i

/** The path of another vendor's tool may be on another machine, so only stops that name our own files hold. */
function foreignFileStep(written: string, tool: string, place: Place): Step {
  const step = fileStep(written, CHANGES_FILES.test(tool) ? 'write' : 'read', place)
  return { ...step, stops: step.stops.filter(({ rule }) => rule === 'self-protection' || rule === 'read-credentials') }
}

/** For a tool that dsh does not ship. Its `command` may be SQL or a verb, so the guard speaks only if the name says shell. */
function foreignReading({ name, arguments: args }: ToolCall, place: Place, names: ArgumentNames): Reading {
  const tool = bareToolName(name)
  const valuesOf = (keys: string[]) =>
    keys.flatMap((key) => (isRecord(args) ? args[key] : [])).filter((value) => typeof value === 'string')
  const files = valuesOf(names.pathArgs).map((path) => foreignFileStep(path, tool, place))
  const line = valuesOf(names.commandArgs).join('\n')
  if (!line) return { steps: files.length > 0 ? files : [plainStep()] }
  const reading = commandReading(line, judgeCommand(line, /pwsh|powershell/i.test(name) ? 'pwsh' : 'bash', place))
  if (RUNS_COMMANDS.test(tool))
    return { ...reading, steps: [...reading.steps, ...files.map((file) => ({ ...file, text: line }))] }
  const paths = files.flatMap((file) => file.paths)
  return { steps: reading.steps.map(({ text }) => plainStep({ text, paths })) }
}

export function readCall(call: ToolCall, place: Place, names: ArgumentNames): Reading {
  const kind = toolKind(call)
  if (!kind) return foreignReading(call, place, names)
  const shell = shellCommandOf(call)
  if (shell) return commandReading(shell.command, judgeCommand(shell.command, shell.shell, place, shell.workdir))
  const paths = filePathsOf(call)
  if (kind === 'write' && paths.length > 0) return { steps: paths.map((path) => fileStep(path, kind, place)) }
  // A search that names no folder reads the workspace.
  if (kind === 'read') return { steps: (paths.length > 0 ? paths : ['.']).map((path) => fileStep(path, kind, place)) }
  const program = programOf(call)
  const stop = kind === 'plugin' ? stopOf('cordis-run', call.name) : program && judgeCode(program)
  return { steps: [plainStep({ stops: stop ? [stop] : [] })] }
}

export const effectKey = ({ access, path }: Effect): string => `${access} ${path}`

/** Everything that the steps do, in terms that survive rewording. */
export const effectsOf = (steps: readonly Step[]): string[] =>
  steps.flatMap(({ effects, stops }) => [...effects.map(effectKey), ...stops.map(({ effect }) => effect)])
