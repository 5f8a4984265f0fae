// `npm run bench [AREA|timed|counted…]` prints a Markdown table, and exits 1 if a figure misses its target.
import { readdirSync } from 'node:fs'
import { basename } from 'node:path'
import type { Figure, Measure } from './harness.ts'

const cases = new URL('cases/', import.meta.url)
const ALL = readdirSync(cases).map((file) => basename(file, '.ts'))
/** These give the same figures on a busy machine. */
const COUNTED = ['enforcement', 'heap', 'panel', 'parallel', 'prompt', 'runaways', 'secrets']
const GROUPS: Record<string, string[]> = {
  counted: COUNTED,
  // A cold setup times the registry as much as this machine.
  timed: ALL.filter((area) => !COUNTED.includes(area) && area !== 'cold-setup'),
}

const named = process.argv.slice(2)
const areas = named.length > 0 ? named.flatMap((name) => GROUPS[name] ?? name) : ALL

function row({ name, value, unit, detail = '', atMost, atLeast }: Figure): string {
  const withUnit = (figure: number) => `${Number(figure.toPrecision(3))}${/^[×%]?$/.test(unit) ? '' : ' '}${unit}`
  const met = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity)
  if (!met) process.exitCode = 1
  const target = atMost !== undefined ? `≤ ${withUnit(atMost)}` : atLeast !== undefined ? `≥ ${withUnit(atLeast)}` : ''
  return `| ${name} | ${withUnit(value)} | ${target}${met ? '' : ' (missed)'} | ${detail} |`
}

console.log('| What | Measured | Target | From |\n|---|---|---|---|')
for (const area of areas) {
  const { measure }: { measure: Measure } = await import(new URL(`${area}.ts`, cases).href)
  const start = performance.now()
  for await (const figure of measure()) console.log(row(figure))
  console.error(`${area} took ${Math.round((performance.now() - start) / 1000)} s`)
}
