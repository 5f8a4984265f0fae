/** Calls made up to meet the user's settings, with only the arguments that their tools really take. None is ever run. */
import { homedir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { type Place, placeOf } from '../../../lib/command-guard/index.ts'
import { toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall, ToolParameters } from '../../../lib/dsh/tool-pipeline.ts'
import { isExclusion } from '../../../lib/match/glob.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import { getOrSet } from '../../../lib/values.ts'
import { allowingRule, createJudge, deciding, type PolicyConfig } from '../../../plugins/policy/public.ts'
import { merge, nest } from '../../profile/keys.ts'
import { pathExamples, regexExamples } from './patterns.ts'

type Rule = PolicyConfig['rules'][number]
type Selector = Pick<Rule, 'tools' | 'commands' | 'paths' | 'arguments'>
type Arguments = Record<string, unknown>

/** Puts a command or a path where a tool takes one. */
type Slot = (text: string) => Arguments

const MARK = 'supreme-example'

/** How an argument may hold a text, by its type. */
const FORMS: Record<string, ((text: string) => unknown)[]> = {
  string: [
    (text) => text,
    (path) => `cat '${path}'`,
    (path) => pathToFileURL(path).href,
    (path) => `*** Begin Patch\n*** Update File: ${path}\n*** End Patch`,
  ],
  array: [(text) => [text], (path) => [{ path }]],
}

const FILLERS: Record<string, unknown> = { number: 1, integer: 1, boolean: false, array: [], object: {} }

/** Made up, and valid. */
const PERSONAL_DATA = [
  '4539 1488 0343 6467',
  'billing@acme-freight.io',
  '+44 20 7183 4752',
  'DE89 3704 0044 0532 0130 00',
  '11010519491231002X',
  '536-90-4399',
]

export interface RuleExample {
  rule: Rule
  /** A call that this rule decides. */
  call?: ToolCall
  /** Without one: the rules that decided the calls which it matches. */
  losesTo: string[]
}

/** What a broad rule leaves out, for a later one to catch: paths outside the workspace, and its own exceptions. */
function leftOutBy(rules: readonly Rule[]): { commands: string[]; paths: string[] } {
  const negated = rules.flatMap(({ commands }) => commands).filter((source) => source.includes('(?!'))
  const excluded = rules.flatMap(({ paths }) => paths).filter(isExclusion)
  return {
    commands: negated.flatMap((source) => regexExamples(source.replaceAll('(?!', '(?='))),
    paths: ['~/example', '/example', ...pathExamples(excluded.map((glob) => glob.slice(1)))],
  }
}

/** Stands for any project. */
export const exampleWorkspace = (): string => join(homedir(), 'example-project')

/** The tools of one profile, as one policy reads them. */
export class ExampleCalls {
  readonly #config: PolicyConfig
  readonly #tools: Record<string, ToolParameters>
  readonly #place: Place
  readonly #judge: ReturnType<typeof createJudge>
  readonly #leftOut: ReturnType<typeof leftOutBy>
  readonly #slots = new Map<string, { commands: Map<string, Slot>; paths: Map<string, Slot> }>()

  constructor(
    config: PolicyConfig,
    tools: Record<string, ToolParameters>,
    where: { workspace: string; dshHome: string },
  ) {
    this.#config = config
    this.#tools = tools
    this.#place = placeOf({ ...where, home: homedir() })
    this.#judge = createJudge(config)
    this.#leftOut = leftOutBy(config.rules)
  }

  /** An empty list of globs stands for every tool. */
  toolsMatching(globs: readonly string[]): string[] {
    const matches = toolMatcher(globs)
    return Object.keys(this.#tools).filter((name) => globs.length === 0 || matches({ name, arguments: {} }))
  }

  /** A call with these arguments, and something for each other one that is required. */
  callTo(name: string, ...given: Arguments[]): ToolCall {
    const { properties = {}, required = [] } = this.#tools[name] ?? {}
    const filler = (key: string) => properties[key]?.enum?.at(-1) ?? FILLERS[String(properties[key]?.type)] ?? 'example'
    const base = Object.fromEntries(required.map((key) => [key, filler(key)]))
    return { name, arguments: given.reduce<unknown>(merge, base) }
  }

  /** The arguments of a tool in which the policy finds a command, and those in which it finds a path. */
  slotsOf(name: string): { commands: Map<string, Slot>; paths: Map<string, Slot> } {
    return getOrSet(this.#slots, name, () => {
      const slots = { commands: new Map<string, Slot>(), paths: new Map<string, Slot>() }
      for (const [key, { type = 'string' }] of Object.entries(this.#tools[name]?.properties ?? {})) {
        for (const form of [type].flat().flatMap((each) => FORMS[each] ?? [])) {
          const slot: Slot = (text) => ({ [key]: form(text) })
          const steps = this.#judge(this.callTo(name, slot(MARK)), { place: this.#place }).facts?.steps ?? []
          if (!slots.commands.has(key) && steps.some(({ text }) => text === MARK)) slots.commands.set(key, slot)
          const hasPath = steps.some(({ paths }) => paths.some((path) => path.endsWith(`/${MARK}`)))
          if (!slots.paths.has(key) && hasPath) slots.paths.set(key, slot)
        }
      }
      return slots
    })
  }

  callsOnPath(name: string, path: string): ToolCall[] {
    return this.#placements(name, undefined, path).map((placed) => this.callTo(name, placed))
  }

  /** A plain call to each tool, where the user's rules or their default stop it. */
  forbiddenByName(): ToolCall[] {
    const own = ['default', ...this.#config.rules.flatMap(({ id, effect }) => (effect === 'allow' ? [] : id))]
    return Object.keys(this.#tools)
      .map((name) => this.callTo(name))
      .filter((call) => own.includes(this.#decidingRule(call) ?? ''))
  }

  /** A call of each capability class that is not sanctioned. */
  unsanctioned(): ToolCall[] {
    return Object.values(this.#config.capabilityClasses).flatMap((selector) => {
      const calls = [...this.#candidates({ ...selector, arguments: {} })]
      return calls.find((call) => this.#breaks(call, 'capability_class_unsanctioned')) ?? []
    })
  }

  forRule(rule: Rule): RuleExample {
    const judgeAlone = createJudge({ ...this.#config, rules: [rule] })
    const losesTo = new Set<string>()
    for (const call of this.#candidates(rule)) {
      if (!judgeAlone(call, { place: this.#place }).facts?.ruleMatches.some((match) => match.rule)) continue
      const winner = this.#decidingRule(call)
      if (winner === rule.id) return { rule, call, losesTo: [] }
      if (winner) losesTo.add(winner)
    }
    return { rule, losesTo: [...losesTo] }
  }

  /** A call with personal data for each tool that `pii` keeps it from, whatever else would stop the call. */
  withPersonalData(): ToolCall[] {
    const { customPatterns, minMatches } = this.#config.pii
    const custom = customPatterns.flatMap(({ pattern }) => regexExamples(pattern).slice(0, 1))
    const text = `${[...PERSONAL_DATA, ...custom].join(' , ')} , `.repeat(minMatches)
    return Object.entries(this.#tools)
      .map(([name, { properties = {}, required = [] }]) => {
        const key = [...required, ...Object.keys(properties)].find((each) => !properties[each]?.enum) ?? 'text'
        return this.callTo(name, { [key]: properties[key]?.type === 'array' ? [text] : text })
      })
      .filter((call) => this.#breaks(call, 'pii_outbound'))
  }

  #breaks(call: ToolCall, rule: string): boolean {
    return this.#judge(call, { place: this.#place }).violations.some((violation) => violation.rule === rule)
  }

  #decidingRule(call: ToolCall): string | undefined {
    const judgment = this.#judge(call, { place: this.#place })
    return deciding(judgment.violations)?.[0].rule ?? allowingRule(judgment)
  }

  *#candidates(rule: Selector): Generator<ToolCall> {
    const left = this.#leftOut
    const quotedToo = (text: string) => [text, `example '${text}'`]
    const commands =
      rule.commands.length > 0 ? rule.commands.flatMap(regexExamples).flatMap(quotedToo) : [undefined, ...left.commands]
    const paths = rule.paths.length > 0 ? [...pathExamples(rule.paths), ...left.paths] : [undefined, ...left.paths]
    for (const name of this.toolsMatching(rule.tools)) {
      for (const named of this.#namedArguments(name, rule)) {
        for (const command of commands) {
          for (const path of paths) {
            for (const placed of this.#placements(name, command, path)) yield this.callTo(name, placed, named)
          }
        }
      }
    }
  }

  /** Values for a rule's `arguments`. There are none if the tool lists its arguments, and one of these is not there. */
  #namedArguments(name: string, rule: Selector): Arguments[] {
    const { properties, additionalProperties } = this.#tools[name] ?? {}
    const isTaken = (key: string) => !properties || additionalProperties || Object.hasOwn(properties, key)
    const columns = Object.entries(rule.arguments).map(([key, pattern]) => {
      const path = properties?.[key] ? [key] : key.split('.')
      return isTaken(path[0] ?? key) ? regexExamples(pattern).map((text) => nest(path, text)) : []
    })
    if (columns.some((column) => column.length === 0)) return []
    const rows = Math.max(1, ...columns.map((column) => column.length))
    const row = (index: number) => columns.map((column) => column[index % column.length]).reduce(merge, {})
    return Array.from({ length: rows }, (_, index) => row(index) as Arguments)
  }

  #placements(name: string, command?: string, path?: string): Arguments[] {
    const slots = this.slotsOf(name)
    const fill = (kind: keyof typeof slots, text: string) => [...slots[kind].values()].map((slot) => slot(text))
    if (command === undefined) return path === undefined ? [{}] : fill('paths', path)
    if (path === undefined) return fill('commands', command)
    const isShell = toolKind({ name, arguments: {} }) === 'shell'
    const inLine = [`${command} '${path}'`, `${command} > '${path}'`].flatMap((line) => fill('commands', line))
    const beside = fill('commands', command).flatMap((one) =>
      fill('paths', path).map((other) => ({ ...other, ...one })),
    )
    return isShell ? inLine : [...beside, ...inLine]
  }
}
