import * as v from 'valibot'
import { amount, fraction } from '../../lib/fields.ts'
import { Failure } from '../os/failure.ts'
import { divide, type Score, scoreOf } from './score.ts'

const figure = v.nullish(amount())
const verdict = v.nullish(v.boolean())
const Metrics = v.nullish(v.object({ costUsd: figure, totalTokens: figure, latencyMs: figure }))

/** The parts of dsh-eval's `run.json` that we read. */
const Run = v.object({
  model: v.nullish(v.string()),
  trials: figure,
  judge: v.nullish(v.object({ maxScore: figure })),
  cases: v.nullish(
    v.array(
      v.object({
        metrics: Metrics,
        grade: v.nullish(v.object({ taskSuccess: verdict, toolSelectionAccuracy: verdict })),
        judge: v.nullish(v.object({ finalAnswerScore: figure })),
      }),
    ),
  ),
  grading: v.nullish(
    v.object({
      taskSuccessRate: v.nullish(fraction()),
      finalAnswerScore: figure,
      toolSelectionAccuracyRate: v.nullish(fraction()),
    }),
  ),
  aggregate: Metrics,
})

type Value = number | boolean | null | undefined

const isGiven = (value: Value) => value !== null && value !== undefined
const sum = (values: Value[]) => values.reduce<number>((total, value) => total + Number(value ?? 0), 0)

/** Among graded trials, one with no grade, such as one that crashed, counts as a failure. */
const mean = (values: Value[]) => (values.some(isGiven) ? sum(values) / values.length : null)

function parseRun(file: string, json: unknown): v.InferOutput<typeof Run> {
  const { success, output: run, issues } = v.safeParse(Run, json)
  if (!success) {
    const problem = `${file} is not a dsh-eval run: ${v.getDotPath(issues[0]) ?? 'the top level'}: ${issues[0].message}`
    throw new Failure('input', problem, "Pass a run.json from dsh-eval, or supreme's own run records.")
  }
  return run
}

export function scoreDshEvalRun(file: string, json: unknown): Score {
  const run = parseRun(file, json)
  const cases = run.cases ?? []
  const trials = cases.length || (run.trials ?? 0)

  /** A sum with trials missing would look cheap, so then only the run's own per-trial mean will do. */
  function total(metric: 'costUsd' | 'totalTokens' | 'latencyMs'): number | null {
    const values = cases.map(({ metrics }) => metrics?.[metric])
    if (values.length > 0 && values.every(isGiven)) return sum(values)
    const perTrial = run.aggregate?.[metric]
    return typeof perTrial === 'number' && trials > 0 ? perTrial * trials : null
  }

  const judged = run.grading?.finalAnswerScore ?? mean(cases.map(({ judge }) => judge?.finalAnswerScore))
  return scoreOf({
    name: run.model ?? file,
    source: file,
    trials,
    successRate: mean(cases.map(({ grade }) => grade?.taskSuccess)) ?? run.grading?.taskSuccessRate ?? null,
    judgeScore: divide(judged, run.judge?.maxScore ?? 10),
    toolAccuracy:
      run.grading?.toolSelectionAccuracyRate ?? mean(cases.map(({ grade }) => grade?.toolSelectionAccuracy)),
    costUsd: total('costUsd'),
    tokens: total('totalTokens'),
    latencyMs: total('latencyMs'),
  })
}
