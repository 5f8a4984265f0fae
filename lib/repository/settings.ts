/** What a repository's file may hold. Its text is a stranger's, so no message repeats more of it than a word. */
import z from '@deepseek-ai/schemastery'
import {
  amount,
  type ConfigIssue,
  type ConfigOf,
  hostGlobs,
  optional,
  pathGlobs,
  rowConfig,
  section,
  setting,
  text,
  wholeNumber,
} from '../config.ts'
import { customPatterns, guardRules, knowledge, refuseConflicts, rules, validators } from '../config-entries.ts'
import { expandBraces } from '../match/glob.ts'
import { isRecord } from '../values.ts'
import { DECISIONS } from '../vocabulary.ts'
import { lineOf, parseYaml, yamlError } from '../yaml.ts'

/** By row, as in a `--with` file. The keys are described where the plugins declare them. */
export const RepositoryRows = rowConfig(
  'repository',
  {
    'supreme-policy': section('', {
      rules: setting('', rules, []),
      defaultDecision: setting('', z.union(DECISIONS), 'allow'),
      commandGuard: optional('', z.boolean()),
      guardRules: setting('', guardRules, {}),
      secrets: section('', {
        allowedHosts: setting('', hostGlobs, []),
        customPatterns: setting('', customPatterns, []),
        ignorePaths: setting('', pathGlobs, []),
        ignoreValues: setting('', z.array(text), []),
      }),
      budget: section('', {
        dailyUsd: optional('', amount),
        dailyTokens: optional('', wholeNumber()),
        monthlyUsd: optional('', amount),
        sessionUsd: optional('', amount),
        sessionTokens: optional('', wholeNumber()),
        maxStepsPerTurn: optional('', wholeNumber(1)),
      }),
    }),
    'supreme-verifier': section('', {
      validators: setting('', validators, []),
      allowCommands: setting('', z.boolean(), true),
      maxRetries: optional('', wholeNumber()),
      commandTimeoutMs: optional('', wholeNumber(1)),
    }),
    'supreme-memory-policy': section('', { projectKnowledge: setting('', knowledge, []) }),
    'supreme-workflow-policy': section('', { blockedPaths: setting('', pathGlobs, []) }),
  },
  (rows, refuse) => {
    for (const row of ['supreme-policy', 'supreme-verifier', 'supreme-memory-policy'] as const) {
      refuseConflicts(rows[row], (path, message) => refuse([row, ...path], message))
    }
  },
)

export type RepositorySettings = ConfigOf<typeof RepositoryRows>

/** Why a file cannot be used. */
export interface FileProblem {
  cause: string
  line?: number | undefined
}

export const MAX_KIB = 64
/** After aliases and braces are expanded. */
const MAX_VALUES = 5000

/** Short enough, and plain enough, to be a name and not a message. */
export const isWord = (text: string): boolean => /^[\w.*-]{1,40}$/.test(text)

/** Aliases and braces let a short file stand for far more than can be matched against every call. */
function isTooLarge(document: unknown): boolean {
  const values = [document]
  let characters = 0
  for (const value of values) {
    if (typeof value === 'object' && value !== null) values.push(...Object.entries(value).slice(0, MAX_VALUES).flat())
    if (typeof value === 'string') characters += expandBraces(value.slice(0, 1024)).length * (value.length + 16)
    if (values.length > 2 * MAX_VALUES || characters > 4 * MAX_KIB * 1024) return true
  }
  return false
}

function rowProblem(row: unknown): FileProblem | undefined {
  if (!isRecord(row)) return { cause: 'write each row as "- id: NAME", with "config" below it.' }
  const other = Object.keys(row).find((key) => key !== 'id' && key !== 'config')
  if (other === undefined) return typeof row.id === 'string' ? undefined : { cause: 'this row has no id.' }
  const cause = `a repository's rows hold only "id" and "config", and not ${isWord(other) ? `"${other}"` : 'this key'}.`
  return { cause, line: lineOf(row, [other]) }
}

function issueText({ path, message }: ConfigIssue): string {
  const key = path.map((name) => (isWord(String(name)) ? name : '…')).join('.')
  const cause = message
    .replace(/^"(.*)"(?= is )/s, (quoted, value) => (isWord(value) ? quoted : 'this value'))
    .replace(/^unknown key\./, "a repository's file cannot hold this.")
  return `${key}: ${cause}`
}

/** Several rows may have the same id. Their lists add up. */
function joined(base: unknown, over: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(over)) return [...base, ...over]
  if (!isRecord(base) || !isRecord(over)) return over
  const keys = Object.keys({ ...base, ...over })
  return Object.fromEntries(keys.map((key) => [key, key in over ? joined(base[key], over[key]) : base[key]]))
}

function parseRows(source: string): { rows: unknown } | FileProblem {
  try {
    return { rows: parseYaml(source, { withCode: false }) ?? [] }
  } catch (error) {
    if (error instanceof RangeError) return { cause: 'it nests too deeply.' }
    const { reason, line, fix } = yamlError(error)
    if (reason.endsWith('2002:js>')) return { cause: "a repository's file cannot hold !!js.", line }
    // What follows may quote the file.
    return { cause: `it is not valid YAML: ${reason.replace(/ ?["!:].*/s, '')}. ${fix}`, line }
  }
}

export function parseSettings(source: string): RepositorySettings | FileProblem {
  const parsed = parseRows(source)
  if ('cause' in parsed) return parsed
  const { rows } = parsed
  if (!Array.isArray(rows)) return { cause: 'it must be a list of rows, each "- id: NAME" with "config" below it.' }
  if (isTooLarge(rows)) return { cause: 'it holds too many values, once its aliases and braces are expanded.' }
  let all: unknown = {}
  for (const [index, row] of rows.entries()) {
    const problem = rowProblem(row)
    if (problem) return { ...problem, line: problem.line ?? lineOf(rows, [String(index)]) }
    const own = { [row.id]: row.config ?? {} }
    const [issue] = RepositoryRows.validate(own).issues ?? []
    if (issue) return { cause: issueText(issue), line: lineOf(row, ['config', ...issue.path.slice(1).map(String)]) }
    all = joined(all, own)
  }
  const result = RepositoryRows.validate(all)
  return result.issues ? { cause: result.issues.slice(0, 1).map(issueText).join() } : result.value
}
