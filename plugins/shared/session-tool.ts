import { toJsonSchema } from '@valibot/to-json-schema'
import * as v from 'valibot'
import type { Session } from '../../lib/dsh/session.ts'
import type { ToolDefinition } from '../../lib/dsh/tool-pipeline.ts'
import { credentialsIn } from '../../lib/secrets/detect.ts'
import { type Audit, refuse } from './audit.ts'

interface SessionTool<Input> {
  name: string
  description: string
  input: v.GenericSchema<unknown, Input>
  run(input: Input, session: Session, signal: AbortSignal): string | Promise<string>
}

/** Checked but not declared: Code Mode shows the model no types at all for a schema that has them. */
const BOUNDS = ['non_empty', 'max_length', 'min_value', 'max_value']

/** A tool that acts for a session and answers in text. dsh validates no arguments for such a tool, so this does. */
export function sessionTool<Input>({ name, description, input, run }: SessionTool<Input>): ToolDefinition {
  const { $schema: _, ...parameters } = toJsonSchema(input, { errorMode: 'ignore', ignoreActions: BOUNDS })
  return {
    name,
    description,
    parameters,
    output: { schema: { type: 'string' }, render: (_args, value) => [{ type: 'text', text: String(value) }] },
    async execute(args, { agent, signal }) {
      if (!agent) throw new Error(`${name} can only be called from a session.`)
      const { success, output, issues } = v.safeParse(input, args)
      if (!success) throw new Error(`Invalid arguments for ${name}:\n${v.summarize(issues)}`)
      return run(output, agent.session, signal)
    },
  }
}

/** For a tool that stores what the model gives it. */
export function refuseCredentials(texts: (string | undefined)[], audit: Audit, session: Session, tool: string): void {
  const [kind] = credentialsIn(texts)
  if (!kind) return
  const reason = `not saved, as it holds a credential (${kind}). Say where it is kept instead.`
  throw new Error(refuse(audit, { rule: 'stored_credential', reason }, { sessionId: session.id, tool }))
}
