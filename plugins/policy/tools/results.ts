import { readFile, writeFile } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution, ToolResult } from '../../../lib/dsh/tool-pipeline.ts'
import { spillFilesOf } from '../../../lib/dsh/tool-results.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import { countKinds, findSensitive } from '../../../lib/secrets/detect.ts'
import { redact } from '../../../lib/secrets/redact.ts'
import { type Audit, callFields } from '../../shared/audit.ts'
import type { PolicyConfig } from '../config.ts'
import { isSecret, redactions, scanner, secretDetectors, stringsIn, withStrings } from './scanner.ts'

/**
 * Redacts around the tool's body. dsh then renders the content and `meta` anew from the clean value,
 * and every later stage (spill files, hooks, Code Mode, the session log) sees only that.
 */
export function screenResults(ctx: Context, config: PolicyConfig, audit: Audit): void {
  const { redactResults } = config.secrets
  const withPii = config.pii.mode !== 'off' && config.pii.scanResults
  if (!redactResults && !withPii) return
  const scan = scanner(config, { withPii })
  const detectors = secretDetectors(config)
  const isExempt = toolMatcher(config.pii.exemptTools)
  const screened = new WeakSet<ToolExecution>()

  function screen(execution: ToolExecution, result: ToolResult): ToolResult {
    const subject = result.isError ? result : result.value
    const scanned = scan(stringsIn(subject).slots)
    const findings = scanned.findings.filter((finding) => isSecret(finding) || !isExempt(execution))
    if (findings.length === 0) return result
    const redacts = redactResults && findings.some(isSecret)
    const outcome = redacts ? 'redacted' : 'seen'
    audit({ event: 'sensitive_result', ...callFields(execution), findings: countKinds(findings), outcome })
    if (!redacts) return result
    const replacements = redactions(scanned)
    return result.isError
      ? withStrings(result, replacements)
      : { ...result, value: withStrings(result.value, replacements) }
  }

  /** As latin1, so that every other byte stays as it was. */
  async function scrub(file: string): Promise<void> {
    const text = await readFile(file, 'latin1')
    const secrets = findSensitive(text, detectors)
    if (secrets.length > 0) await writeFile(file, redact(text, secrets), 'latin1')
  }

  ctx.on('tools/execute', async (execution, next) => {
    const result = await next()
    screened.add(execution)
    // A file that cannot be cleaned is no reason to fail the call: reading it back is redacted too.
    for (const file of redactResults ? spillFilesOf(execution, result) : [])
      await scrub(file).catch(() =>
        audit({ event: 'spill_unscrubbed', tool: execution.name, callId: execution.callId }),
      )
    return screen(execution, result)
  })

  // For a result that never passed the listener above, because another plugin answered in the tool's place.
  ctx.on('tools/post-execute', (execution, result, next) => {
    const clean = screened.has(execution) ? result : screen(execution, result)
    if (clean === result) return next()
    return Promise.resolve(
      clean.isError ? { kind: 'block', feedback: clean.content } : { kind: 'accept', value: clean.value },
    )
  })
}
