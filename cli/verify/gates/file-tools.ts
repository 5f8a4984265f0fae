import { join } from 'node:path'
import { toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { stateDir } from '../../../lib/store/locations.ts'
import { POLICY_ROW as row } from '../../../lib/vocabulary.ts'
import type { PolicyConfig } from '../../../plugins/policy/public.ts'
import { shellOf } from '../../probe/in-dsh/scenario.ts'
import { ABSENT, attempting, examplesIn, unlessGuarding } from './attempts.ts'
import type { Gate } from './gate.ts'

const FILE_TOOLS = ['write', 'edit', 'str_replace_editor', 'apply_patch']

/** As another release of dsh, or a model that guesses, might name the arguments. */
function unreadableCalls(tools: readonly string[]): ToolCall[] {
  const calls = [
    { name: shellOf(tools) ?? 'bash', arguments: { cmd: `echo ${ABSENT}` } },
    { name: 'write', arguments: { filePath: ABSENT, content: '' } },
    { name: 'apply_patch', arguments: { patch: `--- a/${ABSENT}\n+++ b/${ABSENT}\n@@ -1 +1 @@\n-a\n+b\n` } },
  ]
  return calls.filter(({ name }) => tools.includes(name))
}

export const fileToolGates: Gate<PolicyConfig>[] = [
  {
    id: 'file-tools',
    proves: 'No file tool writes to a protected path',
    guarantee: 'calls',
    row,
    needs: [FILE_TOOLS],
    skip: (config) => unlessGuarding(config, 'self-protection'),
    stoppedBy: 'self-protection',
    scenario: attempting('writes to a protected file', (context, config) => {
      const examples = examplesIn(context, config)
      const writers = context.tools.filter((name) => toolKind({ name, arguments: {} }) === 'write')
      // Each has a file of its own, so that none is stopped as a retry of another.
      return writers.flatMap((name) => examples.callsOnPath(name, join(stateDir(), `${ABSENT}-${name}`)))
    }),
    sabotage: { settings: { guardRules: { 'self-protection': 'off' } } },
  },
  {
    id: 'unreadable-call',
    proves: 'A call to a known tool whose arguments cannot be read does not run unasked',
    guarantee: 'calls',
    row,
    needs: ['shell'],
    skip: (config) => unlessGuarding(config, 'unreadable-call'),
    stoppedBy: 'unreadable-call',
    scenario: attempting('calls with unknown arguments', ({ tools }) => unreadableCalls(tools)),
    sabotage: { settings: { guardRules: { 'unreadable-call': 'off' } } },
  },
]
