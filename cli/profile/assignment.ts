import type z from '@deepseek-ai/schemastery'
import { parseYaml, yamlError } from '../../lib/yaml.ts'
import { Failure } from '../os/failure.ts'
import type { KeyPath } from './keys.ts'
import { schemaOf } from './plugins.ts'

interface ParsedKey {
  path: KeyPath
  schema?: z
  isInList?: boolean
}

/** One part of a key: `"gpt-4.1"` in quotes, or a bare `budget`. */
const KEY = String.raw`"(?:[^"\\]|\\["\\])*"|[^."=]+`
/** `supreme-policy.budget.dailyUsd=5`: the key, then the value. */
const ASSIGNMENT = new RegExp(String.raw`^((?:${KEY})(?:\.(?:${KEY}))+)=(.*)$`, 's')

/** How many words make one key of a mapping with free keys. `openai/gpt-4.1` runs on to the next key that the schema knows. */
function freeKeyLength({ dict }: z, words: string[]): number {
  if (!dict) return words.length
  const known = words.findIndex((word, index) => index > 0 && Object.hasOwn(dict, word))
  if (known > 0) return known
  // After a misspelt key there is nothing to stop at, and the last word is the likely typo.
  const endsInTypo = words.length > 1 && /^[a-z]+$/i.test(words.at(-1) ?? '')
  return endsInTypo ? words.length - 1 : words.length
}

function walk(schema: z | undefined, words: string[]): ParsedKey {
  if (words.length === 0) return { path: [], schema }
  if (schema?.type === 'array') return { path: words, isInList: true }
  const free = schema?.type === 'dict' ? schema.inner : undefined
  const length = free ? freeKeyLength(free, words) : 1
  const key = words.slice(0, length).join('.')
  const rest = walk(free ?? schema?.dict?.[key], words.slice(length))
  return { ...rest, path: [key, ...rest.path] }
}

/** `ROW.KEY`, as the row's id followed by the keys. */
export function parseKey(text: string): ParsedKey {
  const words = (text.match(new RegExp(KEY, 'g')) ?? []).map((word) => (word[0] === '"' ? JSON.parse(word) : word))
  const [row = '', ...keys] = words
  const parsed = walk(schemaOf(row), keys)
  return { ...parsed, path: [row, ...parsed.path] }
}

/** The value is YAML, except that a key which takes text gets the text as typed. */
export function parseAssignment(text: string): { path: KeyPath; value: unknown } {
  const [, key, source] = ASSIGNMENT.exec(text) ?? []
  const usage = (problem: string) =>
    new Failure('usage', problem, 'Write it like --set supreme-policy.budget.dailyUsd=5, with the value in YAML.')
  if (key === undefined) throw usage(`--set takes ROW.KEY=VALUE, but got "${text.split('=')[0]}".`)
  if (!source?.trim()) throw usage(`--set ${key} has no value. To forget a key, use --unset.`)
  const { path, schema, isInList } = parseKey(key)
  if (isInList) throw usage(`--set ${key} points into a list. Give the whole list, or put it in a --with file.`)
  if (schema?.type === 'string' && !/^(?:null|".*"|'.*'|!!js .*)$/s.test(source)) return { path, value: source }
  try {
    const value = parseYaml(source)
    return { path, value: value === null && source.startsWith('#') ? source : value }
  } catch (error) {
    throw usage(`The value of --set ${key} is not valid YAML: ${yamlError(error).reason}.`)
  }
}
