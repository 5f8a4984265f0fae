import type { COMMANDS, CommandName, SHARED_FLAGS } from './command-table.ts'
import type { Finding } from './terminal/findings.ts'
import type { Terminal } from './terminal/terminal.ts'

type FlagValue<Spec> = Spec extends { repeatable: true }
  ? string[]
  : Spec extends { choices: readonly (infer Choice)[] }
    ? Choice
    : Spec extends { value: string }
      ? string
      : boolean

type FlagValues<Specs> = { [Name in keyof Specs]?: FlagValue<Specs[Name]> }

type SharedFlags = FlagValues<typeof SHARED_FLAGS>

/** What every command's `run` receives. */
export interface Invocation<Name extends CommandName = CommandName> {
  operands: string[]
  flags: SharedFlags & FlagValues<(typeof COMMANDS)[Name]['flags']>
  /** dsh's home, as an absolute path. */
  home: string
  terminal: Terminal
}

/** What it returns. `main` prints the text, or under `--json` the fields. */
export interface Outcome {
  /** 0 fine, 1 a finding, 2 the tool failed. */
  exitCode: number
  /** `main` hides the secrets in these, and prints them as `checks` in the JSON. */
  findings?: Finding[]
  /** Whether even a finding that passed may quote dsh or a plugin. Failures and warnings always may. */
  quotesDsh?: boolean
  /** A function is given the findings as they may be shown, and is called under `--json` too. */
  text?: string | ((findings: Finding[]) => string)
  /** Left out by a command whose text is already the format that was asked for. */
  json?: object
}
