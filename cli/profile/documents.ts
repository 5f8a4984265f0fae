import { existsSync } from 'node:fs'
import { isRecord } from '../../lib/values.ts'
import { fatalProblem, type Problem } from './problem.ts'
import { readSource } from './source.ts'
import { parseYaml, yamlError } from './yaml.ts'

interface Document {
  /** Empty when the file is absent or has a problem. */
  values: Record<string, unknown>
  problem?: Problem
}

/** A YAML mapping of the home. These hold keys, so a problem gives the line and not a word of the file. */
export function readDocument(file: string): Document {
  const text = existsSync(file) ? readSource(file) : ''
  if (typeof text !== 'string') return { values: {}, problem: text }
  try {
    const values = parseYaml(text) ?? {}
    if (isRecord(values)) return { values }
    const problem = fatalProblem(
      'shape',
      { file, line: 1 },
      'it is not a mapping.',
      'Write each line as "NAME: value".',
    )
    return { values: {}, problem }
  } catch (error) {
    const place = { file, line: yamlError(error).line }
    return { values: {}, problem: fatalProblem('syntax', place, 'it is not valid YAML.', 'Correct the YAML there.') }
  }
}
