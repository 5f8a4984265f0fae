// What the arguments say of a call to a tool that dsh does not ship, such as one from an MCP server.
import { destructiveSql } from '../command-guard/code/sql.ts'
import { argumentOf, bareToolName } from '../dsh/tool-catalog.ts'
import type { ToolCall } from '../dsh/tool-pipeline.ts'
import { commandLine } from '../operator/command-line.ts'
import { isRecord } from '../values.ts'

/** The words of a tool's own name: `run query` for `mcp__db__runQuery`. */
export const wordsOfTool = (name: string): string =>
  bareToolName(name)
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[^a-z]+/gi, ' ')
    .toLowerCase()

export const isNamedLikeShell = ({ name }: ToolCall): boolean =>
  /bash|shell|terminal|(?:run|exec|execute) ?(?:command|cmd)|^exec$/.test(wordsOfTool(name))

/** Such a tool is given a command or a statement to read about, not to run. */
const onlyLooksUp = ({ name }: ToolCall) =>
  /\b(?:search|docs?|documentation|lookup|explain|help|man|describe|lint|validate|format|parse)\b/.test(
    wordsOfTool(name),
  )

export const stringsAt = (call: ToolCall, keys: readonly string[]): string[] =>
  keys.flatMap((key) => argumentOf(call, key)).filter((value) => typeof value === 'string')

/** The command of a call, given as one line, a list of lines, a list of words, or a program with its `args`. */
export function foreignCommandOf(call: ToolCall, keys: readonly string[]): string {
  const parts = stringsAt(call, keys)
  const [first = ''] = parts
  const isWords = !/\s/.test(first) && keys.some((key) => key !== 'commands' && Array.isArray(argumentOf(call, key)))
  const line = isWords ? commandLine(parts, 'posix') : parts.join('\n')
  const args = argumentOf(call, 'args')
  if (!line || !args) return line
  return `${line} ${typeof args === 'string' ? args : commandLine(stringsAt(call, ['args']), 'posix')}`
}

/** Whether a tool that is not named like a shell may run `command`. A single word is more likely a verb of its own. */
export const mayRun = (call: ToolCall, command: string): boolean => /\s/.test(command) && !onlyLooksUp(call)

const SQL_KEY = /sql|quer(?:y|ies)|statement|stmt|cypher|^(?:commands?|script|q)$/i

/** A list's items count as under the list's key. The judge has refused deep nesting by now. */
function sqlTexts(value: unknown, key = ''): string[] {
  if (typeof value === 'string') return SQL_KEY.test(key) ? [value] : []
  if (Array.isArray(value)) return value.flatMap((item) => sqlTexts(item, key))
  return isRecord(value) ? Object.entries(value).flatMap(([name, field]) => sqlTexts(field, name)) : []
}

const NAMES = String.raw`[^\s,]+(?: ?, ?[^\s,]+)*`
const ENDING = '(?: (?:cascade|restrict|purge|with .*|on cluster .*|(?:restart|continue) identity))*$'

/** Tells a statement from a query in prose, such as "delete old branches" or "truncate long strings in css". */
const STATEMENT = new RegExp(
  [
    `^drop (?:materialized view|owned by|\\w+) (?:if exists )?${NAMES}${ENDING}`,
    `^truncate (?:table )?(?:only )?${NAMES}${ENDING}`,
    String.raw`^delete (?:\S+ )?from (?:only )?\S+(?: (?:as )?\w+)?(?:\)|$| (?:where|using|returning|limit|order|join)\b)`,
    String.raw`^update (?:only )?\S+ (?:(?:as )?\w+ )?set [^=]+=`,
    '^alter table |^match \\(',
  ].join('|'),
  'i',
)

/** The first statement in the call's arguments that loses data for good. */
export function destructiveSqlOf(call: ToolCall): string | undefined {
  const texts = sqlTexts(call.arguments)
  if (texts.length === 0 || onlyLooksUp(call)) return undefined
  return texts.map(destructiveSql).find((statement) => statement && STATEMENT.test(statement))
}

const READS = /^\s*(?:select|with|show|explain|describe)\s/i
const WRITES = /\b(?:insert|update|delete|merge|into|drop|truncate|alter|create|call)\b|;\s*\S/i

/** Whether all that the call is given to run is SQL that reads. */
export function onlyReadsSql(call: ToolCall): boolean {
  const texts = sqlTexts(call.arguments)
  return texts.length > 0 && texts.every((text) => READS.test(text) && !WRITES.test(text))
}
