import { suggest } from '../../lib/text.ts'
import { COMPOSITIONS } from '../../lib/vocabulary.ts'
import type { Invocation, Outcome } from '../command.ts'
import { apply, list, preview, show } from '../compose/actions.ts'
import { Failure } from '../os/failure.ts'

export async function run(invocation: Invocation<'compose'>): Promise<Outcome> {
  const { operands, flags } = invocation
  const composition = COMPOSITIONS.find((name) => name === operands[0])
  if (operands.length > 1) throw new Failure('usage', 'compose takes one name.', 'Give each key its own --set.')
  if (operands[0] !== undefined && !composition) {
    throw new Failure('usage', `There is no composition "${operands[0]}".`, suggest(operands[0], COMPOSITIONS))
  }
  const choiceFlags = { composition, with: flags.with, set: flags.set, unset: flags.unset }
  const isChange = Object.values(choiceFlags).some(Boolean)
  if (flags.list && isChange) throw new Failure('usage', '--list changes nothing.', 'Leave out --list to apply this.')
  if (flags.strict && !flags.check) throw new Failure('usage', '--strict is for --check.', 'Add --check.')
  if (flags.list) return list(invocation)
  if (flags.check || flags['dry-run']) return preview(invocation, choiceFlags)
  return isChange ? apply(invocation, choiceFlags) : show(invocation)
}
