import { operativeArguments, shellCommandOf } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { hashValue } from '../../../lib/values.ts'
import type { Judgment } from './judge.ts'
import type { Answer } from './person.ts'
import { type Site, startingFolder } from './steps.ts'

/** One call on its way through the policy. */
export interface PendingCall extends Judgment, Site {
  /** As it was judged. */
  call: ToolCall
  /** The session that a person started, so that a child cannot retry what its parent was refused. */
  rootId: string | undefined
  answer?: Answer
}

/** What an approval is bound to. It leaves out the session, so that it serves a rerun. */
export function identityOf({ call, ...site }: Site & { call: ToolCall }): { call: string; cwd: string } {
  const shell = shellCommandOf(call)
  const cwd = startingFolder(call, site)
  return { call: hashValue([call.name, shell ? shell.command.trim() : operativeArguments(call), cwd]), cwd }
}
