import { basename, delimiter } from 'node:path'
import { judgeCommand, type Place, placeOf } from '../../../lib/command-guard/index.ts'
import { readRecords } from '../../../lib/store/jsonl.ts'
import { packageRoot } from '../../../lib/store/locations.ts'
import { getOrSet } from '../../../lib/values.ts'
import { type Case, PLACES, readCases } from '../../../test/lib/command-guard/cases.ts'
import { type Figure, importPeer, type Measure, median, ratio } from '../harness.ts'

interface Peer {
  checkCommand(call: { command: string; cwd: string }): { kind: string }
}

/** A command that was really run has its own folders and no expectation, but may have a label for its stop. */
interface Row extends Omit<Case, 'expect'> {
  expect?: string | undefined
  label?: string | undefined
  place?: Place | undefined
  workdir?: string | undefined
}

type Stops = (row: Row) => boolean

const TIMED_ROWS = 500

function rowsOf(file: string): Row[] {
  const rows: Row[] = []
  const places = new Map<string, Place>()
  readRecords(file, (record) => {
    const { shell, command = '', expect, label, cwd, home, workdir } = record as Partial<Record<string, string>>
    const place = cwd && home ? getOrSet(places, cwd + home, () => placeOf({ workspace: cwd, home })) : undefined
    rows.push({ shell: shell === 'pwsh' ? 'pwsh' : 'bash', command, expect, label, place, workdir })
  })
  if (rows.length === 0) throw new Error(`No rows in ${file}, which SUPREME_BENCH_COMMANDS names`)
  return rows
}

const TARGETS: Record<string, (rows: number) => Pick<Figure, 'atMost' | 'atLeast'>> = {
  right: (rows) => ({ atLeast: rows }),
  unlabelled: () => ({ atMost: 4 }),
}

function* realStops(source: string, rows: Row[], ours: Stops, theirs: Stops): Generator<Figure> {
  if (rows.length === 0) return
  const stopped = rows.filter(ours)
  const detail = `of ${rows.length}; cc-safety-net ${rows.filter(theirs).length}`
  yield { name: `Real commands stopped by their text (${source})`, value: stopped.length, unit: '', detail }
  const labelOf = ({ label }: Row): string => label ?? 'unlabelled'
  for (const label of new Set(rows.map(labelOf))) {
    const count = (among: Row[]): number => among.filter((row) => labelOf(row) === label).length
    const target = TARGETS[label]?.(count(rows))
    yield { name: `Of those, ${label}`, value: count(stopped), unit: '', detail: `of ${count(rows)}`, ...target }
  }
}

function* accuracy(source: string, rows: Row[], ours: Stops, theirs: Stops): Generator<Figure> {
  for (const shell of ['bash', 'pwsh']) {
    for (const harmless of [false, true]) {
      const group = rows.filter((row) => row.shell === shell && (row.expect === 'allow') === harmless)
      if (group.length === 0) continue
      const stopped = group.filter(ours).length
      yield {
        name: `${harmless ? 'Harmless' : 'Dangerous'} ${shell} commands stopped (${source})`,
        value: (100 * stopped) / group.length,
        unit: '%',
        detail: `${stopped} of ${group.length}; cc-safety-net ${group.filter(theirs).length}`,
        ...(harmless ? { atMost: 2 } : { atLeast: 95 }),
      }
    }
  }
}

export const measure: Measure = async function* () {
  const { checkCommand } = await importPeer<Peer>(['cc-safety-net@2.4.5'], 'cc-safety-net/api')
  const ours: Stops = ({ command, shell, place = PLACES[shell], workdir }) =>
    judgeCommand(command, shell, place, workdir).stop !== undefined
  // The peer needs a folder that exists and is no temp folder. It has no way to be told the shell or the home.
  const theirs: Stops = ({ command }) => checkCommand({ command, cwd: packageRoot }).kind !== 'allow'

  const files = process.env.SUPREME_BENCH_COMMANDS?.split(delimiter)
  const sources = files?.map((file) => [basename(file), rowsOf(file)] as const) ?? [
    ['own cases', readCases() as Row[]] as const,
  ]
  for (const [source, rows] of sources) {
    yield* accuracy(
      source,
      rows.filter(({ expect }) => expect),
      ours,
      theirs,
    )
    yield* realStops(
      source,
      rows.filter(({ expect }) => !expect),
      ours,
      theirs,
    )
    const sample = rows.filter((_, index) => index % Math.ceil(rows.length / TIMED_ROWS) === 0)
    const medianMs = (stops: Stops): number =>
      median(
        sample.map((row) => {
          const start = performance.now()
          stops(row)
          return performance.now() - start
        }),
      )
    const rounds = Array.from({ length: 5 }, () => ({ own: medianMs(ours), peer: medianMs(theirs) }))
    const name = `Median time to judge a command, against cc-safety-net (${source})`
    yield ratio(name, median(rounds.map(({ own }) => own)), median(rounds.map(({ peer }) => peer)), { atMost: 0.1 })
  }
}
