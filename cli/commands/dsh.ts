import { parseArgs } from 'node:util'
import { supremeCommand } from '../../plugins/shared/command-line.ts'
import type { Invocation, Outcome } from '../command.ts'
import { isGoverned } from '../profile/locations.ts'
import { runAttached } from '../system/attached.ts'
import { dshCommand, dshEnvironment, findDsh } from '../upstream/dsh.ts'

/** The profile that these arguments would boot. */
function bootedProfile(args: string[]): string | undefined {
  if (args[0] === 'plugin') return undefined
  if (args[0] === 'web') return 'web'
  const { profile } = parseArgs({ args, options: { profile: { type: 'string' } }, strict: false }).values
  return typeof profile === 'string' ? profile : undefined
}

export async function run({ operands, flags, home, terminal }: Invocation<'dsh'>): Promise<Outcome> {
  const dsh = findDsh(home, flags.dsh)
  const args = [...(flags.profile ?? []).flatMap((name) => ['--profile', name]), ...operands]
  const profile = bootedProfile(args)
  if (profile !== undefined && !isGoverned(home, profile)) {
    const setup = supremeCommand(home, 'setup', '--profile', profile)
    terminal.progress(`supreme: the profile "${profile}" is NOT governed. To govern it, run: ${setup}`)
  }
  return { exitCode: await runAttached(...dshCommand(dsh, args), dshEnvironment(dsh, home, args)) }
}
