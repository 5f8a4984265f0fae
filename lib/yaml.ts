import { JSON_SCHEMA, load, type State, Type, YAMLException } from 'js-yaml'
import { isRecord } from './values.ts'

/** A `!!js` scalar, in the shape dsh gives it. Only a boot can tell its value. */
export const isExpression = (value: unknown): value is { __jsExpr: string } => isRecord(value) && '__jsExpr' in value

/** The YAML dialect of dsh's patch files. */
export const PATCH_SCHEMA = JSON_SCHEMA.extend(
  new Type('tag:yaml.org,2002:js', {
    kind: 'scalar',
    resolve: (source) => typeof source === 'string',
    construct: (source) => ({ __jsExpr: source }),
    predicate: isExpression,
    represent: (value) => (isExpression(value) ? value.__jsExpr : ''),
  }),
)

/** Aliases can expand a short file without limit. */
const MAX_VALUES = 2_000_000

interface Node {
  line: number
  /** How many values it holds once aliases are expanded. */
  size: number
  /** By key, or in a list by index. */
  childLines?: Record<string, number>
  children: number
}

const nodes = new WeakMap<object, Node>()

/** A listener for js-yaml that notes each node's line and size. */
function nodeRecorder() {
  const open: Node[] = []
  return (event: 'open' | 'close', { line, result, kind, input, position }: State): void => {
    if (event === 'open') return void open.push({ line: line + 1, size: 1, children: 0 })
    const node = open.pop() as Node
    const parent = open.at(-1)
    if (typeof result === 'object' && result !== null) {
      if (kind !== null && !nodes.has(result)) nodes.set(result, node)
      // An alias that is not known yet points into its own anchor.
      node.size = nodes.get(result)?.size ?? Number.POSITIVE_INFINITY
    }
    if (node.size > MAX_VALUES) throw new YAMLException('its aliases expand without reasonable end')
    if (!parent) return
    const isKey = kind === 'scalar' && input[position] === ':'
    parent.size += node.size
    parent.childLines ??= {}
    parent.childLines[String(isKey ? result : parent.children)] = node.line
    parent.children++
  }
}

/** Parses as dsh does, and remembers lines for `lineOf`. Throws a `YAMLException`. */
export const parseYaml = (text: string, { withCode = true } = {}): unknown =>
  load(text, { schema: withCode ? PATCH_SCHEMA : JSON_SCHEMA, listener: nodeRecorder() })

/** The line of the key at `path` in a value from `parseYaml`, or of the nearest one above it that exists. */
export function lineOf(value: unknown, path: readonly string[] = []): number | undefined {
  if (typeof value !== 'object' || value === null) return undefined
  const node = nodes.get(value)
  const [key, ...rest] = path
  if (key === undefined) return node?.line
  const child = Reflect.get(value, key)
  const keyLine = node?.childLines && Object.hasOwn(node.childLines, key) ? node.childLines[key] : undefined
  return (rest.length > 0 ? lineOf(child, rest) : undefined) ?? keyLine ?? lineOf(child) ?? node?.line
}

/** What `lineOf` knows of a value, in a form that can be stored as JSON. */
export type Lines = (Node | null)[]

function forEachNode(value: unknown, visit: (value: object) => void): void {
  if (typeof value !== 'object' || value === null) return
  visit(value)
  for (const child of Object.values(value)) forEachNode(child, visit)
}

export function linesIn(value: unknown): Lines {
  const lines: Lines = []
  forEachNode(value, (each) => lines.push(nodes.get(each) ?? null))
  return lines
}

/** Makes `lineOf` work on a copy of the value that `lines` came from. */
export function restoreLines(copy: unknown, lines: Lines): void {
  let index = 0
  forEachNode(copy, (each) => {
    const node = lines[index++]
    if (node) nodes.set(each, node)
  })
}

/** What goes wrong when a glob or a pattern is written without single quotes. */
const QUOTING = /escape sequence|hexadecimal character|alias node|unidentified alias|unknown tag|tag (?:suffix|name)/

/** The parser's message without its excerpt, which might show a secret. */
export function yamlError(error: unknown): { reason: string; line?: number; fix: string } {
  if (!(error instanceof YAMLException)) throw error
  const hint = QUOTING.test(error.reason) ? ' A glob or a pattern with *, ! or a backslash needs single quotes.' : ''
  return { reason: error.reason, line: error.mark && error.mark.line + 1, fix: `Correct the YAML there.${hint}` }
}
