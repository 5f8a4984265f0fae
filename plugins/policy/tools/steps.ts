import {
  type Analysis,
  type Effect,
  judgeCode,
  judgeCommand,
  judgePath,
  type Part,
  type Place,
  resolvePath,
  type Stop,
  stopOf,
  WEB_APP,
} from '../../../lib/command-guard/index.ts'
import { AGENT_LOOP_ROW } from '../../../lib/dsh/launch.ts'
import {
  bareToolName,
  changedPluginOf,
  filePathsOf,
  hidesItsPaths,
  lacksItsArgument,
  programOf,
  shellCommandOf,
  textArgument,
  toolKind,
} from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { namesWebApp } from '../../../lib/dsh/web-app.ts'
import {
  destructiveSqlOf,
  foreignCommandOf,
  isNamedLikeShell,
  mayRun,
  onlyReadsSql,
  stringsAt,
} from '../../../lib/mcp/calls.ts'
import type { PolicyConfig } from '../config.ts'

/** One thing that a call does: a part of a command, or a file that it names. */
export interface CallStep
  extends Pick<Part, 'paths' | 'effects' | 'stops'>,
    Partial<Pick<Part, 'text' | 'program' | 'args'>> {}

export interface CallSteps {
  /** Never empty, so that a rule on the tool alone has something to match. */
  steps: readonly CallStep[]
  /** The command as typed, and what the guard made of it. */
  command?: { line: string; analysis: Analysis }
}

/** Where a call acts. The workspace stays the session's own, wherever its agent goes. */
export interface Site {
  place: Place
  /** Where relative paths start. Default: the workspace. */
  cwd?: string
}

export interface ToolHints {
  /** Whether the tool's MCP server marks it as destructive. */
  isDestructive?: boolean
}

type ArgumentNames = Pick<PolicyConfig, 'commandArgs' | 'pathArgs'>

const plainStep = (step: Partial<CallStep> = {}): CallStep => ({ paths: [], effects: [], stops: [], ...step })

function fileStep(written: string, access: 'read' | 'write', { place, cwd }: Site): CallStep {
  const path = resolvePath(written, place, cwd)
  const stop = judgePath(written, access, place, cwd)
  return { paths: [path], effects: [{ access, path }], stops: stop ? [stop] : [] }
}

const commandSteps = (line: string, analysis: Analysis): CallSteps => ({
  steps: analysis.parts.length > 0 ? analysis.parts : [plainStep({ text: line })],
  command: { line, analysis },
})

const CHANGES_FILES = /write|edit|patch|create|append|move|rename|delete|remove/i

/** The path of another vendor's tool may be on another machine, so only stops that name our own files hold. */
function foreignFileStep(written: string, tool: string, site: Site): CallStep {
  const step = fileStep(written, CHANGES_FILES.test(tool) ? 'write' : 'read', site)
  return { ...step, stops: step.stops.filter(({ rule }) => rule === 'self-protection' || rule === 'read-credentials') }
}

/** Any text that is read as a shell command may seem to have a redirection, or to be malformed. */
const UNSURE_RULES: readonly string[] = ['write-outside', 'unresolved-target', 'too-complex']

/** The steps of the command in a call to another vendor's tool, which may also be SQL, a program or a verb. */
function foreignCommandSteps(call: ToolCall, line: string, files: CallStep[], { place, cwd }: Site): CallSteps {
  const shell = /pwsh|powershell/i.test(call.name) ? 'pwsh' : 'bash'
  const [workdir] = stringsAt(call, ['cwd', 'workdir'])
  const parsed = commandSteps(line, judgeCommand(line, shell, place, workdir ? resolvePath(workdir, place, cwd) : cwd))
  if (isNamedLikeShell(call))
    return { ...parsed, steps: [...parsed.steps, ...files.map((file) => ({ ...file, text: line }))] }
  const paths = files.flatMap((file) => file.paths)
  const runs = mayRun(call, line)
  const steps = parsed.steps.map(({ text, program, args, stops }) =>
    plainStep({ text, program, args, paths, stops: stops.filter(({ rule }) => runs && !UNSURE_RULES.includes(rule)) }),
  )
  return { steps }
}

