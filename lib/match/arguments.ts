import type { ToolCall } from '../dsh/tool-pipeline.ts'
import { isRecord } from '../values.ts'

/** The values at a dotted path. A list stands for each of its items, and a name may itself hold dots. */
function valuesAt(value: unknown, path: string): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, path))
  if (path === '') return [value]
  if (!isRecord(value)) return []
  if (Object.hasOwn(value, path)) return valuesAt(value[path], '')
  const [name = '', ...rest] = path.split('.')
  return Object.hasOwn(value, name) ? valuesAt(value[name], rest.join('.')) : []
}

const textOf = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value))

/**
 * Tests a call's arguments against a regular expression each. One item of a list is enough to stop a call, but to
 * allow it, `every` item must match.
 */
export function argumentMatcher(
  patterns: Record<string, string>,
  items: 'some' | 'every',
): (call: ToolCall) => boolean {
  const tests = Object.entries(patterns).map(([path, source]) => ({ path, pattern: new RegExp(source) }))
  return (call) =>
    tests.every(({ path, pattern }) => {
      const values = valuesAt(call.arguments, path)
      return values.length > 0 && values[items]((value) => pattern.test(textOf(value)))
    })
}
