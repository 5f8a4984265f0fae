// What is hidden and what is left alone. No figure here depends on the machine's speed. Needs bash.
import { readdirSync, readFileSync } from 'node:fs'
import { basename, delimiter, join } from 'node:path'
import { findSensitive } from '../../../lib/secrets/detect.ts'
import { readRecords } from '../../../lib/store/jsonl.ts'
import { packageRoot } from '../../../lib/store/locations.ts'
import { type HomeOptions, linkedHome } from '../../../test/rig/home.ts'
import { bash } from '../../../test/rig/model.ts'
import { type Figure, type Measure, succeeding } from '../harness.ts'
import { drawer, ENV_SHAPES, knowingDetector, lineOf, shows } from '../secrets/env-shapes.ts'

const VALUES = 200
/** Few enough that dsh cuts no result short. */
const LINES_A_CALL = 50
const SHAPES_A_TURN = 5

interface Shaped {
  shape: string
  values: string[]
}

/** How many values the model sees, in a turn that prints them alone and then prints their `.env` files. */
async function shownIn(composition: HomeOptions['composition'], shaped: Shaped[]) {
  const files = shaped.flatMap(({ shape, values }, index) => [
    [`alone/${index}.txt`, values.join('\n')],
    [`whole/${index}/.env`, values.map((value) => lineOf(shape, value)).join('\n')],
  ])
  const firstLines = Array.from({ length: VALUES / LINES_A_CALL }, (_, part) => part * LINES_A_CALL + 1)
  const printing = (path: string) =>
    firstLines.flatMap((first) => bash(`sed -n ${first},${first + LINES_A_CALL - 1}p ${path}`).calls ?? [])
  const script = [
    { calls: shaped.flatMap((_, index) => printing(`alone/${index}.txt`)) },
    { calls: shaped.flatMap((_, index) => printing(`whole/${index}/.env`)) },
  ]
  const { results } = await succeeding(linkedHome({ composition, files: Object.fromEntries(files) }).turn(script))
  const count = (step: number) =>
    shaped.flatMap(({ values }, index) => {
      const first = (step * shaped.length + index) * firstLines.length
      const seen = results.slice(first, first + firstLines.length).join('\n')
      return values.filter((value) => shows(seen, value))
    }).length
  return { alone: count(0), whole: count(1) }
}

async function* envValues(): AsyncGenerator<Figure> {
  const draw = drawer(Number(process.env.SUPREME_BENCH_SEED ?? 1))
  const shaped = ENV_SHAPES.map(([shape, make]) => ({
    shape,
    values: Array.from({ length: VALUES }, () => make(draw)),
  }))
  const turns = []
  for (let first = 0; first < shaped.length; first += SHAPES_A_TURN) {
    const some = shaped.slice(first, first + SHAPES_A_TURN)
    turns.push({ bare: await shownIn('none', some), governed: await shownIn('core', some) })
  }
  for (const way of ['whole', 'alone'] as const) {
    const value = turns.reduce((sum, { governed }) => sum + governed[way], 0)
    const ungoverned = turns.reduce((sum, { bare }) => sum + bare[way], 0)
    const detail = `of ${shaped.length * VALUES}; ungoverned ${ungoverned}`
    yield { name: `\`.env\` values that reach the model, printed ${way}`, value, unit: '', detail, atMost: 0 }
  }
}

/** Each row's text is its `parts`, joined. `expect` holds `secret`, or is empty. */
function* labelledRows(file: string): Generator<Figure> {
  const rows: { isSecret: boolean; isFound: boolean }[] = []
  readRecords(file, (record) => {
    const { parts, expect } = record as { parts: string[]; expect: string[] }
    rows.push({ isSecret: expect.includes('secret'), isFound: findSensitive(parts.join('')).length > 0 })
  })
  if (rows.length === 0) throw new Error(`No rows in ${file}, which SUPREME_BENCH_REDACTION names`)
  for (const [name, isSecret, share] of [
    ['Secrets found', true, 70 / 83],
    ['Ordinary texts left alone', false, 14 / 17],
  ] as const) {
    const group = rows.filter((row) => row.isSecret === isSecret)
    const value = group.filter(({ isFound }) => isFound === isSecret).length
    const atLeast = Math.round(group.length * share)
    yield { name: `${name} (${basename(file)})`, value, unit: '', detail: `of ${group.length}`, atLeast }
  }
}

const SOURCE_FILE =
  /\.(?:[cm]?[jt]sx?|pyi?|go|rs|[ch](?:pp)?|cc|java|cs|rb|php|p[lm]|sh|ps[md]?1|ya?ml|json|toml|lock|md|rst|txt|xml|html|css|conf|cfg|ini|sql|tf)$/

/** Every change counts as wrong, but that of a private key: packages ship real ones for their tests. */
function sourceFiles(folders: string[]): Figure {
  const detectors = [knowingDetector()]
  const labels = folders
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && SOURCE_FILE.test(entry.name))
    .map(({ parentPath, name }) => findSensitive(readFileSync(join(parentPath, name), 'utf8'), detectors))
    .map((findings) => findings.map(({ label }) => label))
  const changed = labels.filter((found) => found.length > 0)
  const wrong = changed.filter((found) => found.some((label) => label !== 'private-key')).length
  return {
    name: 'Real source files changed, in 2,000',
    value: (2000 * wrong) / labels.length,
    unit: '',
    detail: `${wrong} of ${labels.length}; ${changed.length - wrong} more hold a private key`,
    atMost: 1,
  }
}

export const measure: Measure = async function* () {
  yield* envValues()
  for (const file of process.env.SUPREME_BENCH_REDACTION?.split(delimiter) ?? []) yield* labelledRows(file)
  yield sourceFiles(process.env.SUPREME_BENCH_SOURCES?.split(delimiter) ?? [join(packageRoot, 'node_modules')])
}
