import { parseArgs } from 'node:util'
import { suggest } from '../lib/text.ts'
import type { Invocation } from './command.ts'
import {
  COMMANDS,
  type CommandName,
  type CommandSpec,
  type FlagSpec,
  SHARED_FLAGS,
  TOP_FLAGS,
} from './command-table.ts'
import { Failure } from './os/failure.ts'

export interface CommandLine extends Pick<Invocation, 'operands'> {
  name: CommandName | undefined
  flags: Invocation['flags'] & { version?: boolean }
}

function tokenize(args: string[], specs: Record<string, FlagSpec>) {
  const options = Object.entries(specs).map(([name, { value, repeatable, short }]) => [
    name,
    { type: value ? 'string' : 'boolean', multiple: repeatable === true, ...(short && { short }) },
  ])
  return parseArgs({ args, options: Object.fromEntries(options), strict: false, tokens: true })
}

type FlagToken = { rawName: string; value?: string; inlineValue?: boolean }

function flagProblem(spec: FlagSpec, { rawName, value, inlineValue }: FlagToken): string | undefined {
  if (!spec.value) return value === undefined ? undefined : `${rawName} takes no value.`
  if (!value || (!inlineValue && value.startsWith('--'))) return `${rawName} needs a value: ${spec.value}.`
  if (!spec.choices || spec.choices.includes(value)) return undefined
  return `${rawName} cannot be "${value}". ${suggest(value, spec.choices)}`
}

export function parseCommandLine(args: string[]): CommandLine {
  const verb = tokenize(args, TOP_FLAGS).tokens.find((token) => token.kind === 'positional')
  if (verb?.value === 'help') return parseCommandLine(['--help', ...args.toSpliced(verb.index, 1)])
  if (verb && !Object.hasOwn(COMMANDS, verb.value)) {
    const problem = `Unknown command "${verb.value}". ${suggest(verb.value, Object.keys(COMMANDS))}`
    throw new Failure('usage', problem, 'Add --help to list the commands.')
  }
  const name = verb?.value as CommandName | undefined
  const command: CommandSpec | undefined = name && COMMANDS[name]
  const specs: Record<string, FlagSpec> = command ? { ...SHARED_FLAGS, ...command.flags } : TOP_FLAGS
  // Whatever follows `dsh` is for dsh.
  const ownCount = verb && name === 'dsh' ? verb.index + 1 : args.length
  const { tokens, values, positionals } = tokenize(args.slice(0, ownCount), specs)
  const usage = (problem: string) => new Failure('usage', problem, 'Add --help to see the flags and examples.')

  for (const token of tokens) {
    if (token.kind !== 'option') continue
    const spec = Object.hasOwn(specs, token.name) ? specs[token.name] : undefined
    const known = Object.keys(specs).map((flag) => `--${flag}`)
    if (!spec) throw usage(`Unknown flag ${token.rawName}. ${suggest(token.rawName, known)}`)
    const problem = flagProblem(spec, token)
    if (problem) throw usage(problem)
  }
  const operands = [...positionals.slice(1), ...args.slice(ownCount)]
  if (operands.length > 0 && !command?.operands) throw usage(`${name} takes no arguments, but got "${operands[0]}".`)
  return { name, operands, flags: values as CommandLine['flags'] }
}
