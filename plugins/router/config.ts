import z from '@deepseek-ai/schemastery'
import {
  amount,
  type ConfigOf,
  checked,
  fraction,
  mapping,
  optional,
  required,
  rowConfig,
  section,
  setting,
  text,
  wholeNumber,
} from '../../lib/config.ts'
import { parseRoute, routeName } from '../../lib/dsh/model.ts'
import { COST_CLASSES, isFree } from '../../lib/vocabulary.ts'

const route = checked(z.string(), 'name a route as PROVIDER/MODEL.', (name) => Boolean(parseRoute(name)))

const model = mapping({
  model: required('The model id. Its cost class and price come from `supreme-policy.routes`.', text),
  capabilities: setting('What it can do, in your own words. `image` is also read from dsh.', z.array(text), []),
  contextWindow: setting('In tokens; 0 takes what dsh reports.', wholeNumber(), 0),
  failureDomain: optional('Routes that tend to fail together share one. Default: the provider.', text),
  capabilityClass: optional('A label that each decision for this route carries, such as ROUTINE.', text),
  cotVisibility: optional('A label for how much of its reasoning it shows.', z.union(['verbose', 'terse', 'none'])),
})

const candidate = mapping({
  provider: required('A provider id that dsh knows.', text),
  credentialRef: optional("The credential it needs. Default: the one that dsh's settings name.", text),
  quotaHeadroom: setting('Your estimate of the share of its quota that is left.', fraction, 0.5),
  models: required('Its models.', z.array(model).min(1)),
})

export const candidateNames = (candidates: readonly ConfigOf<typeof candidate>[]): string[] =>
  candidates.flatMap(({ provider, models }) => models.map(({ model }) => routeName({ provider, model })))

const effortByCostClass = Object.fromEntries(
  COST_CLASSES.map((costClass) => [
    costClass,
    setting(`The effort on ${costClass} routes.`, text, isFree(costClass) ? 'low' : 'high'),
  ]),
)

export const Config = rowConfig(
  'supreme-router',
  {
    candidates: setting(
      "The routes to choose among. With none, dsh's own route is left alone.",
      z.array(candidate),
      [],
    ),
    order: optional(
      "`listed` takes the first candidate that can serve. Default: `listed` where the first is dsh's default model and none is free, else `cheapest`.",
      z.union(['listed', 'cheapest']),
    ),
    autoRoutes: setting(
      'Picking one of these, each `PROVIDER/MODEL`, leaves the choice to the router.',
      z.array(route),
      [],
    ),
    allowPaidFailover: setting('Let a failover go to a route that is not free.', z.boolean(), false),
    requiredCapabilities: setting(
      'The capabilities that a route needs, by task class.',
      z.dict(z.array(text), text),
      {},
    ),
    weights: section('How routes of equal cost are scored. Only the ratios matter.', {
      quality: setting('The mean score of recorded runs.', amount, 0.3),
      health: setting('Time since the last failure.', amount, 0.2),
      quota: setting('The declared `quotaHeadroom`.', amount, 0.15),
      reliability: setting('The share of recorded runs that got an answer.', amount, 0.1),
      latency: setting('The mean time of a model call.', amount, 0.1),
      diversity: setting('Being outside the failure domain of a route that just failed.', amount, 0.05),
    }),
    minBenchmarkSamples: setting('Scored runs needed before measured quality counts.', wholeNumber(1), 5),
    unscoredEvidenceWeight: setting('The worth of a score with no verifier PASS behind it.', fraction, 0.5),
    latencyCeilingMs: setting('A model call this slow scores 0 for latency.', wholeNumber(1), 30_000),
    minQuotaHeadroom: setting('A provider with less `quotaHeadroom` is not used.', fraction, 0.05),
    circuit: section('How a route that fails is rested.', {
      cooldownMs: setting(
        'The first rest, if there is no Retry-After. Each further one doubles.',
        wholeNumber(1),
        60_000,
      ),
      maxCooldownMs: setting('Where the doubling stops.', wholeNumber(1), 600_000),
      windowMs: setting('How long a failure lowers the health score.', wholeNumber(1), 300_000),
    }),
    bounds: section('Limits on failover.', {
      maxRetries: setting('Changes of route for one model request.', wholeNumber(), 3),
    }),
    effortPacing: section('Reasoning effort by cost class.', {
      enabled: setting('Set the effort of each request.', z.boolean(), false),
      byCostClass: section('An effort that the model does not offer is not sent.', effortByCostClass),
      escalateOnVerifierFail: setting('Go one step higher from a verifier FAIL until its PASS.', z.boolean(), true),
    }),
  },
  ({ candidates, weights }, refuse) => {
    const repeated = candidateNames(candidates).filter((name, index, names) => names.indexOf(name) < index)
    for (const name of repeated) refuse(['candidates'], `${name} is listed twice.`)
    if (!Object.values(weights).some(Boolean)) refuse(['weights'], 'at least one must be above 0.')
  },
)

export type RouterConfig = ConfigOf<typeof Config>