/** A server marks a whole tool as destructive. Where we can read what this call of it would run, that decides. */
function foreignStop(call: ToolCall, line: string, isDestructive = false): Stop | undefined {
  const isShell = line !== '' && isNamedLikeShell(call)
  const statement = destructiveSqlOf(call)
  if (statement) return stopOf('database', statement)
  return isDestructive && !isShell && !onlyReadsSql(call) ? stopOf('destructive-tool', call.name) : undefined
}

/** For a tool that dsh does not ship. */
function foreignSteps(call: ToolCall, site: Site & ToolHints, names: ArgumentNames): CallSteps {
  const files = stringsAt(call, names.pathArgs).map((path) => foreignFileStep(path, bareToolName(call.name), site))
  const line = foreignCommandOf(call, names.commandArgs)
  const parsed = line ? foreignCommandSteps(call, line, files, site) : { steps: files }
  const stop = foreignStop(call, line, site.isDestructive)
  if (!stop && parsed.steps.length > 0) return parsed
  const whole = { text: line || undefined, paths: files.flatMap((file) => file.paths), stops: stop ? [stop] : [] }
  return { ...parsed, steps: [...parsed.steps, plainStep(whole)] }
}

/** The folder that a command starts in, or that any other call's relative paths do. */
export function startingFolder(call: ToolCall, { place, cwd = place.workspace }: Site): string {
  const workdir = shellCommandOf(call)?.workdir
  return workdir ? resolvePath(workdir, place, cwd) : cwd
}

const OUR_NAMES = [
  // supreme-policy
  'supreme-',
  // agent-loop, which waits for the policy
  `${AGENT_LOOP_ROW}$`,
  // dsh-supreme    dsh-supreme@1.0.0    dsh-supreme/policy    dsh-supreme-1.0.0.tgz
  String.raw`dsh-supreme(?:$|[@/#.]|-\d)`,
]
const OUR_PLUGINS = new RegExp(String.raw`(?:^|[:/\\])(?:${OUR_NAMES.join('|')})`)

/** The guard's stop, if any, for one of dsh's calls that has neither a command line nor a path. */
function stopFor(call: ToolCall, { webPort }: Place): Stop | undefined {
  if (toolKind(call) === 'plugin') {
    const plugin = changedPluginOf(call)?.trim()
    return stopOf(plugin && OUR_PLUGINS.test(plugin) ? 'self-protection' : 'cordis-run', plugin ?? call.name)
  }
  if (hidesItsPaths(call)) return stopOf('unresolved-target', call.name)
  const program = programOf(call)
  if (namesWebApp(program ?? textArgument(call, 'url') ?? '', webPort)) return stopOf('self-protection', WEB_APP)
  return program === undefined ? undefined : judgeCode(program)
}

export function readCall(call: ToolCall, site: Site & ToolHints, names: ArgumentNames): CallSteps {
  const kind = toolKind(call)
  if (!kind) return foreignSteps(call, site, names)
  if (lacksItsArgument(call)) return { steps: [plainStep({ stops: [stopOf('unreadable-call', call.name)] })] }
  const shell = shellCommandOf(call)
  if (shell) {
    const analysis = judgeCommand(shell.command, shell.shell, site.place, startingFolder(call, site))
    return commandSteps(shell.command, analysis)
  }
  const paths = filePathsOf(call)
  const access = kind === 'write' ? 'write' : 'read'
  if (paths.length > 0) return { steps: paths.map((path) => fileStep(path, access, site)) }
  const stop = stopFor(call, site.place)
  return { steps: [plainStep({ stops: stop ? [stop] : [] })] }
}

export const effectKey = ({ access, path }: Effect): string => `${access} ${path}`

/** Everything that the steps do, named the same however the call is worded. */
export const effectsOf = (steps: readonly CallStep[]): string[] =>
  steps.flatMap(({ effects, stops }) => [...effects.map(effectKey), ...stops.map(({ effect }) => effect)])
