import z from '@deepseek-ai/schemastery'
import {
  type ConfigOf,
  checked,
  fraction,
  mapping,
  required,
  rowConfig,
  section,
  setting,
  text,
  toolGlob,
  toolGlobs,
  wholeNumber,
} from '../../lib/config.ts'
import { knowledge, refuseConflicts } from '../../lib/config-entries.ts'

const fileName = checked(z.string().pattern(/^[^\\/]+\.jsonl$/u), 'expected a file name that ends in .jsonl.')

const ToolTtl = mapping({
  tool: required('A glob on the tool.', toolGlob),
  ttlMs: required('How long its results are reused; 0 for never.', wholeNumber()),
})

export const Config = rowConfig(
  'supreme-memory-policy',
  {
    projectKnowledge: setting('Facts that the model is told in every session.', knowledge, []),
    defaultBudgetTokens: setting('The most that knowledge and notes add for one task.', wholeNumber(), 2048),
    registerPromptSection: setting('False shows the model neither knowledge nor notes.', z.boolean(), true),
    ledgerEnabled: setting('Keep notes between sessions, and give the model `memory_add`.', z.boolean(), false),
    ledgerDir: setting('Where notes are kept, from the state folder.', text, 'notes'),
    ledgerFileName: setting("How the names of a workspace's numbered note files end.", fileName, 'ledger.jsonl'),
    ledgerMaxEntries: setting('How many notes a workspace keeps; the oldest go.', wholeNumber(1, 10_000), 500),
    minConfidence: setting('Notes below this confidence are never shown.', fraction, 0.7),
    maxInjected: setting('The most notes shown for one task.', wholeNumber(0, 100), 6),
    relevanceRanking: setting('Rank by the words shared with the task.', z.boolean(), true),
    toolMemo: section('Reuse of tool results within a session.', {
      enabled: setting('Answer a repeated call from memory.', z.boolean(), true),
      defaultTtlMs: setting('How long a result is reused.', wholeNumber(), 600_000),
      perToolTtl: setting('Other lifetimes; the first match counts.', z.array(ToolTtl), []),
      maxEntries: setting('How many results are kept; the least recently used go.', wholeNumber(1, 10_000), 256),
      includeTools: setting('Globs on the read-only tools to reuse besides web search and fetch.', toolGlobs, []),
      excludeTools: setting('Globs on the tools never to reuse.', toolGlobs, []),
    }),
  },
  refuseConflicts,
)

export type MemoryPolicyConfig = ConfigOf<typeof Config>
