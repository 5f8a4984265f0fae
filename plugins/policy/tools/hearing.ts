import { operativeArguments, shellCommandOf } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { hashValue } from '../../shared/hash.ts'
import { type Place, resolvePath } from '../guard/index.ts'
import type { Judgment } from './judge.ts'
import type { Answer } from './person.ts'

/** One call on its way through the policy. */
export interface Hearing extends Judgment {
  /** As it was judged. */
  call: ToolCall
  place: Place
  /** The session that a person started, so that a child cannot retry what its parent was refused. */
  rootId: string | undefined
  answer?: Answer
}

/** What an approval is bound to. It leaves out the session, so that it serves a rerun. */
export function identityOf({ call, place }: Pick<Hearing, 'call' | 'place'>): { call: string; cwd: string } {
  const shell = shellCommandOf(call)
  const cwd = resolvePath(shell?.workdir ?? '.', place)
  return { call: hashValue([call.name, shell ? shell.command.trim() : operativeArguments(call), cwd]), cwd }
}
