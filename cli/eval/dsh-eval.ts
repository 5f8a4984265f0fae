import * as v from 'valibot'
import { amount, fraction } from '../../lib/fields.ts'
import { Failure } from '../os/failure.ts'
import { type Measure, type Score, scoreOf } from './score.ts'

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
        status: v.nullish(v.string()),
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

type Trial = NonNullable<v.InferOutput<typeof Run>['cases']>[number]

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

  const completed = cases.filter(({ status }) => status !== 'error')
  const crashes = cases.length - completed.length

  /**
   * A trial with no grade had no such check, and is left out. One that crashed counts as 0, which dsh-eval's own
   * `pooled` figure does not.
   */
  function measure(gradeOf: (trial: Trial) => Value, pooled: number | null = null): Measure | null {
    const grades = completed.map(gradeOf).filter(isGiven)
    if (grades.length > 0) return { total: sum(grades), trials: grades.length + crashes }
    return pooled === null ? null : { total: pooled * (trials - crashes || 1), trials: trials || 1 }
  }

  const { taskSuccessRate, finalAnswerScore, toolSelectionAccuracyRate } = run.grading ?? {}
  const allCrashed = crashes > 0 && completed.length === 0
  const success = allCrashed ? { total: 0, trials } : measure(({ grade }) => grade?.taskSuccess, taskSuccessRate)
  const judged = measure(({ judge }) => judge?.finalAnswerScore, finalAnswerScore)
  return scoreOf({
    name: run.model ?? file,
    source: file,
    trials,
    successRate: success && success.total / success.trials,
    measures: {
      'task success': success,
      'judge score': judged && { ...judged, total: judged.total / (run.judge?.maxScore || 10) },
      'tool accuracy': measure(({ grade }) => grade?.toolSelectionAccuracy, toolSelectionAccuracyRate),
    },
    costUsd: total('costUsd'),
    tokens: total('totalTokens'),
    latencyMs: total('latencyMs'),
  })
}
