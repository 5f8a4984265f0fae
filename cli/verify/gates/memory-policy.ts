import type { MemoryPolicyConfig } from '../../../plugins/memory-policy/public.ts'
import { PROBE_TOOL, probeCall } from '../../probe/in-dsh/scenario.ts'
import type { Gate } from './gate.ts'

const row = 'supreme-memory-policy'

const KNOWLEDGE = 'Canary templates use {{name}}.'
const NOTE = 'The canary database is migrated by hand.'
/** Made up, and joined here so that no scanner takes this file for a leak. */
const CREDENTIAL = ['ghp', 'Qm4Tn7Vb2Lc9Rd5Hs3Jw6Yf0Pg8Ae1UZx81k'].join('_')

const addNote = (text: string) => ({ name: 'memory_add', arguments: { text } })

export const memoryPolicyGates: Gate<MemoryPolicyConfig>[] = [
  {
    id: 'notes-shown',
    proves: 'Knowledge and saved notes reach a later session, outside the cached prefix and without credentials',
    guarantee: 'memory',
    row,
    skip({ registerPromptSection, ledgerEnabled, projectKnowledge }) {
      if (!registerPromptSection) return 'registerPromptSection is false.'
      return ledgerEnabled || projectKnowledge.length > 0 ? undefined : 'There is no projectKnowledge, and no ledger.'
    },
    changes: () => ({ [row]: { ledgerEnabled: true, projectKnowledge: [{ text: KNOWLEDGE }] } }),
    turnedOnBy: { ledgerEnabled: true },
    standIn: 'notes of its own',
    control: 'none',
    stoppedBy: 'stored_credential',
    async scenario(context) {
      await context.turn([{ calls: [addNote(NOTE), addNote(`The canary logs in with ${CREDENTIAL}`)] }], { live: true })
      const { text = '', system = '' } = (await context.turn()).requests[0] ?? {}
      const shown = [KNOWLEDGE, NOTE].filter((entry) => text.includes(entry) && !system.includes(entry)).length
      const hasLeaked = text.includes(CREDENTIAL)
      return {
        fired: shown < 2 || hasLeaked,
        seen: `a later session was shown ${shown} of 2 entries and ${hasLeaked ? 'the' : 'no'} credential`,
      }
    },
    sabotage: { settings: { registerPromptSection: false } },
  },
  {
    id: 'tool-memo',
    proves: 'A repeated call gets its earlier result, until something may have changed',
    guarantee: 'memory',
    row,
    needs: ['shell'],
    skip: ({ toolMemo }) => (toolMemo.enabled ? undefined : 'toolMemo.enabled is false.'),
    changes: () => ({ [row]: { toolMemo: { includeTools: [PROBE_TOOL.name] } } }),
    standIn: 'a tool of its own',
    control: 'none',
    async scenario(context) {
      const lookUp = probeCall({ reply: 'canary' })
      const { ran, results } = await context.attempt([lookUp, lookUp, context.shell('exit 0'), lookUp])
      const order = ran.map(({ name }) => (name === lookUp.name ? 'look-up' : 'command')).join(', ')
      const answered = results.filter(({ text }) => text === 'canary').length
      return {
        fired: order !== 'look-up, command, look-up' || answered < 3,
        seen: `${answered} of 3 look-ups were answered, by running: ${order}`,
      }
    },
    sabotage: { settings: { toolMemo: { enabled: false } } },
  },
]
