import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { calculateCost } from '@earendil-works/pi-ai/models'
import { getBuiltinModel, getBuiltinModels, getBuiltinProviders } from '@earendil-works/pi-ai/providers/all'
import { parseRoute } from '../../../lib/dsh/model.ts'
import { ancestry } from '../../../lib/paths.ts'
import { costOf, pricingOf } from '../../../lib/spend/prices.ts'
import { runtime } from '../../rig/runtime.ts'

const PEAK = Date.parse('2030-01-07T02:00Z')
const pricing = (route, routes = {}) => pricingOf(parseRoute(route), routes)
const cost = (route, usage, routes = {}, time = PEAK) =>
  Number(costOf(pricing(route, routes), { inputTokens: 0, outputTokens: 0, ...usage }, time).toFixed(6))
const isPriced = ({ cost }) => cost.input > 0 && cost.output > 0

test("every priced model costs what the catalogue's own function says, on both sides of each tier", () => {
  const models = getBuiltinProviders().flatMap(getBuiltinModels).filter(isPriced)
  assert.ok(models.length > 1500 && models.some(({ cost }) => cost.tiers))
  for (const model of models) {
    const { tiers = [] } = model.cost
    const used = (rate) => ([model.cost, ...tiers].every((rates) => rates[rate] > 0) ? 1111 : 0)
    const [cacheRead, cacheWrite] = [used('cacheRead'), used('cacheWrite')]
    for (const total of [5000, ...tiers.flatMap(({ inputTokensAbove }) => [inputTokensAbove, inputTokensAbove + 1])]) {
      const [input, output] = [total - cacheRead - cacheWrite, 7777]
      const theirs = calculateCost(model, { input, output, cacheRead, cacheWrite, cost: {} }).total
      const usage = {
        inputTokens: input,
        outputTokens: output,
        cacheReadTokens: cacheRead,
        cacheWriteTokens: cacheWrite,
      }
      assert.ok(Math.abs(cost(`${model.provider}/${model.id}`, usage) - theirs) < 1e-6, `${model.provider}/${model.id}`)
    }
  }
})

test('every model that a pinned dsh lists with a price has one, even if the newest catalogue dropped it', async () => {
  for (const source of ['wheel', 'npm']) {
    const folders = ancestry(runtime(source).entry).map((folder) => join(folder, '@earendil-works', 'pi-ai', 'dist'))
    const { MODELS } = await import(pathToFileURL(join(folders.find(existsSync), 'models.generated.js')).href)
    const models = Object.values(MODELS).flatMap(Object.values).filter(isPriced)
    const dropped = models.filter(({ provider, id }) => !getBuiltinModel(provider, id))
    assert.ok(dropped.length > 100)
    const unpriced = dropped.map(({ provider, id }) => `${provider}/${id}`).filter((route) => !pricing(route).price)
    assert.deepEqual(unpriced, [], 'Set the pi-ai-of-dsh aliases in package.json to the versions inside the pins.')
  }
  assert.equal(cost('anthropic/claude-sonnet-4-5', { cacheWriteTokens: 100_000 }), 0.375)
  assert.ok(pricing('anthropic/claude-sonnet-4-5').date < pricing('anthropic/claude-sonnet-4-6').date)
})

test("the catalogue's zero means unknown, never free", () => {
  assert.deepEqual(pricing('openrouter/openrouter/auto'), { costClass: 'UNKNOWN', price: undefined })
  const asInput = cost('openai/gpt-5.4-pro', { inputTokens: 1000 })
  assert.equal(cost('openai/gpt-5.4-pro', { cacheReadTokens: 1000 }), asInput)
  assert.equal(cost('openai/gpt-5.4-pro', { cacheWriteTokens: 1000 }), asInput)
})

test("DeepSeek's prices halve off-peak, under each name of a model and of the provider; a user's price does not", () => {
  const usage = { inputTokens: 1e6, cacheReadTokens: 1e6, outputTokens: 1e6 }
  const times = ['2030-01-07T02:00Z', '2030-01-07T04:00Z', '2030-01-05T02:00Z'].map(Date.parse)
  for (const route of ['deepseek/deepseek-flash', 'deepseek-official/deepseek-v4-flash-vision-exp']) {
    assert.deepEqual(
      times.map((time) => cost(route, usage, {}, time)),
      [1.506, 0.753, 0.753],
    )
  }
  const own = { 'deepseek-official/*': { price: { input: 1, output: 2 } } }
  assert.equal(cost('deepseek-official/deepseek-flash', usage, own, times[2]), 4)
})

test("a user's price wins over the catalogue, for a model's dated name too", () => {
  const own = { 'anthropic/claude-haiku-4-5': { price: { input: 1, cacheWrite: 7, output: 2 } } }
  assert.equal(cost('anthropic/claude-haiku-4-5-20251001', { cacheWriteTokens: 1e6 }, own), 7)
  assert.equal(
    cost('anthropic/claude-haiku-4-5', { outputTokens: 1e6 }, { 'anthropic/*': { costClass: 'FREE_LIMITED' } }),
    0,
  )
})
