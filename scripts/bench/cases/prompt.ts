// What is added to a session's first request. Bytes are exact; tokens are estimated from the text.
import { estimateTokens } from '../../../plugins/memory-policy/notes/selection.ts'
import { type HomeOptions, linkedHome } from '../../../test/rig/home.ts'
import type { Figure, Measure } from '../harness.ts'

type Profile = 'web' | 'headless'

const OPT_INS: Record<string, HomeOptions['config']> = {
  'one validator': { 'supreme-verifier': { validators: [{ id: 'readme', type: 'file-exists', path: 'README.md' }] } },
  'the source ledger': { 'supreme-verifier': { sourceLedger: { enabled: true } } },
  'the note ledger, empty': { 'supreme-memory-policy': { ledgerEnabled: true } },
}

async function promptOf(profile: Profile, options: HomeOptions): Promise<string> {
  const { requests } = await linkedHome(options).converse(['Do the task'], [], { profile })
  const { messages, tools } = requests[0].body
  // The web app names its own port. Scratch folders differ too, but never in length.
  return JSON.stringify([messages, tools]).replace(/127\.0\.0\.1:\d+/g, '')
}

const added = (name: string, prompt: string, bare: string): Figure => ({
  name: `Prompt tokens added, ${name}`,
  value: estimateTokens(prompt) - estimateTokens(bare),
  unit: 'tokens',
  detail: `${Buffer.byteLength(prompt) - Buffer.byteLength(bare)} bytes on ${Buffer.byteLength(bare)}`,
})

export const measure: Measure = async function* () {
  for (const profile of ['headless', 'web'] as const) {
    const bare = await promptOf(profile, { composition: 'none' })
    for (const composition of ['core', 'standard', 'supreme', 'lab'] as const) {
      const figure = added(`${composition} in ${profile}`, await promptOf(profile, { composition }), bare)
      yield composition === 'standard' ? { ...figure, atMost: 0 } : figure
    }
    if (profile !== 'headless') continue
    for (const [name, config] of Object.entries(OPT_INS)) yield added(name, await promptOf(profile, { config }), bare)
  }
}
