import { execSync } from 'node:child_process'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { packageRoot } from '../../lib/store/locations.ts'

/** One row of the benchmark's table. */
export interface Figure {
  name: string
  value: number
  /** `×` for a ratio. */
  unit: string
  /** What the value was made from, such as the two medians. */
  detail?: string
  atMost?: number
  atLeast?: number
}

/** What each file in `cases/` exports as `measure`. */
export type Measure = () => AsyncIterable<Figure>

export const median = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN

async function timeMs(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** Median milliseconds of each contender. They take turns after one warm-up, so that load falls on all alike. */
export async function race<Name extends string>(
  contenders: Record<Name, () => unknown>,
  rounds = 9,
): Promise<Record<Name, number>> {
  const lanes = Object.entries<() => unknown>(contenders).map(([name, work]) => ({ name, work, times: [] as number[] }))
  for (let round = 0; round <= rounds; round++) {
    for (const { work, times } of round % 2 ? lanes : lanes.toReversed()) times.push(await timeMs(work))
  }
  return Object.fromEntries(lanes.map(({ name, times }) => [name, median(times.slice(1))])) as Record<Name, number>
}

const duration = (ms: number) =>
  ms < 1 ? `${Number((ms * 1000).toPrecision(3))} µs` : `${Number(ms.toPrecision(3))} ms`

export const ratio = (
  name: string,
  ms: number,
  baselineMs: number,
  target: Pick<Figure, 'atMost' | 'atLeast'> = {},
): Figure => ({
  name,
  value: ms / baselineMs,
  unit: '×',
  detail: `${duration(ms)} / ${duration(baselineMs)}`,
  ...target,
})

/** A run that failed says nothing about speed. */
export async function succeeding<Run extends { code: number | null; output: string }>(
  running: Promise<Run>,
): Promise<Run> {
  const run = await running
  if (run.code !== 0) throw new Error(`A timed command failed:\n${run.output}`)
  return run
}

/** Imports from a peer that we compare against. Peers are installed on first use, outside the project's own dependencies. */
export async function importPeer<Module>(packages: string[], specifier: string): Promise<Module> {
  const folder = join(packageRoot, '.cache', 'peers', packages.join('+').replace(/[^\w.+-]/g, '_'))
  if (!existsSync(join(folder, 'node_modules'))) {
    mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, 'package.json'), '{}')
    execSync(`npm install --ignore-scripts --silent ${packages.join(' ')}`, { cwd: folder, stdio: [0, 2, 2] })
  }
  const entry = join(folder, `${encodeURIComponent(specifier).replaceAll('%', '_')}.mjs`)
  writeFileSync(entry, `export * from ${JSON.stringify(specifier)}`)
  return import(pathToFileURL(entry).href)
}
