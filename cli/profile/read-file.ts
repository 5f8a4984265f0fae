import { existsSync, readFileSync, statSync } from 'node:fs'
import { decodeText } from '../../lib/text.ts'
import { codeOf, isRecord, messageOf } from '../../lib/values.ts'
import { parseYaml, yamlError } from '../../lib/yaml.ts'
import { fatalProblem, type Problem } from './problem.ts'

const MAX_MIB = 16

function readBytes(file: string): Buffer | Problem {
  const unreadable = (cause: string, fix: string) => fatalProblem('unreadable', { file }, cause, fix)
  try {
    const stats = statSync(file)
    if (!stats.isFile()) return unreadable('it is not a file.', 'Move it aside.')
    if (stats.size > MAX_MIB << 20) return unreadable(`it is over the limit of ${MAX_MIB} MiB.`, 'Make it smaller.')
    return readFileSync(file)
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return fatalProblem('missing', { file }, 'it does not exist.', 'Restore the file.')
    return unreadable(messageOf(error), 'Check its owner and permissions.')
  }
}

/** A file that only we read, as text. */
export function readOwnSource(file: string): string | Problem {
  const bytes = readBytes(file)
  if (!Buffer.isBuffer(bytes)) return bytes
  return decodeText(bytes) ?? fatalProblem('unreadable', { file }, 'it is not UTF-8 text.', 'Save it as UTF-8.')
}

/** A file decoded exactly as dsh decodes it: as UTF-8, its byte order mark kept. */
export function readSource(file: string): string | Problem {
  const bytes = readBytes(file)
  if (!Buffer.isBuffer(bytes)) return bytes
  // A UTF-16 byte order mark, or a zero byte in the first character.
  if (/^(?:fffe|feff|00..|..00)$/.test(bytes.toString('hex', 0, 2))) {
    const fix = 'Save it as UTF-8. Windows PowerShell writes UTF-16 unless told otherwise.'
    return fatalProblem('utf-16', { file, line: 1 }, 'it is saved as UTF-16, and dsh reads only UTF-8.', fix)
  }
  return bytes.toString()
}

interface Document {
  /** Empty when the file is absent or has a problem. */
  values: Record<string, unknown>
  problem?: Problem
}

/** A YAML mapping of the home. These hold keys, so a problem names the line and quotes nothing. */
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
