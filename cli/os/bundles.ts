/** The CLI is built as several files, which `scripts/bundle.ts` lists. */
import { join } from 'node:path'
import { packageRoot } from '../../lib/store/locations.ts'
import { getOrSet } from '../../lib/values.ts'
import { requireCached } from './compiled-code.ts'

export const bundlePath = (name: string): string => join(packageRoot, 'dist', 'cli', `${name}.cjs`)

const loaded = new Map<string, unknown>()

/**
 * Node parses all of a bundle, whatever it imports lazily included, so what a quick command does not need has to be in
 * another file. Bundles share no module's state.
 */
export const loadBundle = <Exports>(name: string): Exports =>
  getOrSet(loaded, name, () => requireCached(bundlePath(name))) as Exports

const preloadOption = (name: string) => ` --require ${JSON.stringify(bundlePath(name))}`

/** The variable that makes a Node load a bundle first. pip's executable takes no flags for Node, and ignores `--import`. */
export const preloading = (name: string, { NODE_OPTIONS = '' } = process.env) => ({
  NODE_OPTIONS: NODE_OPTIONS + preloadOption(name),
})

/** For a bundle that was loaded so: the commands and servers that its process starts get only the user's own options. */
export function stopPreloading(name: string): void {
  const usersOwn = process.env.NODE_OPTIONS?.replace(preloadOption(name), '')
  if (usersOwn) process.env.NODE_OPTIONS = usersOwn
  else delete process.env.NODE_OPTIONS
}
