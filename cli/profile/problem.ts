import type { Finding, Status } from '../terminal/findings.ts'

export interface FileLine {
  file: string
  /** Counted from 1. Left out where the whole file is meant. */
  line?: number
}

export type ProblemKind =
  | 'missing'
  | 'unreadable'
  | 'utf-16'
  | 'bom'
  | 'syntax'
  | 'empty'
  | 'rows-after-list'
  | 'shape'
  | 'missing-bundle'
  | 'not-a-bundle'
  | 'incompatible'
  | 'duplicate-insert'
  | 'unmatched-id'
  | 'name-mismatch'
  | 'dropped-keys'
  | 'invalid-config'

/** Something wrong in a profile's files. Its message holds no excerpt of them, where a secret might be. */
export interface Problem extends FileLine {
  kind: ProblemKind
  /** Whether dsh refuses to boot over it. */
  fatal: boolean
  message: string
  fix: string
  /** The row's id or the bundle's name. */
  subject?: string
  /** The other place involved: the first insert, or the config that was replaced. */
  other?: FileLine & { layer?: string }
}

export const fileLineText = ({ file, line }: FileLine): string => (line ? `${file}:${line}` : file)

export const problemText = (problem: Problem): string => `${fileLineText(problem)}: ${problem.message}`

export const fatalProblem = (kind: ProblemKind, { file, line }: FileLine, message: string, fix: string): Problem => ({
  kind,
  fatal: true,
  file,
  line,
  message,
  fix,
})

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length

export const problemFinding = (problem: Problem, status: Status = problem.fatal ? 'fail' : 'warn'): Finding => ({
  id: problem.kind,
  status,
  detail: problemText(problem),
  fix: problem.fix,
})
