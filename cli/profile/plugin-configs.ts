import { isDeepStrictEqual } from 'node:util'
import { type ConfigIssue, issueText, type RowConfig } from '../../lib/config.ts'
import { isExpression, lineOf } from '../../lib/yaml.ts'
import { isMapping, type KeyPath } from './keys.ts'
import { type Composed, disabledBy, type Origin, type Row } from './layers.ts'
import { PLUGINS } from './plugins.ts'
import { fatalProblem, type Problem } from './problem.ts'

/** One of our seven plugins in a profile. */
export interface PluginSettings {
  id: string
  service: string
  /** Undefined when no layer inserts it. */
  row?: Row
  enabled: boolean
  /** What turned it off. The layer `supreme` means the composition, `--set` or `--with`. */
  disabledBy?: Origin
  /** Validated, with defaults. Undefined when it is invalid. */
  config?: unknown
  /** Keys written as `!!js`, which only a boot can evaluate. `config` shows their defaults. */
  expressions: KeyPath[]
  issues: ConfigIssue[]
  /** The issues, each with its file and line. */
  problems: Problem[]
}

function withoutExpressions(value: unknown, found: KeyPath[], path: KeyPath = []): unknown {
  if (isExpression(value)) return void found.push(path)
  if (!Array.isArray(value) && !isMapping(value)) return value
  const entries = Object.entries(value)
    .map(([key, child]) => [key, withoutExpressions(child, found, [...path, key])] as const)
    .filter(([, child]) => child !== undefined)
  return Array.isArray(value) ? entries.map(([, child]) => child) : Object.fromEntries(entries)
}

function validateRow(row: Row, schema: RowConfig) {
  const expressions: KeyPath[] = []
  const result = schema.validate(withoutExpressions(row.entry.config, expressions))
  const isLeftToBoot = ({ path }: ConfigIssue) => expressions.some((each) => isDeepStrictEqual(each, path.map(String)))
  const issues = (result.issues ?? []).filter((issue) => !isLeftToBoot(issue))
  const origin = row.origins.config ?? row.origin
  const problems = issues.map((issue) => {
    const place = { file: origin.file, line: lineOf(row.entry.config, issue.path.map(String)) ?? origin.line }
    const message = issueText(schema.row, issue)
    const problem = fatalProblem('invalid-config', place, message, 'Correct the key, or take it out.')
    return { ...problem, subject: schema.row, fatal: !disabledBy(row) }
  })
  return { config: result.issues ? undefined : result.value, expressions, issues, problems }
}

/** Several checks ask, and validating is among the slowest things that `doctor --quick` does. */
const validated = new WeakMap<Composed['byId'], PluginSettings[]>()

/** What each of our plugins will be given, checked against its real schema. */
export function pluginSettings({ byId }: Pick<Composed, 'byId'>): PluginSettings[] {
  const settings = validated.get(byId) ?? validatePlugins(byId)
  validated.set(byId, settings)
  return settings
}

function validatePlugins(byId: Composed['byId']): PluginSettings[] {
  return PLUGINS.map(({ service, config }) => {
    const row = byId.get(config.row)
    if (!row) return { id: config.row, service, enabled: false, expressions: [], issues: [], problems: [] }
    const off = disabledBy(row)
    return { id: config.row, service, row, enabled: !off, disabledBy: off, ...validateRow(row, config) }
  })
}

/** The effective config of one plugin, typed. Undefined when it is off or invalid. */
export function configOf<Value>(settings: readonly PluginSettings[], schema: RowConfig<Value>): Value | undefined {
  return settings.find(({ id, enabled }) => enabled && id === schema.row)?.config as Value | undefined
}
