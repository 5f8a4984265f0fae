import type { ToolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import type { Risk } from '../../../lib/vocabulary.ts'
import type { Ruling } from './rule-book.ts'
import type { Scan } from './scanner.ts'
import type { Reading, Site } from './steps.ts'
import type { Trace } from './traces.ts'
import type { Violation } from './violation.ts'

/** Where a call is made. Outside a session there is only a place. */
export interface CallContext extends Site {
  /** How many delegations lie between this session and the person. */
  depth?: number
  trace?: Trace
}

/** What is worked out once about a call, for every check to read. */
export interface Facts extends Reading {
  call: ToolCall
  kind: ToolKind | undefined
  risk: Risk
  /** Every string in the arguments, and what is sensitive in them. */
  scan: Scan
  rulings: Ruling[]
}

export type Check = (facts: Facts, context: CallContext) => Violation[]
