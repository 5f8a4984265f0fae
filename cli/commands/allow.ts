import { allow } from '../../lib/operator/allow.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { policyIn } from '../../lib/repository/effective.ts'
import { readRepository } from '../../lib/repository/repository.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import { printable } from '../../lib/text.ts'
import type { Invocation, Outcome } from '../command.ts'
import { Failure } from '../os/failure.ts'
import { chosenSettings } from '../profile/policy.ts'
import { servedIn } from '../profile/providers.ts'

export async function run({ operands, flags, home }: Invocation<'allow'>): Promise<Outcome> {
  const profiles = chosenSettings(home, flags.profile)
  const repository = readRepository('.', supremeDir(home))
  const result = allow({
    words: operands,
    flags,
    stateDir: supremeDir(home),
    configs: profiles.map(({ policy }) => policyIn(policy, repository)),
    workspace: process.cwd(),
    profiles,
    ...servedIn(home, flags.profile),
    command: (...words) => supremeCommand(home, ...words),
  })
  if ('problem' in result) throw new Failure('allow', result.problem, result.fix)
  return { exitCode: 0, text: printable(result.text), json: result.json }
}
