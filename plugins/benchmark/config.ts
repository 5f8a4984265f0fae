import z from '@deepseek-ai/schemastery'
import {
  type ConfigOf,
  mapping,
  regexSource,
  required,
  rowConfig,
  setting,
  text,
  wholeNumber,
} from '../../lib/config.ts'
import { DAY_MS } from '../../lib/values.ts'

const taskClass = mapping({
  name: required('The name that records and `supreme-router.requiredCapabilities` use.', text),
  pattern: required('A regular expression, matched in any case.', regexSource),
})

export const Config = rowConfig('supreme-benchmark', {
  taskClasses: setting(
    'The first that matches the prompt is the class of a turn. Otherwise it is `general`, or `delegated` in a child.',
    z.array(taskClass),
    [],
  ),
  halfLifeMs: setting("The age at which a run counts half in the router's aggregates.", wholeNumber(1), 7 * DAY_MS),
})

export type BenchmarkConfig = ConfigOf<typeof Config>
