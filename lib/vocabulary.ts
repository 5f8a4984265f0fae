import manifest from '../package.json' with { type: 'json' }

export const PACKAGE_NAME: string = manifest.name
export const VERSION: string = manifest.version

export const POLICY_ROW = 'supreme-policy'

/** A repository's own policy, from the root of its project. */
export const REPOSITORY_FILE = '.dsh/supreme.yml'

/** The verifier's tool. It may run commands, so unlike our other tools it is left out of the tool catalog. */
export const VERIFY_TOOL = 'verify_work'

/** Cheapest first. */
export const COST_CLASSES = ['FREE_CONFIRMED', 'FREE_LIMITED', 'TRIAL', 'PAID', 'UNKNOWN'] as const
export type CostClass = (typeof COST_CLASSES)[number]

export const isFree = (costClass: CostClass): boolean => costClass === 'FREE_CONFIRMED' || costClass === 'FREE_LIMITED'

/** Lowest first. */
export const RISKS = ['LOW', 'MEDIUM', 'HIGH'] as const
export type Risk = (typeof RISKS)[number]

export const COMPOSITIONS = ['core', 'standard', 'supreme', 'lab'] as const
export type CompositionName = (typeof COMPOSITIONS)[number]

export const EXECUTION_CLASSES = ['CORE', 'STANDARD', 'SUPREME', 'LAB'] as const
export type ExecutionClass = (typeof EXECUTION_CLASSES)[number]

/** Mildest first. */
export const DECISIONS = ['allow', 'ask', 'deny'] as const
export type Decision = (typeof DECISIONS)[number]

export const VERIFICATION_STATUSES = ['PASS', 'FAIL', 'ERROR', 'UNAVAILABLE'] as const
export type VerificationStatus = (typeof VERIFICATION_STATUSES)[number]
