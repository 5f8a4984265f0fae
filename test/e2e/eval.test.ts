import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { FAILED, jsonl, runRecord } from '../plugins/benchmark/runs.ts'
import { linkedHome, STOCK_ROUTE } from '../rig/home.ts'
import { slowFamily, subagent, WAKE_UPS } from '../rig/model.ts'
import { supreme, supremeJson } from '../rig/process.ts'
import { scratch } from '../rig/scratch.ts'

const trial = (taskSuccess, costUsd = 1, totalTokens = 100) => ({
  metrics: { costUsd, totalTokens, latencyMs: 5 },
  grade: { taskSuccess },
})
const file = (content) =>
  join(scratch({ 'run.json': typeof content === 'string' ? content : JSON.stringify(content) }), 'run.json')
const runOf = (...cases) => file({ cases })

async function failing(base, candidate, ...flags) {
  const { code, json } = await supremeJson(['eval', 'gate', '--base', base, '--candidate', candidate, ...flags])
  const failed = json.checks.filter(({ status }) => status === 'fail').map(({ id }) => id)
  assert.equal(code, failed.length > 0 ? 1 : 0)
  return failed
}

test('the leaderboard ranks by quality, then cost per success, with unknowns last', async () => {
  const { json } = await supremeJson([
    'eval',
    'report',
    file({ model: 'ungraded' }),
    file({
      model: 'judged',
      trials: 2,
      judge: { maxScore: 5 },
      grading: { finalAnswerScore: 3 },
      aggregate: { costUsd: 2 },
    }),
    file({ model: 'dear', cases: [trial(true, 3)] }),
    file(`\ufeff${JSON.stringify({ model: 'cheap', cases: [trial(true)] }, null, '\t').replaceAll('\n', '\r\n')}`),
    file({ model: 'crashy', cases: [trial(true), { status: 'error', metrics: { costUsd: 1 } }] }),
  ])
  assert.deepEqual(
    json.leaderboard.map(({ name, quality, costPerSuccessUsd }) => [name, quality, costPerSuccessUsd]),
    [
      ['cheap', 1, 1],
      ['dear', 1, 3],
      ['judged', 0.6, null],
      ['crashy', 0.5, 2],
      ['ungraded', null, null],
    ],
  )
})

test('the gate fails on regressions and budgets, and passes at the limit or from zero', async () => {
  const base = runOf(trial(true), trial(true))
  assert.deepEqual(await failing(base, runOf(trial(true, 1.2, 125))), [])
  assert.deepEqual(await failing(base, runOf(trial(true, 1.21, 126))), ['cost', 'tokens'])
  assert.deepEqual(
    await failing(base, runOf(trial(true, 0.1, 1), trial(false, 0.1, 1)), '--min-task-success-rate', '0.9'),
    ['quality', 'success-rate'],
  )
  assert.deepEqual(await failing(base, base, '--max-cost-usd', '1.5', '--max-cost-per-success-usd', '1'), [
    'cost-budget',
  ])
  assert.deepEqual(await failing(runOf(trial(false)), base), [])
})

test('missing data never passes, and a malformed file is named', async () => {
  assert.deepEqual(await failing(file({}), file({})), ['quality', 'cost', 'tokens'])
  assert.deepEqual(await failing(runOf(trial(true)), runOf(trial(true), trial(true, null))), ['cost'])
  const { code, json } = await supremeJson(['eval', 'report', runOf(trial('yes'))])
  assert.equal(code, 2)
  assert.match(json.checks[0].detail, /run\.json is not a dsh-eval run: cases\.0\.grade\.taskSuccess/)
})

const CRASH = { status: 'error', error: 'no session log found', exitCode: 1 }
const completed = (more = {}) => ({ status: 'completed', metrics: { costUsd: 1, totalTokens: 100 }, ...more })
const judged = (finalAnswerScore) => completed({ judge: { finalAnswerScore } })

test('a trial with no check is left out of quality, and one that crashed counts against every measure', async () => {
  const tool = completed({ grade: { taskSuccess: null, toolSelectionAccuracy: true } })
  const runs = {
    'partly checked': { cases: [trial(true), tool, completed()] },
    'a judge that failed once': { cases: [judged(8), judged(null)] },
    'tools and a crash': { cases: [tool, CRASH], grading: { toolSelectionAccuracyRate: 1 } },
    'a judge and crashes': { cases: [judged(9), CRASH, CRASH, CRASH], grading: { finalAnswerScore: 9 } },
    'only crashes': { cases: [CRASH], grading: null, aggregate: null },
  }
  const files = Object.entries(runs).map(([model, run]) => file({ model, ...run }))
  const { json } = await supremeJson(['eval', 'report', ...files])
  assert.deepEqual(
    json.leaderboard.map(({ name, quality }) => [name, quality]),
    Object.keys(runs).map((name, at) => [name, [1, 0.8, 0.5, 0.225, 0][at]]),
  )
  assert.equal(json.leaderboard[0].costPerSuccessUsd, 1)
})

test('runs with only a judge are gated by their spend per trial', async () => {
  const base = runOf(judged(9), judged(7))
  assert.deepEqual(await failing(base, base), [])
  const dear = { ...judged(8), metrics: { costUsd: 2, totalTokens: 100 } }
  assert.deepEqual(await failing(base, runOf(dear)), ['cost'])
})

test('a child is charged to the prompt that it worked for, and turns that nothing checked have no quality', async () => {
  const turn = (model, startedAt, more = {}) =>
    runRecord({ provider: 'p', model, sessionId: 'root', startedAt, costUsd: 1, evidenceBacked: false, ...more })
  const child = (startedAt, costUsd) => turn('other', startedAt, { sessionId: 'child', rootSessionId: 'root', costUsd })
  const records = [
    ...[child(11, 100), turn('unchecked', 10), child(21, 10), turn('checked', 20, { evidenceBacked: true })],
    ...[turn('checked', 30, FAILED), turn('checked', 40), child(12, 1000)],
  ]
  const runs = scratch({ 'runs.jsonl': jsonl(records) })
  const { json } = await supremeJson(['eval', 'report', runs])
  assert.deepEqual(
    json.leaderboard.map(({ name, quality, costUsd }) => [name, quality, costUsd]),
    [
      ['p/checked', 0.5, 13],
      ['p/unchecked', null, 1101],
    ],
  )
  const { stdout } = await supreme(['eval', 'report', runs])
  assert.match(stdout, /p\/checked +50\.0% +task success, 2 of 3 trials/)
  assert.match(stdout, /p\/unchecked +- +not checked, 100\.0% completed/)
})

test("real turns are ranked and gated, with their children's spend", async () => {
  const [lean, delegating] = [0, 1].map(() =>
    linkedHome({ composition: 'supreme', rows: [{ id: 'session-title-llm', disabled: true }] }),
  )
  await Promise.all([lean.turn(), delegating.turn(slowFamily([subagent()]))])
  const { leaderboard } = JSON.parse((await delegating.supreme(['eval', 'report', '--json'])).stdout)
  assert.deepEqual(
    leaderboard.map(({ name, trials, tokensPerSuccess }) => [name, trials, tokensPerSuccess]),
    [[STOCK_ROUTE, 1, 330 + 110 * WAKE_UPS]],
  )
  assert.deepEqual(await failing(...[lean, delegating].map(({ home }) => join(home, 'supreme', 'runs'))), [
    'cost',
    'tokens',
  ])
})
