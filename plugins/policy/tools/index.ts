import type { Context } from '@deepseek-ai/cordis'
import { languageOf } from '../../../lib/stop-message.ts'
import { auditor } from '../../shared/audit.ts'
import { Config, type PolicyConfig } from '../config.ts'
import type { ToolsApi } from './api.ts'
import { type Adviser, enforce } from './enforce.ts'
import { screenResults } from './results.ts'
import { riskClassifier } from './risk.ts'
import { piiDetectors, secretDetectors } from './scanner.ts'
import { trackSites } from './sites.ts'
import { readCall } from './steps.ts'

export function governTools(ctx: Context, config: PolicyConfig, adviser?: Adviser): ToolsApi {
  const audit = auditor(ctx, Config.row)
  const siteOf = trackSites(ctx)
  enforce(ctx, config, { audit, language: languageOf(config.lang), siteOf, adviser })
  screenResults(ctx, config, audit)
  return {
    detectors: [...secretDetectors(config), ...piiDetectors(config)],
    classifyToolRisk: riskClassifier(config.toolRisks),
    pathsOf: (call, session) => readCall(call, siteOf(call, session), config).steps.flatMap(({ effects }) => effects),
  }
}
