import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { recordFiles } from '../../lib/store/jsonl.ts'
import { runsFolder } from '../../lib/store/runs.ts'
import { messageOf } from '../../lib/values.ts'
import { Failure } from '../os/failure.ts'
import { readText } from '../os/files.ts'
import { scoreDshEvalRun } from './dsh-eval.ts'
import { type Scored, scoreOwnRuns } from './own-runs.ts'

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
