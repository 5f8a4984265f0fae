import z from '@deepseek-ai/schemastery'
import {
  amount,
  type ConfigIssue,
  type ConfigOf,
  checked,
  fraction,
  type MappingOf,
  mapping,
  optional,
  required,
  section,
  setting,
  wholeNumber,
} from '../../../lib/config.ts'
import { COST_CLASSES, type ExecutionClass } from '../../../lib/vocabulary.ts'

const price = mapping({
  input: required('US dollars per million input tokens.', amount),
  cachedInput: optional('The same for tokens read from the cache. Default: `input`.', amount),
  output: required('US dollars per million output tokens.', amount),
})

const route = mapping({
  costClass: optional('Default: PAID where a price is known, else UNKNOWN.', z.union(COST_CLASSES)),
  price: optional('Overrides the built-in price table.', price),
})

const routePattern = checked(z.string().pattern(/^[^\s/]+\/\S+$/u), 'name a route as PROVIDER/MODEL or PROVIDER/*.')

export const costSettings = {
  allowPaid: setting('Admit every PAID route without a grant. LAB only.', z.boolean(), false),
  allowTrial: setting('Admit every TRIAL route without a grant. LAB only.', z.boolean(), false),
  allowUnknownCost: setting(
    'Always false: a route of unknown cost needs a grant.',
    checked(z.const(false), 'must be false. Grant the route a token cap instead.'),
    false,
  ),
  routes: setting('Cost classes and prices, by `PROVIDER/MODEL` or `PROVIDER/*`.', z.dict(route, routePattern), {}),
  searchUsd: setting(
    'US dollars counted for each search query, and each fetch through DeepSeek. At 0, they need no grant.',
    amount,
    0.0007,
  ),
  budget: section('Limits across all routes. A limit that is left out is off.', {
    dailyUsd: optional('US dollars a UTC day, across every dsh process of the home.', amount),
    dailyTokens: optional('Tokens a UTC day, cached ones included.', wholeNumber()),
    sessionUsd: optional('US dollars for a session with all its children.', amount),
    sessionTokens: optional('Tokens for a session with all its children.', wholeNumber()),
    maxStepsPerTurn: setting('Model requests in one turn.', wholeNumber(1), 500),
    toolStorm: section('A limit on bursts of tool calls, for a session with all its children.', {
      windowMs: setting('The length of the window.', wholeNumber(1), 60_000),
      maxCalls: setting('Calls allowed within it; 0 is off.', wholeNumber(), 0),
    }),
    warnAt: setting('The share of a limit at which to warn.', fraction, 0.8),
    mode: setting(
      "`monitor` only records. A grant's cap is enforced in both modes.",
      z.union(['enforce', 'monitor']),
      'enforce',
    ),
  }),
}

export type CostConfig = MappingOf<typeof costSettings>
export type Price = ConfigOf<typeof price>

export const costConflicts = (config: CostConfig & { executionClass: ExecutionClass }): ConfigIssue[] =>
  (['allowPaid', 'allowTrial'] as const)
    .filter((key) => config[key] && config.executionClass !== 'LAB')
    .map((key) => ({
      path: [key],
      message: 'allowed only in the lab composition. Grant one route instead, with "supreme allow route".',
    }))
