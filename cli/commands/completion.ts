import { suggest } from '../../lib/text.ts'
import type { Invocation, Outcome } from '../command.ts'
import { COMMANDS } from '../command-table.ts'
import { bash } from '../completion/bash.ts'
import { fish } from '../completion/fish.ts'
import { powershell } from '../completion/powershell.ts'
import { zsh } from '../completion/zsh.ts'
import { Failure } from '../os/failure.ts'

const SCRIPTS = { bash, zsh, fish, powershell }

export async function run({ operands }: Invocation<'completion'>): Promise<Outcome> {
  const { words } = COMMANDS.completion
  const named = operands.join(' ').toLowerCase()
  const shell = words.find((word) => word === (named === 'pwsh' ? 'powershell' : named))
  if (!named) throw new Failure('usage', 'Name a shell.', suggest(named, words))
  if (!shell) throw new Failure('usage', `There is no completion for "${named}".`, suggest(named, words))
  const script = SCRIPTS[shell]()
  return { exitCode: 0, text: script, json: { shell, script } }
}
