import { isRecord } from '../../lib/values.ts'
import { lineOf, parseYaml, yamlError } from '../../lib/yaml.ts'
import { fatalProblem, lineAt, type Problem } from './problem.ts'
import { readSource } from './read-file.ts'

/** One item of a patch file: `insert` adds rows, anything else overrides fields of the row named by `id`. */
export type Patch = Record<string, unknown>

export interface PatchFile {
  file: string
  /** Undefined when the file is absent or unreadable. */
  text?: string
  patches: Patch[]
  problem?: Problem
}

function syntaxProblem(file: string, text: string, error: unknown): Problem {
  const { reason, line, fix } = yamlError(error)
  const lines = text.split(/\r\n?|\n/)
  // The first line that is no comment, directive, `---` or blank.
  const firstLine = lines.find((each) => !/^\s*(?:#|%|---\s*$|$)/.test(each)) ?? ''
  const startsInBrackets = /^\s*(?:--- +)?\[/.test(firstLine)
  if (line && startsInBrackets && /^\s*- /.test(lines[line - 1] ?? '')) {
    const advice = 'Delete the "[]", or write the rows between the brackets as "- " rows too.'
    return fatalProblem('rows-after-list', { file, line }, 'a "- " row follows a list in brackets.', advice)
  }
  // The parser gives no line for a second document.
  const marker = line ? undefined : [...text.matchAll(/^---(?=\s|$)/gm)].at(-1)
  const place = { file, line: marker ? lineAt(text, marker.index) : line }
  return fatalProblem('syntax', place, `it is not valid YAML: ${reason}.`, fix)
}

function shapeProblem(file: string, document: unknown): Problem | undefined {
  if (document === undefined || document === null) {
    return fatalProblem('empty', { file }, 'it holds no list, and dsh needs one.', 'Add a line that holds "[]".')
  }
  const misshapen = (line: number | undefined, message: string) =>
    fatalProblem('shape', { file, line: line ?? 1 }, message, 'Write each row as "- id: NAME", with its keys below.')
  if (!Array.isArray(document)) return misshapen(lineOf(document), 'it must be a list of rows.')
  for (const [index, patch] of document.entries()) {
    if (!isRecord(patch)) return misshapen(lineOf(document, [String(index)]), `row ${index + 1} is not a mapping.`)
    if (patch.insert && !(Array.isArray(patch.insert) && patch.insert.every(isRecord))) {
      return misshapen(lineOf(patch, ['insert']), '"insert" must hold a list of rows.')
    }
  }
  return undefined
}

/** Judges a patch file's text as dsh does. One that dsh refuses has a problem and no patches. */
export function parsePatchFile(file: string, text: string): PatchFile {
  let document: unknown
  try {
    document = parseYaml(text)
  } catch (error) {
    return { file, text, patches: [], problem: syntaxProblem(file, text, error) }
  }
  const problem = shapeProblem(file, document)
  return { file, text, patches: problem ? [] : (document as Patch[]), problem }
}

export function readPatchFile(file: string, { optional = false } = {}): PatchFile {
  const source = readSource(file)
  if (typeof source === 'string') return parsePatchFile(file, source)
  return { file, patches: [], problem: optional && source.kind === 'missing' ? undefined : source }
}
