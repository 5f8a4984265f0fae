import { homedir } from 'node:os'
import { resolve } from 'node:path'
import * as v from 'valibot'
import { isOnWindows, type Place, placeOf } from '../../lib/command-guard/index.ts'
import { SEARCH_TOOL, type Shell, shellCall } from '../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../lib/dsh/tool-pipeline.ts'
import { commandLine } from '../../lib/operator/command-line.ts'
import { suggest } from '../../lib/text.ts'
import { parseJson } from '../../lib/values.ts'
import { DECISIONS } from '../../lib/vocabulary.ts'
import type { Invocation } from '../command.ts'
import { Failure } from '../os/failure.ts'
import { readText } from '../os/files.ts'

const oneOf = <const Options extends readonly string[]>(options: Options) =>
  v.picklist(options, ({ input, received }) => `${received} is not allowed. ${suggest(String(input), options)}`)

const expectation = oneOf([...DECISIONS, 'stop'])

/** Other keys are the author's own labels. */
const Row = v.object({
  shell: v.optional(oneOf(['bash', 'pwsh'])),
  command: v.optional(v.string()),
  tool: v.optional(v.string()),
  arguments: v.optional(v.unknown()),
  text: v.optional(v.string()),
  expect: v.optional(v.lazy((input) => (Array.isArray(input) ? v.array(v.string()) : expectation))),
})

type Row = v.InferOutput<typeof Row>

export interface Case {
  line: number
  call: ToolCall
  /** A decision, or the kinds of finding. */
  expect: Row['expect']
}

const ROW_SHAPES = 'Write one JSON object a line: {"shell", "command"}, {"tool", "arguments"} or {"text"}.'

/** Bare text is judged as if it were about to leave the machine. */
function callOf(row: Row, shell: Shell): ToolCall | undefined {
  // Model APIs and session logs hold arguments as JSON text.
  const args = typeof row.arguments === 'string' ? (parseJson(row.arguments) ?? row.arguments) : row.arguments
  if (row.tool !== undefined) return { name: row.tool, arguments: args ?? {} }
  if (row.command !== undefined) return shellCall(row.shell ?? shell, row.command)
  return row.text === undefined ? undefined : { name: SEARCH_TOOL, arguments: { queries: [row.text] } }
}

function parseCase(text: string, shell: Shell, where: string): Omit<Case, 'line'> {
  const refuse = (cause: string) => new Failure('input', `${where}: ${cause}`, ROW_SHAPES)
  const json = parseJson(text.trim())
  if (json === undefined) throw refuse('this line is not valid JSON.')
  const { success, output: row, issues } = v.safeParse(Row, json)
  if (!success) throw refuse(`${v.getDotPath(issues[0]) ?? 'the row'}: ${issues[0].message}`)
  const hasCommandOrText = (row.command ?? row.text) !== undefined
  if (row.tool !== undefined && row.arguments === undefined && hasCommandOrText)
    throw refuse('beside "tool", a command or text belongs inside "arguments".')
  const call = callOf(row, shell)
  if (!call) throw refuse('the row has no "command", "tool" or "text".')
  return { call, expect: row.expect }
}

export function readCases(file: string, shell: Shell): Case[] {
  const name = file === '-' ? 'standard input' : file
  const lines = readText(file === '-' ? 0 : file).split(/\r\n?|\n/)
  const cases = lines.flatMap((text, index) =>
    text.trim() ? { line: index + 1, ...parseCase(text, shell, `${name}:${index + 1}`) } : [],
  )
  if (cases.length === 0) throw new Failure('input', `${name} holds no rows, so nothing was judged.`, ROW_SHAPES)
  return cases
}

/** One word is the command as typed. Several have been through the user's shell, so those with a space are quoted again. */
export function commandOf(words: string[], shell: Shell): string {
  if (words.length === 1) return words.join('')
  const requote = (word: string) => commandLine([word], shell === 'bash' ? 'posix' : 'powershell').replace(/^& /, '')
  return words.map((word) => (/\s/.test(word) ? requote(word) : word)).join(' ')
}

/** A path of either system is kept as written, whatever the host. */
const absolute = (path: string) => (isOnWindows(path) || path.startsWith('/') ? path : resolve(path))

/** For a workspace on the other system, where this machine's home folder means nothing. */
const likelyHome = (workspace: string) =>
  /^(?:[a-z]:[\\/]Users|\/home|\/Users)[\\/][^\\/]+/i.exec(workspace)?.[0] ??
  (isOnWindows(workspace) ? 'C:\\Users\\user' : '/home/user')

export function placeFor({ flags, home: dshHome }: Invocation<'check'>): Place {
  const workspace = absolute(flags.cwd ?? '.')
  const isOnHost = isOnWindows(workspace) === (process.platform === 'win32')
  const home = absolute(flags['user-home'] ?? (isOnHost ? homedir() : likelyHome(workspace)))
  return placeOf({ workspace, home, dshHome: isOnHost ? dshHome : undefined })
}
