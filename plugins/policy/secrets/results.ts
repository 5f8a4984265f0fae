import { readFile, writeFile } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import { resolvePath } from '../../../lib/command-guard/index.ts'
import { mayChangeFiles, toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolExecution, ToolResult } from '../../../lib/dsh/tool-pipeline.ts'
import { spillFilesOf } from '../../../lib/dsh/tool-results.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import { countKinds } from '../../../lib/secrets/detect.ts'
import { isSecretPath } from '../../../lib/secrets/files.ts'
import type { Knowledge } from '../../../lib/secrets/knowledge.ts'
import { redact } from '../../../lib/secrets/redact.ts'
import { type Audit, callFields } from '../../shared/audit.ts'
import { onEveryCall } from '../../shared/tool-calls.ts'
import type { PolicyConfig } from '../config.ts'
import { languageIn } from '../language.ts'
import type { ConfigOf } from '../repositories.ts'
import { isSecret, redactions, type StringSlot, scanner, stringsIn, withStrings } from '../tools/scanner.ts'
import type { SiteOf } from '../tools/sites.ts'
import { type CallStep, type CallSteps, readCall, type Site, startingFolder } from '../tools/steps.ts'
import { fromIgnoredFiles } from './ignored.ts'
import { noticeGiver } from './notice.ts'
import type { Secrets } from './secrets.ts'

const REASON = {
  en: (count: number) => `Secrets hidden from the model in the result: ${count}. No file was changed.`,
  'zh-CN': (count: number) => `结果中已对模型隐藏的密钥数：${count}。文件未被改动。`,
}

interface Wiring {
  audit: Audit
  secrets: Secrets
  siteOf: SiteOf
  configOf: ConfigOf
  judged: WeakMap<ToolExecution, CallSteps>
}

/** A call, with where it acted and what it named. */
interface Reading {
  execution: ToolExecution
  site: Site
  steps: readonly CallStep[]
  knowledge: Knowledge
}

/**
 * Redacts around the tool's body. dsh then renders the content and `meta` anew from the clean value,
 * and every later stage (spill files, hooks, Code Mode, the session log) sees only that.
 */
export function screenResults(ctx: Context, config: PolicyConfig, wiring: Wiring): void {
  const { audit, secrets, siteOf, configOf, judged } = wiring
  const { redactResults } = config.secrets
  const withPii = config.pii.mode !== 'off' && config.pii.scanResults
  if (!redactResults && !withPii) return
  const scan = scanner(config, { withPii })
  const isExempt = toolMatcher(config.pii.exemptTools)
  const screened = new WeakSet<ToolExecution>()
  const giveNotice = noticeGiver(ctx, config)

  function readingOf(execution: ToolExecution): Reading {
    const site = siteOf(execution, execution.agent?.session)
    const { steps } = judged.get(execution) ?? readCall(execution, site, config)
    return { execution, site, steps, knowledge: secrets.of(execution.agent?.session) }
  }

  /** A command, or another vendor's tool, may have written a file anywhere, and then printed from it. */
  async function learn({ execution, site, steps, knowledge }: Reading, slots: StringSlot[]): Promise<void> {
    if (mayChangeFiles(execution)) knowledge.refresh()
    else knowledge.refreshWhenRested()
    await knowledge.explored()
    const kind = toolKind(execution)
    const runsPrograms = kind === 'shell' || kind === 'code'
    const paths = runsPrograms || kind === 'write' ? steps.flatMap((step) => step.paths) : []
    const named = runsPrograms ? [startingFolder(execution, site), ...paths] : paths
    const read = steps.flatMap(({ effects }) => effects.flatMap(({ access, path }) => (access === 'read' ? path : [])))
    const searched = slots.filter(({ key, value }) => key === 'path' && isSecretPath(value))
    knowledge.learnPaths(named, [...read, ...searched.map(({ value }) => resolvePath(value, site.place, site.cwd))])
  }

  /** What one line gives away by its name may stand alone on another, so what is new is looked for again. */
  function secretsIn<Scan extends ReturnType<typeof scan>>(reading: Reading, run: () => Scan): Scan {
    const { execution, site, steps, knowledge } = reading
    const heeded = () => {
      const scanned = run()
      if (scanned.findings.length === 0) return scanned
      const isIgnored = fromIgnoredFiles(scanned, steps, site, configOf(execution.agent?.session))
      const findings = scanned.findings.filter(
        (found) => !isSecret(found) || knowledge.isKnown(found) || !isIgnored(found),
      )
      return { ...scanned, findings }
    }
    const first = heeded()
    return knowledge.remember(first.text, first.findings) ? heeded() : first
  }

  /** As latin1, so that every other byte stays as it was. */
  async function scrub(reading: Reading, file: string): Promise<void> {
    const text = await readFile(file, 'latin1')
    const { findings } = secretsIn(reading, () => ({ text, spans: [], findings: reading.knowledge.find(text) }))
    if (findings.length > 0) await writeFile(file, redact(text, findings, secrets.key), 'latin1')
  }

  async function screen(reading: Reading, result: ToolResult): Promise<ToolResult> {
    const { execution } = reading
    const { slots } = stringsIn(result.isError ? result : result.value)
    await learn(reading, slots)
    // A file that cannot be cleaned is no reason to fail the call: reading it back is redacted too.
    for (const file of redactResults ? spillFilesOf(execution, result) : [])
      await scrub(reading, file).catch(() =>
        audit({ event: 'spill_unscrubbed', tool: execution.name, callId: execution.callId }),
      )
    const scanned = secretsIn(reading, () => scan(slots, reading.knowledge))
    const findings = scanned.findings.filter((finding) => isSecret(finding) || !isExempt(execution))
    if (findings.length === 0) return result
    const counts = countKinds(findings)
    const event = { event: 'sensitive_result', ...callFields(execution), findings: counts }
    if (!redactResults || !counts.secret) {
      audit({ ...event, outcome: 'seen' })
      return result
    }
    const outcome = 'redacted'
    const reason = REASON[languageIn(ctx, config, execution.agent?.session)](counts.secret)
    audit({ ...event, outcome }, { rule: 'secret_redacted', outcome, call: execution, reason })
    giveNotice(execution)
    const replacements = redactions(scanned, secrets.key)
    return result.isError
      ? withStrings(result, replacements)
      : { ...result, value: withStrings(result.value, replacements) }
  }

  onEveryCall(ctx, 'tools/execute', async (execution, next) => {
    const reading = readingOf(execution)
    // The command may print from a file and then remove it.
    if (toolKind(execution) === 'shell')
      reading.knowledge.learnPaths(reading.steps.flatMap(({ paths }) => paths.filter(isSecretPath)))
    const result = await next()
    screened.add(execution)
    return screen(reading, result)
  })

  // For a result that never passed the listener above, because another plugin answered in the tool's place.
  onEveryCall(ctx, 'tools/post-execute', async (execution, result, next) => {
    const clean = screened.has(execution) ? result : await screen(readingOf(execution), result)
    if (clean === result) return next()
    return clean.isError ? { kind: 'block', feedback: clean.content } : { kind: 'accept', value: clean.value }
  })
}
