/** The CLI is built as several files, which `scripts/bundle.ts` lists. */
import { createRequire } from 'node:module'

/**
 * Node parses all of a bundle, whatever it imports lazily included, so what a quick command does not need has to be in
 * another file. Bundles share no module's state.
 */
export const loadBundle = <Exports>(name: string): Exports => createRequire(import.meta.url)(`./${name}.cjs`)
