import type { RowConfig } from '../../lib/config.ts'
import { Config as benchmark } from '../../plugins/benchmark/public.ts'
import { Config as memoryPolicy } from '../../plugins/memory-policy/public.ts'
import { Config as observability } from '../../plugins/observability/public.ts'
import { Config as policy } from '../../plugins/policy/public.ts'
import { Config as router } from '../../plugins/router/public.ts'
import { Config as verifier } from '../../plugins/verifier/public.ts'
import { Config as workflowPolicy } from '../../plugins/workflow-policy/public.ts'

/** The bundle's plugins: each one's service, and its config, which names its row. */
export const PLUGINS: readonly { service: string; config: RowConfig }[] = [
  { service: 'supremePolicy', config: policy },
  { service: 'supremeObservability', config: observability },
  { service: 'supremeVerifier', config: verifier },
  { service: 'supremeMemoryPolicy', config: memoryPolicy },
  { service: 'supremeBenchmark', config: benchmark },
  { service: 'supremeRouter', config: router },
  { service: 'supremeWorkflowPolicy', config: workflowPolicy },
]
