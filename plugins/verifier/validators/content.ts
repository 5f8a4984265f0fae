import { runInNewContext } from 'node:vm'
import { codeOf, messageOf, sha256 } from '../../../lib/values.ts'
import type { ValidatorOf } from '../config.ts'
import { decode, withUnixLines } from '../files.ts'
import { error, fail, isVerdict, pass, type Verdict } from '../verdict.ts'

type ContentValidator = ValidatorOf<'exact-text' | 'regex' | 'json-parse' | 'json-schema' | 'file-hash'>

/** A timeout of `vm` is the one thing that interrupts a regular expression gone exponential. */
function withinTime(timeout: number, check: () => Verdict): Verdict {
  try {
    return runInNewContext('check()', { check }, { timeout })
  } catch (cause) {
    if (codeOf(cause) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw cause
    return error('MATCH_TIMEOUT', `no answer within supreme-verifier.matchTimeoutMs (${timeout}).`)
  }
}

function checkText(text: string, expected: string): Verdict {
  const linesOf = (whole: string) => whole.replace(/\n$/, '').split('\n')
  const found = linesOf(text)
  const wanted = linesOf(withUnixLines(expected))
  const at = (found.length > wanted.length ? found : wanted).findIndex((_, index) => found[index] !== wanted[index])
  if (at < 0) return pass('the text is as expected.')
  const shown = (line: string | undefined) => (line === undefined ? 'the end of the text' : JSON.stringify(line))
  return fail('TEXT_MISMATCH', `line ${at + 1} should be ${shown(wanted[at])}.`)
}

const checkPattern = (text: string, pattern: RegExp): Verdict =>
  pattern.test(text) ? pass(`it matches ${pattern}.`) : fail('REGEX_MISMATCH', `nothing matches ${pattern}.`)

const checkHash = (found: string, expected: string): Verdict =>
  found === expected.toLowerCase()
    ? pass('the hash is as expected.')
    : fail('HASH_MISMATCH', `its SHA-256 is ${found}.`)

function parseJson(text: string): { value: unknown } | Verdict {
  try {
    return { value: JSON.parse(text) }
  } catch (cause) {
    return fail('JSON_INVALID', messageOf(cause))
  }
}

export async function checkContent(validator: ContentValidator, bytes: Buffer, timeoutMs: number): Promise<Verdict> {
  if (validator.type === 'file-hash') return checkHash(sha256(bytes), validator.sha256)
  const decoded = decode(bytes)
  if (isVerdict(decoded)) return decoded
  const { text } = decoded
  if (validator.type === 'exact-text') return checkText(text, validator.expected)
  if (validator.type === 'regex') {
    return withinTime(timeoutMs, () => checkPattern(text, new RegExp(validator.pattern, validator.flags)))
  }
  const parsed = parseJson(text)
  if (isVerdict(parsed)) return parsed
  if (validator.type === 'json-parse') return pass('it is valid JSON.')
  const { checkSchema } = await import('./json-schema.ts')
  return withinTime(timeoutMs, () => checkSchema(parsed.value, validator.schema, validator.assertFormats))
}
