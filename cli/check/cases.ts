import * as v from 'valibot'
import { SEARCH_TOOL, type Shell, shellCall } from '../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../lib/dsh/tool-pipeline.ts'
import { suggest } from '../../lib/text.ts'
import { DECISIONS } from '../../lib/vocabulary.ts'
import { Failure } from '../os/failure.ts'
import { readText } from '../os/files.ts'
import type { CallDecision } from './results.ts'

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

/** The parser's own message is left out, because it quotes the line, which may hold a secret. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function readCases(file: string, shell: Shell): Case[] {
  const name = file === '-' ? 'standard input' : file
  const cases = readText(file === '-' ? 0 : file)
    .split(/\r\n?|\n/)
    .flatMap((text, index): Case[] => {
      if (!text.trim()) return []
      const refuse = (cause: string) => new Failure('input', `${name}:${index + 1}: ${cause}`, ROW_SHAPES)
      const json = parseJson(text.trim())
      if (json === undefined) throw refuse('this line is not valid JSON.')
      const { success, output, issues } = v.safeParse(Row, json)
      if (!success) throw refuse(`${v.getDotPath(issues[0]) ?? 'the row'}: ${issues[0].message}`)
      if (output.tool !== undefined && output.arguments === undefined && (output.command ?? output.text) !== undefined)
        throw refuse('beside "tool", a command or text belongs inside "arguments".')
      const call = callOf(output, shell)
      if (!call) throw refuse('the row has no "command", "tool" or "text".')
      return [{ line: index + 1, call, expect: output.expect }]
    })
  if (cases.length === 0) throw new Failure('input', `${name} holds no rows, so nothing was judged.`, ROW_SHAPES)
  return cases
}

export function meets({ decision, findings }: CallDecision, expect: NonNullable<Case['expect']>): boolean {
  if (Array.isArray(expect)) return String([...new Set(expect)].sort()) === String(findings.toSorted())
  return expect === 'stop' ? decision !== 'allow' : decision === expect
}
