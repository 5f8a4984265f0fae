import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { routeName } from '../../lib/dsh/model.ts'
import { recordFiles } from '../../lib/store/jsonl.ts'
import { type RunRecord, readRuns, runsFolder } from '../../lib/store/runs.ts'
import { getOrSet, messageOf } from '../../lib/values.ts'
import { Failure } from '../os/failure.ts'
import { readText } from '../os/files.ts'
import { scoreDshEvalRun } from './dsh-eval.ts'
import { divide, type Score, scoreOf } from './score.ts'

interface Scored {
  scores: Score[]
  /** Lines of run records that could not be read. */
  damaged: number
}

const noSums = () => ({ trials: 0, successes: 0, verified: 0, costUsd: 0, unpriced: false, tokens: 0, latencyMs: 0 })
type Sums = ReturnType<typeof noSums>

function addSpend(sums: Sums, { costUsd, unpriced, tokens }: Pick<Sums, 'costUsd' | 'unpriced' | 'tokens'>): void {
  sums.costUsd += costUsd
  sums.unpriced ||= unpriced
  sums.tokens += tokens
}

/** Scores the benchmark plugin's records, by the name that `groupOf` gives. A trial is a prompt's turns and children. */
function scoreOwnRuns(source: string, files: string[], groupOf: (run: RunRecord) => string = routeName): Scored {
  const groups = new Map<string, Sums>()
  const childSpend = new Map<string, Sums>()
  const latest = new Map<string, { group: string; success: boolean; isVerified: boolean }>()

  function add(run: RunRecord): void {
    const earlier = run.continuation ? latest.get(run.sessionId) : undefined
    const group = earlier?.group ?? groupOf(run)
    const sums = run.rootSessionId ? getOrSet(childSpend, run.rootSessionId, noSums) : getOrSet(groups, group, noSums)
    addSpend(sums, {
      costUsd: run.costUsd ?? 0,
      unpriced: run.costUsd === undefined,
      tokens: run.usageIn + run.usageOut,
    })
    if (run.rootSessionId) return
    sums.latencyMs += run.latencyMs
    // A trial ends as its last turn does. A PASS from an earlier turn stands, unless a later one fails.
    const isVerified = run.success && (run.evidenceBacked || Boolean(earlier?.isVerified))
    if (!earlier) sums.trials++
    sums.successes += Number(run.success) - Number(earlier?.success ?? 0)
    sums.verified += Number(isVerified) - Number(earlier?.isVerified ?? 0)
    latest.set(run.sessionId, { group, success: run.success, isVerified })
  }

  const damaged = files.reduce((count, file) => count + readRuns(file, add).damaged, 0)
  for (const [session, spend] of childSpend) {
    const sums = groups.get(latest.get(session)?.group ?? '')
    if (sums) addSpend(sums, spend)
  }
  const scores = [...groups].map(([name, { trials, successes, verified, costUsd, unpriced, tokens, latencyMs }]) =>
    scoreOf({
      name,
      source,
      trials,
      tokens,
      latencyMs,
      successRate: successes / trials,
      verifiedRate: divide(verified, successes),
      costUsd: unpriced ? null : costUsd,
    }),
  )
  return { scores, damaged }
}

const filesIn = (folder: string) => recordFiles(folder).map((name) => join(folder, name))

function readJson(file: string): unknown {
  const text = readText(file, 256)
  try {
    return JSON.parse(text)
  } catch (error) {
    throw new Failure(
      'input',
      `${file} is not JSON: ${messageOf(error)}`,
      'Pass a whole run.json, or run records in a .jsonl file.',
    )
  }
}

export const scoreHome = (stateDir: string): Scored => scoreOwnRuns(runsFolder(stateDir), filesIn(runsFolder(stateDir)))

/**
 * A dsh-eval `run.json` or its folder, our run records or their folder, or a route among this home's runs.
 * Our records give one score for each route, or with `asOne` a single score.
 */
export function scoreSource(source: string, stateDir: string, asOne: boolean): Scored {
  if (!existsSync(source)) {
    const { scores, damaged } = scoreHome(stateDir)
    const ofRoute = scores.filter(({ name }) => name === source)
    if (ofRoute.length > 0) return { scores: ofRoute, damaged }
    throw new Failure(
      'input',
      `${source} is neither a file nor a route with recorded runs.`,
      'Check the path. "eval report" lists the routes.',
    )
  }
  const isFolder = statSync(source).isDirectory()
  const runJson = isFolder ? join(source, 'run.json') : source
  if (existsSync(runJson) && !/\.jsonl$/i.test(runJson))
    return { scores: [scoreDshEvalRun(runJson, readJson(runJson))], damaged: 0 }
  const scored = scoreOwnRuns(source, isFolder ? filesIn(source) : [source], asOne ? () => source : undefined)
  if (scored.scores.length > 0 || scored.damaged === 0) return scored
  throw new Failure(
    'input',
    `No line of ${source} is a run record.`,
    'Pass the files under supreme/runs as they were written.',
  )
}
