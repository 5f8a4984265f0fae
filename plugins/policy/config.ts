import z from '@deepseek-ai/schemastery'
import { type ConfigOf, rowConfig, setting } from '../../lib/config.ts'
import { EXECUTION_CLASSES } from '../../lib/vocabulary.ts'
import { costConflicts, costSettings } from './cost/config.ts'
import { secondOpinionConflicts, secondOpinionSettings } from './second-opinion/config.ts'
import { toolConflicts, toolSettings } from './tools/config.ts'

export const Config = rowConfig(
  'supreme-policy',
  {
    executionClass: setting(
      'Set by the composition. LAB unlocks the lab-only settings.',
      z.union(EXECUTION_CLASSES),
      'STANDARD',
    ),
    lang: setting('The language of messages; `auto` follows the locale.', z.union(['auto', 'en', 'zh-CN']), 'auto'),
    ...costSettings,
    ...toolSettings,
    ...secondOpinionSettings,
  },
  (config) => [...costConflicts(config), ...toolConflicts(config), ...secondOpinionConflicts(config.secondOpinion)],
)

export type PolicyConfig = ConfigOf<typeof Config>
