import {
  COMMANDS,
  type CommandName,
  type CommandSpec,
  type FlagSpec,
  SHARED_FLAGS,
  TOP_FLAGS,
} from './command-table.ts'

function definitions(title: string, rows: [term: string, meaning: string][]): string[] {
  if (rows.length === 0) return []
  const width = Math.max(...rows.map(([term]) => term.length))
  return ['', `${title}:`, ...rows.map(([term, meaning]) => `  ${term.padEnd(width)}  ${meaning}`)]
}

const flagRows = (flags: Record<string, FlagSpec>) =>
  Object.entries(flags).map(([name, { value, choices, short, repeatable, help }]): [string, string] => [
    [short && `-${short},`, `--${name}`, choices?.join('|') ?? value].filter(Boolean).join(' '),
    repeatable ? `${help} (repeatable)` : help,
  ])

const examples = (lines: readonly string[]) => ['', 'Examples:', ...lines.map((line) => `  supreme ${line}`)]

export function help(name: CommandName | undefined): string {
  if (!name) {
    return [
      'supreme: provision DeepSeek Harness (dsh), govern it, and prove that the rules hold.',
      '',
      'Usage: supreme COMMAND [FLAGS]',
      ...definitions(
        'Commands',
        Object.entries(COMMANDS).map(([command, { summary }]) => [command, summary]),
      ),
      ...definitions('Shared flags', flagRows(TOP_FLAGS)),
      ...examples(['setup', 'dsh web', 'verify', 'help compose']),
      '',
      'Exit codes: 0 fine, 1 a finding, 2 wrong usage or a failure of the tool.',
    ].join('\n')
  }
  const command: CommandSpec = COMMANDS[name]
  return [
    `${command.summary}.`,
    '',
    `Usage: supreme ${name} ${command.operands ?? '[FLAGS]'}`,
    ...definitions('Flags', flagRows(command.flags)),
    ...definitions('Shared flags', flagRows(SHARED_FLAGS)),
    ...examples(command.examples),
  ].join('\n')
}
