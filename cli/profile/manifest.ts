import { join } from 'node:path'
import { isRecord, messageOf } from '../../lib/values.ts'
import { fatalProblem, lineAt, type Problem } from './problem.ts'
import { readSource } from './read-file.ts'

/** The package.json of a profile or of a bundle. */
export interface Manifest {
  file: string
  /** Undefined when the file is absent or unreadable. */
  text?: string
  /** Empty when it does not parse. */
  json: Record<string, unknown>
  /** `dsh.profile.bundles`, in layer order. */
  bundles: string[]
  /** `dsh.bundle.patch`, which newer dsh releases allow to be a list. */
  patchFiles: string[]
  dependencies: Record<string, unknown>
  problem?: Problem
}

const fields = (value: unknown) => (isRecord(value) ? value : {})
const isString = (value: unknown) => typeof value === 'string'

/** V8 gives either an offset, or an excerpt that starts ten characters before the fault. */
function syntaxProblem(file: string, text: string, error: unknown): Problem {
  const message = messageOf(error)
  const position = message.match(/at position (\d+)/)?.[1]
  const excerpt = message.match(/, \.\.\."(.*)"(?:\.\.\.)? is not valid JSON$/s)?.[1]
  const offset = Number(position ?? (excerpt ? text.indexOf(excerpt) + 10 : 0))
  const reason = message.replace(/(?: in JSON)? at position .*|, (?:\.\.\.)?".*/s, '')
  const place = { file, line: lineAt(text, offset) }
  return fatalProblem('syntax', place, `it is not valid JSON: ${reason}.`, 'Correct the JSON there.')
}

function parse(file: string, text: string): { json?: Record<string, unknown>; problem?: Problem } {
  const body = text.replace(/^\uFEFF/, '')
  let json: unknown
  try {
    json = JSON.parse(body)
  } catch (error) {
    return { problem: syntaxProblem(file, body, error) }
  }
  const place = { file, line: 1 }
  if (!isRecord(json)) return { problem: fatalProblem('shape', place, 'it must hold a JSON object.', 'Restore it.') }
  if (body === text) return { json }
  const message = 'it starts with a byte order mark, which dsh cannot parse.'
  return { json, problem: fatalProblem('bom', place, message, 'Save it as UTF-8 without a BOM.') }
}

/** The line of `name` in a manifest's bundle list. */
export function manifestLine({ text = '' }: Pick<Manifest, 'text'>, name: string): number | undefined {
  const offset = text.indexOf(JSON.stringify(name), Math.max(0, text.indexOf('"bundles"')))
  return offset < 0 ? undefined : lineAt(text, offset)
}

export function readManifest(folder: string): Manifest {
  const file = join(folder, 'package.json')
  const source = readSource(file)
  const text = isString(source) ? source : undefined
  const { json = {}, problem } = isString(source) ? parse(file, source) : { problem: source }
  const dsh = fields(json.dsh)
  const listed = fields(dsh.profile).bundles ?? []
  const wellListed = Array.isArray(listed) && listed.every(isString)
  const badList = () =>
    fatalProblem(
      'shape',
      { file, line: manifestLine({ text }, 'bundles') },
      '"dsh.profile.bundles" must be a list of package names.',
      'Write it like ["@deepseek-ai/dsh-base"].',
    )
  return {
    file,
    text,
    json,
    bundles: [listed].flat().filter(isString),
    patchFiles: [fields(dsh.bundle).patch].flat().filter(isString),
    dependencies: fields(json.dependencies),
    problem: problem ?? (wellListed ? undefined : badList()),
  }
}
