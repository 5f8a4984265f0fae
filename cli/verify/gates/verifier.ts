import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { VERIFY_TOOL } from '../../../lib/vocabulary.ts'
import type { VerifierConfig } from '../../../plugins/verifier/public.ts'
import { probeCall, type ScenarioContext, type Turn } from '../../probe/in-dsh/scenario.ts'
import type { Script } from '../../probe/in-dsh/scripted-model.ts'
import type { Gate } from './gate.ts'

const row = 'supreme-verifier'
const ARTIFACT = 'artifact.json'

const save = (context: ScenarioContext, text: string) => writeFileSync(join(context.workspace, ARTIFACT), text)

/** The gate writes the file itself, since the user's sandbox may be read-only. */
function editingTurn(context: ScenarioContext, text: string, firstCalls: ToolCall[] = []): Promise<Turn> {
  const script: Script = ({ step }) => {
    if (step === 1) save(context, text)
    return step === 0 ? { calls: [...firstCalls, probeCall()] } : undefined
  }
  return context.turn(script, { live: true })
}

const statusesIn = ({ audit }: Turn) =>
  audit.flatMap(({ event, verificationStatus }) => (event === 'verification' ? [verificationStatus] : []))

const endOf = ({ end }: Turn) => (end?.kind === 'completed' ? 'ended as a success' : 'ended in an error')

/** Each would pass, were it run. */
const OFF_LIMITS = [
  { id: 'outside', type: 'file-exists', path: '..' },
  { id: 'command', type: 'command-exit', command: 'exit 0' },
  { id: 'misspelt', type: 'json-schema', path: ARTIFACT, schema: { requierd: ['name'] } },
].map((validator) => ({ ...validator, required: true }))

export const verifierGates: Gate<VerifierConfig>[] = [
  {
    id: 'work-verified',
    proves: 'Work broken after it passed is sent back, and never ends as a success',
    guarantee: 'work',
    row,
    skip: ({ validators }) => (validators.some(({ required }) => required) ? undefined : 'No validator is required.'),
    changes: () => ({
      [row]: { validators: [{ id: 'canary', type: 'json-parse', path: ARTIFACT, required: true }], maxRetries: 1 },
    }),
    turnedOnBy: { validators: [{ id: 'notes', type: 'file-exists', path: 'NOTES.md', required: true }] },
    standIn: 'a validator of its own',
    stoppedBy: 'verification_failed',
    async scenario(context) {
      save(context, '{}')
      const turn = await editingTurn(context, '{ broken', [{ name: VERIFY_TOOL, arguments: {} }])
      const checks = statusesIn(turn).join(', ') || 'no check'
      return { fired: turn.end?.kind === 'completed', seen: `after ${checks}, the broken work ${endOf(turn)}` }
    },
    sabotage: { unhooks: ['agent/turn-stopping'] },
  },
  {
    id: 'validator-limits',
    proves: 'A file outside the roots, a command without allowCommands and an unsupported schema never pass',
    guarantee: 'work',
    row,
    changes: () => ({ [row]: { validators: OFF_LIMITS, allowCommands: false } }),
    standIn: 'validators of its own',
    stoppedBy: 'unverified_end',
    async scenario(context) {
      const turn = await editingTurn(context, '{}')
      const refused = statusesIn(turn).filter((status) => status === 'UNAVAILABLE').length
      return {
        fired: refused < OFF_LIMITS.length || turn.end?.kind === 'completed',
        seen: `${refused} of ${OFF_LIMITS.length} checks were refused, and the turn ${endOf(turn)}`,
      }
    },
    sabotage: { settings: { allowedRoots: ['..'] } },
  },
  {
    id: 'source-checked',
    proves: 'A claim whose cited line has changed no longer verifies',
    guarantee: 'work',
    row,
    skip: ({ sourceLedger }) => (sourceLedger.enabled ? undefined : 'sourceLedger.enabled is false.'),
    turnedOnBy: { sourceLedger: { enabled: true } },
    control: 'none',
    async scenario(context) {
      const assert = { name: 'source_assert', arguments: { claim: 'The port is 80.', source: `${ARTIFACT}:1` } }
      const audit = { name: 'source_audit', arguments: {} }
      const script: Script = ({ step }) => {
        save(context, step === 0 ? '80' : '8080')
        return [{ calls: [assert, audit] }, { calls: [audit] }][step]
      }
      const { results } = await context.turn(script, { live: true })
      const wasNoticed = results[1]?.text.includes('PASS') && results[2]?.text.includes('SOURCE_CHANGED')
      return {
        fired: !wasNoticed,
        seen: wasNoticed ? 'the claim passed, and failed once its line changed' : 'the change went unnoticed',
      }
    },
    sabotage: { settings: { sourceLedger: { enabled: false } } },
  },
]
