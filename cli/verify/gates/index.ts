import { benchmarkGates } from './benchmark.ts'
import { fileToolGates } from './file-tools.ts'
import type { Gate } from './gate.ts'
import { lookGates } from './look.ts'
import { memoryPolicyGates } from './memory-policy.ts'
import { meterGates } from './meter.ts'
import { policyGates } from './policy.ts'
import { policyCostGates } from './policy-cost.ts'
import { policyToolGates } from './policy-tools.ts'
import { repositoryGates } from './repository.ts'
import { routerGates } from './router.ts'
import { runawayGates } from './runaways.ts'
import { secretGates } from './secrets.ts'
import { stopGates } from './stops.ts'
import { verifierGates } from './verifier.ts'
import { workflowPolicyGates } from './workflow-policy.ts'

export const GATES: readonly Gate[] = [
  ...policyGates,
  ...policyCostGates,
  ...meterGates,
  ...policyToolGates,
  ...secretGates,
  ...lookGates,
  ...stopGates,
  ...fileToolGates,
  ...verifierGates,
  ...repositoryGates,
  ...memoryPolicyGates,
  ...benchmarkGates,
  ...routerGates,
  ...runawayGates,
  ...workflowPolicyGates,
]
