import { readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { packageRoot } from '../../lib/store/locations.ts'

/** The `setup --source` of the dsh that tests run on. `SUPREME_TEST_DSH=npm` runs them on 0.1.0. */
export const SOURCE = process.env.SUPREME_TEST_DSH ?? 'wheel'

export const runtimeFile = (source: string) => join(packageRoot, '.cache', `dsh-${source}.json`)

/** A dsh that `npm test` provisions once, with its Node and its tools' folders. That of `pip` is the Python script. */
export const runtime = (source = SOURCE): { node: string; entry: string; path: string[] } =>
  JSON.parse(readFileSync(runtimeFile(source), 'utf8'))

/** The environment in which the CLI finds that dsh, its Node and its pnpm, as a user's own. */
export function runtimeEnv(source = SOURCE) {
  const { entry, path } = runtime(source)
  return { DSH_UPSTREAM_ROOT: entry, PATH: [...path, process.env.PATH].join(delimiter) }
}
