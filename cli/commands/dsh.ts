import type { Invocation, Outcome } from '../command.ts'
import { bootedProfile } from '../profile/booted.ts'
import { launchWarning } from '../profile/standing.ts'
import { runAttached } from '../system/attached.ts'
import { dshCommand, dshEnvironment, findDsh } from '../upstream/dsh.ts'

export async function run({ operands, flags, home, terminal }: Invocation<'dsh'>): Promise<Outcome> {
  const dsh = findDsh(home, flags.dsh)
  const args = [...(flags.profile ?? []).flatMap((name) => ['--profile', name]), ...operands]
  const profile = bootedProfile(args)
  const warning = profile && launchWarning(home, profile)
  if (warning) terminal.progress(`supreme: ${warning}`)
  return { exitCode: await runAttached(...dshCommand(dsh, args), dshEnvironment(dsh, home, args)) }
}
