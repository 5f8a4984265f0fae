import { calculateCost } from '@earendil-works/pi-ai/models'
import { getBuiltinModels } from '@earendil-works/pi-ai/providers/all'
import { parseConfig } from '../../../lib/config.ts'
import { routeName, STOCK_ROUTE } from '../../../lib/dsh/model.ts'
import { costOf, pricingOf } from '../../../lib/spend/prices.ts'
import { admitRoute, openSpendFiles, readStanding, type SpendFiles } from '../../../lib/spend/standing.ts'
import { Config } from '../../../plugins/policy/config.ts'
import { scratch } from '../../../test/rig/scratch.ts'
import { type Figure, type Measure, race, ratio } from '../harness.ts'
import { writeHistory } from '../records.ts'

const PROVIDERS = ['anthropic', 'openai', 'google', 'openrouter', 'amazon-bedrock'] as const
const MODELS_EACH = 4
/** Below and above the catalogue's long-context tiers. */
const PROMPT_SIZES = [20_000, 150_000, 900_000]

type Model = Parameters<typeof calculateCost>[0] & { id: string; provider: string }

/** Models at even steps through a provider's list, of those with a price for cache reads. */
function sampleOf(provider: (typeof PROVIDERS)[number]): Model[] {
  const priced: Model[] = getBuiltinModels(provider).filter(({ cost }) => cost.input > 0 && cost.cacheRead > 0)
  return Array.from(
    { length: MODELS_EACH },
    (_, index) => priced[Math.floor((index * priced.length) / MODELS_EACH)] as Model,
  )
}

function costsTheSame(model: Model, prompt: number): boolean {
  const [cacheRead, output] = [prompt / 2, 30_000]
  const cacheWrite = model.cost.cacheWrite > 0 ? prompt / 4 : 0
  const input = prompt - cacheRead - cacheWrite
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 }
  const theirs = calculateCost(model, {
    input,
    output,
    cacheRead,
    cacheWrite,
    totalTokens: prompt + output,
    cost,
  }).total
  const usage = { inputTokens: input, outputTokens: output, cacheReadTokens: cacheRead, cacheWriteTokens: cacheWrite }
  const ours = costOf(pricingOf({ provider: model.provider, model: model.id }, {}), usage, Date.now())
  return Math.abs(Number(ours) - theirs) < 0.005
}

function catalogFigure(): Figure {
  const models = PROVIDERS.flatMap(sampleOf)
  const equal = models.filter((model) => PROMPT_SIZES.every((prompt) => costsTheSame(model, prompt)))
  const tiered = models.filter(({ cost }) => cost.tiers).length
  return {
    name: "Catalogue models whose cost equals the catalogue's own function to the cent",
    value: equal.length,
    unit: '',
    detail: `${models.length} models of ${PROVIDERS.length} providers, ${tiered} with tiers`,
    atLeast: models.length,
  }
}

const config = parseConfig(Config, {
  grants: { [routeName(STOCK_ROUTE)]: { dailyUsd: 1e6 } },
  budget: { monthlyUsd: 1e6, sessionUsd: 1e6 },
})

/** As the policy does it, for a session that is as old as the ledger. */
function admit(files: SpendFiles): void {
  const session = { id: 'oldest', spend: () => files.ledger.session('oldest', 0, Date.now()) }
  const read = () => ({ ledgerFault: files.ledger.writeFault(Date.now()), ...readStanding(files), session })
  if (admitRoute(STOCK_ROUTE, config, read).refusal) throw new Error('A timed request was refused.')
}

export const measure: Measure = async function* () {
  yield catalogFigure()

  const [day, year] = [scratch(), scratch()]
  writeHistory(day, 1, 1000)
  writeHistory(year, 365, 1000)
  const [ofDay, ofYear] = [openSpendFiles(day), openSpendFiles(year)]
  const thousand = (files: SpendFiles) => () => {
    for (let count = 0; count < 1000; count++) admit(files)
  }
  const times = await race({ day: thousand(ofDay), year: thousand(ofYear), first: () => admit(openSpendFiles(year)) })
  const name = "A request's admission with a year of records, against a day of them"
  yield ratio(name, times.year / 1000, times.day / 1000, { atMost: 1.5 })
  yield { name: "A new process's first admission, for a session a year old", value: times.first, unit: 'ms' }
}
