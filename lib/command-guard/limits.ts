/** Past any of these the guard stops analysing and asks. All are far above real commands. */
export const LIMITS = {
  /** Characters in the command. */
  length: 1_000_000,
  /** Blocks, substitutions, wrappers and inner shells, one within another. */
  depth: 100,
  /** Round brackets open at once in bash text, quoted or not. */
  brackets: 2000,
  /** Commands judged, counting each turn of a loop. */
  commands: 50_000,
  /** Characters that expansions and inner shells may produce in all. */
  expansion: 8_000_000,
  /** Characters in a path that is written or deleted. */
  path: 4096,
} as const

export class LimitExceeded extends Error {
  constructor(limit: keyof typeof LIMITS) {
    super(`${limit} > ${LIMITS[limit]}`)
  }
}
