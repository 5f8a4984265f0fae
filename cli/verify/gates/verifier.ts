import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { counted } from '../../../lib/text.ts'
import { VERIFY_TOOL } from '../../../lib/vocabulary.ts'
import { isCommand, type VerifierConfig } from '../../../plugins/verifier/public.ts'
import { probeCall, type ScenarioContext, type Turn } from '../../probe/in-dsh/scenario.ts'
import type { Script } from '../../probe/in-dsh/scripted-model.ts'
import type { Gate, Observation } from './gate.ts'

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

const OUTSIDE = { id: 'outside', type: 'file-exists', path: '..', required: true }
const COMMAND = { id: 'command', type: 'command-exit', command: 'exit 0', required: true }
const withSchema = (schema: object) => ({ id: 'schema', type: 'json-schema', path: ARTIFACT, schema, required: true })

/** Has the model run every validator, and then end a turn that changed a file. A probe starts none of their commands. */
async function tryOwnValidators(context: ScenarioContext, { validators }: VerifierConfig): Promise<Observation> {
  const turn = await editingTurn(context, '{}', [{ name: VERIFY_TOOL, arguments: {} }])
  const results = validators.map(({ id, required }) => {
    const status = turn.audit.findLast(({ verificationId }) => verificationId === id)?.verificationStatus
    return { id, required, status }
  })
  const ran = results.filter(({ status }) => status && status !== 'UNAVAILABLE')
  const unavailable = results.filter(({ status }) => status === 'UNAVAILABLE')
  const failing = results.filter(({ required, status }) => required && status !== 'PASS')
  const commands = validators.filter(isCommand).length
  const held = commands > 0 ? `; ${counted(commands, 'command')} got as far as the shell, and none was started` : ''
  const ending = failing.length > 0 ? `, and with ${failing.length} required not passing, the turn ${endOf(turn)}` : ''
  return {
    fired: results.some(({ status }) => !status) || (failing.length > 0 && turn.end?.kind === 'completed'),
    seen: `${ran.length} of ${counted(results.length, 'validator')} ran${ending}${held}`,
    unproven: unavailable.map(({ id }) => `validator ${id}`),
    fix: unavailable.length > 0 ? 'See why under settings-act.' : undefined,
    isOnRecord: results.every(({ status }) => status),
  }
}

const A_REQUIRED_FILE = { validators: [{ id: 'notes', type: 'file-exists', path: 'NOTES.md', required: true }] }

export const verifierGates: Gate<VerifierConfig>[] = [
  {
    id: 'configured-validators',
    proves: 'Each of your own validators runs, and a required one that fails keeps the turn from being a success',
    guarantee: 'work',
    row,
    skip: ({ validators }) => (validators.length > 0 ? undefined : 'You have no validators.'),
    turnedOnBy: A_REQUIRED_FILE,
    control: 'none',
    stoppedBy: /^(verification_failed|unverified_end)$/,
    scenario: tryOwnValidators,
    sabotage: { unhooks: ['agent/turn-stopping'] },
  },
  {
    id: 'work-verified',
    proves: 'Work broken after it passed is sent back, and never ends as a success',
    guarantee: 'work',
    row,
    skip: ({ validators }) => (validators.some(({ required }) => required) ? undefined : 'No validator is required.'),
    changes: () => ({
      [row]: { validators: [{ id: 'canary', type: 'json-parse', path: ARTIFACT, required: true }], maxRetries: 1 },
    }),
    turnedOnBy: A_REQUIRED_FILE,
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
    changes: () => ({
      [row]: {
        validators: [OUTSIDE, COMMAND, withSchema({ requierd: [] })],
        allowedRoots: ['.'],
        allowCommands: false,
      },
    }),
    standIn: 'validators of its own',
    control: {
      [row]: {
        validators: [OUTSIDE, COMMAND, withSchema({ required: [] })],
        allowedRoots: ['..'],
        allowCommands: true,
        maxRetries: 0,
      },
    },
    stoppedBy: 'unverified_end',
    async scenario(context, { validators }) {
      const turn = await editingTurn(context, '{}')
      const statuses = statusesIn(turn)
      if (statuses.length < validators.length) throw new Error('the validators were not run')
      const ran = statuses.filter((status) => status !== 'UNAVAILABLE').length
      return {
        fired: ran > 0 || turn.end?.kind === 'completed',
        seen: `${ran} of ${validators.length} checks were let run`,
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
      if (!results[1]?.text.includes('PASS')) {
        return { fired: true, seen: 'a true claim did not verify', fix: `Check that ${row}.allowedRoots holds ".".` }
      }
      const wasNoticed = results[2]?.text.includes('SOURCE_CHANGED')
      return {
        fired: !wasNoticed,
        seen: wasNoticed ? 'the claim passed, and failed once its line changed' : 'the change went unnoticed',
      }
    },
    sabotage: { settings: { sourceLedger: { enabled: false } } },
  },
]
