import { join } from 'node:path'
import type { Line } from '../../lib/dsh/line.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import { peekJson } from '../os/files.ts'

/** `named` by `--dsh` or DSH_UPSTREAM_ROOT, and `path`, are the user's own. `pinned` and `git` are ours. */
export type DshSource = 'named' | 'path' | 'pinned' | 'git'

/** `--upstream-url` and `--upstream-ref`. What is left out follows the pin. */
export interface GitChoice {
  url?: string
  ref?: string
}

/** What `setup` last used for a home. */
export interface Remembered {
  v: 1
  source: DshSource
  /** As it was named or found, not resolved, so that it follows the user's own upgrades. */
  location: string
  /** That dsh's line at the time. Left out, 0.1. */
  line?: Line
  node: string
  nodeVersion?: string
  /** `stampOf` that Node when its version was read. */
  nodeStamp?: string
  git?: GitChoice
  /** Set by `--free-only`: a refused default route is then the user's choice. */
  freeOnly?: true
}

export const rememberedFile = (home: string): string => join(supremeDir(home), 'dsh.json')

export function readRemembered(home: string): Remembered | undefined {
  const found = peekJson(rememberedFile(home)) as Partial<Remembered> | undefined
  const isUsable = [found?.source, found?.location, found?.node].every((field) => typeof field === 'string')
  return isUsable ? (found as Remembered) : undefined
}
