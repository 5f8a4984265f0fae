/** The settings that both a profile and a repository's file may hold: rules, validators and knowledge. */
import z from '@deepseek-ai/schemastery'
import { GUARD_RULES, type GuardRule } from './command-guard/rules.ts'
import {
  type ConfigOf,
  checked,
  commandPattern,
  mapping,
  optional,
  pathGlobs,
  type Refuse,
  regexSource,
  required,
  setting,
  text,
  toolGlobs,
  wholeNumber,
} from './config.ts'
import { credentialsIn } from './secrets/detect.ts'
import { DECISIONS } from './vocabulary.ts'

const selectorKeys = {
  tools: setting('Globs on the name of the tool; `shell` stands for every shell tool. Empty: any.', toolGlobs, []),
  commands: setting('Regular expressions, tried on each part of a command. Empty: any.', z.array(commandPattern), []),
  paths: setting('Globs on resolved paths; relative ones start at the workspace. Empty: any.', pathGlobs, []),
}

export const selector = mapping(selectorKeys)

const rule = mapping({
  id: required('Named in messages and in the audit log.', text),
  effect: required('What happens to a call that matches.', z.union(DECISIONS)),
  priority: setting('The highest is tried first; equals go in file order.', z.number().step(1), 0),
  ...selectorKeys,
  arguments: setting(
    "An argument's name, or a dotted path to it, and a regular expression for its value. All must match.",
    z.dict(regexSource, text),
    {},
  ),
  reason: optional('Shown when the rule stops a call.', text),
  overrideGuard: setting('On an `allow` rule: do not ask where the command guard would.', z.boolean(), false),
})

const customPattern = mapping({
  name: required('What messages and records call it.', checked(z.string().pattern(/^[\w-]+$/u), 'use one word.')),
  pattern: required('A regular expression.', regexSource),
})

export const rules = z.array(rule)
export const customPatterns = z.array(customPattern)

export type Selector = ConfigOf<typeof selector>
/** `source` is set on a rule from a repository's file. */
export type Rule = ConfigOf<typeof rule> & { source?: 'trusted' | 'untrusted' }

/** Strictest first. */
export const GUARD_MODES = ['deny', 'ask', 'monitor', 'off'] as const

export const guardRules = z.dict(z.union(GUARD_MODES), z.union(['*', ...Object.keys(GUARD_RULES)]))

export interface GuardSettings {
  commandGuard: boolean
  guardRules: ConfigOf<typeof guardRules>
}

/** What the config makes of a guard rule whose own decision is `stock`. */
export function guardMode({ commandGuard, guardRules }: GuardSettings, rule: GuardRule, stock: 'ask' | 'deny') {
  if (rule === 'self-protection') return guardRules[rule] ?? stock
  return guardRules[rule] ?? guardRules['*'] ?? (commandGuard ? stock : 'off')
}

const validator = <const Type extends string, Keys extends Record<string, z>>(type: Type, keys: Keys) =>
  mapping({
    type: required('Decides which other keys apply.', z.const(type)),
    id: required('Names the validator to the model and in records.', text),
    required: setting('Run it when a turn that changed files is about to end.', z.boolean(), false),
    ...keys,
  })

const file = required('The file, from the workspace.', text)
const fileOrReply = optional("The file, from the workspace. Left out, the agent's latest reply is judged.", text)

const flags = checked(z.string().pattern(/^(?!.*(.).*\1)[ims]*$/u), 'use i, m and s, each at most once.')
const sha256 = checked(z.string().pattern(/^[\da-fA-F]{64}$/u), 'expected 64 hex digits.')

const commandKeys = {
  command: required('A program when `args` is given, else a whole command line.', text),
  args: optional('The arguments, each passed as it is.', z.array(z.string())),
  cwd: setting('Where to run it, from the workspace.', text, '.'),
  expectedExit: setting('The exit code that passes.', wholeNumber(0, 255), 0),
}

const anyValidator = z.union([
  validator('exact-text', {
    path: fileOrReply,
    expected: required('The whole text. A byte order mark, CRLF and a final newline make no difference.', z.string()),
  }),
  validator('regex', {
    path: fileOrReply,
    pattern: required('A JavaScript regular expression that must match somewhere.', regexSource),
    flags: setting('Any of i, m and s.', flags, ''),
  }),
  validator('json-parse', { path: fileOrReply }),
  validator('json-schema', {
    path: fileOrReply,
    schema: required('A JSON Schema, draft 2020-12 or draft-07.', z.union([z.boolean(), z.dict(z.any<unknown>())])),
    assertFormats: setting('Check `format`, which the standard treats as a comment.', z.boolean(), false),
  }),
  validator('file-exists', { path: file }),
  validator('file-hash', { path: file, sha256: required('The hash of its bytes.', sha256) }),
  validator('command-exit', commandKeys),
  validator('test-suite', commandKeys),
])

export const validators = z.array(anyValidator)

/** `from` is set on a validator from a repository's file: where its paths start, and whether it may run a command. */
export type Validator = ConfigOf<typeof anyValidator> & { from?: { root: string; allowCommands: boolean } }

// A pattern, because a maximum length would make dsh's schema dump fail as incomplete.
const tag = checked(z.string().pattern(/^[\s\S]{1,64}$/u), 'must be 1 to 64 characters long.')

const knowledgeEntry = mapping({
  id: optional('A name for your own use.', text),
  text: required('What the model is told.', text),
  priority: setting('Higher goes first.', wholeNumber(0, 100), 50),
  tags: setting('Further words that a task may match.', z.array(tag).max(16), []),
})

export const knowledge = z.array(knowledgeEntry)

export type KnowledgeEntry = ConfigOf<typeof knowledgeEntry>

interface Entries {
  rules?: Rule[]
  validators?: Validator[]
  projectKnowledge?: KnowledgeEntry[]
}

/** Refuses what no single key of a row's entries shows. */
export function refuseConflicts({ rules = [], validators = [], projectKnowledge = [] }: Entries, refuse: Refuse): void {
  const firstWith = (id: string, list: { id: string }[]) => list.findIndex((entry) => entry.id === id)
  for (const [index, { id, effect, overrideGuard }] of rules.entries()) {
    if (firstWith(id, rules) < index)
      refuse(['rules', index, 'id'], `"${id}" is taken by an earlier rule. Choose another.`)
    if (overrideGuard && effect !== 'allow') refuse(['rules', index, 'overrideGuard'], 'needs "effect: allow".')
  }
  for (const [index, { id }] of validators.entries()) {
    if (firstWith(id, validators) < index) refuse(['validators', index, 'id'], `"${id}" is used twice.`)
  }
  for (const [index, entry] of projectKnowledge.entries()) {
    for (const kind of credentialsIn([entry.text]))
      refuse(['projectKnowledge', index, 'text'], `holds a credential (${kind}). Say where it is kept instead.`)
  }
}
