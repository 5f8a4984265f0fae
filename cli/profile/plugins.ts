import type z from '@deepseek-ai/schemastery'
import type { RowConfig } from '../../lib/config.ts'
import { Config as benchmark } from '../../plugins/benchmark/public.ts'
import { Config as memoryPolicy } from '../../plugins/memory-policy/public.ts'
import { Config as observability } from '../../plugins/observability/public.ts'
import { Config as policy } from '../../plugins/policy/public.ts'
import { Config as router } from '../../plugins/router/public.ts'
import { Config as verifier } from '../../plugins/verifier/public.ts'
import { Config as workflowPolicy } from '../../plugins/workflow-policy/public.ts'
import { isMapping } from './keys.ts'

/** The bundle's plugins: each one's service, and its config, which names its row. */
export const PLUGINS: readonly { service: string; config: z & RowConfig }[] = [
  { service: 'supremePolicy', config: policy },
  { service: 'supremeObservability', config: observability },
  { service: 'supremeVerifier', config: verifier },
  { service: 'supremeMemoryPolicy', config: memoryPolicy },
  { service: 'supremeBenchmark', config: benchmark },
  { service: 'supremeRouter', config: router },
  { service: 'supremeWorkflowPolicy', config: workflowPolicy },
]

/** Undefined for a row that is not ours. */
export const schemaOf = (row: unknown): z | undefined => PLUGINS.find(({ config }) => config.row === row)?.config

/** The default entries of each free mapping that `config` adds to. Writing the addition alone would drop them. */
export function defaultEntries(schema: z | undefined, config: unknown): unknown {
  if (!isMapping(config)) return undefined
  if (schema?.type === 'dict') return schema.meta.default
  const found = Object.entries(config).map(([key, value]) => [key, defaultEntries(schema?.dict?.[key], value)])
  return schema?.dict && Object.fromEntries(found.filter(([, value]) => value))
}
