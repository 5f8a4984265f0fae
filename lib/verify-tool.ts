/** The verifier's tool. It may run commands, so unlike our other tools it has no harmless kind in the catalog. */
export const VERIFY_TOOL = 'verify_work'
