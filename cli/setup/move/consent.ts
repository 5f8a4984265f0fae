import type { Line } from '../../../lib/dsh/line.ts'
import type { Invocation } from '../../command.ts'
import { Failure } from '../../os/failure.ts'
import { runningDsh } from '../../profile/running.ts'
import { differencesOn, differencesText } from './differences.ts'

/** Says what will differ, and returns it. Only `--source` is asked about: someone who brings their own dsh has chosen. */
export async function announceMove(from: Line, to: Line, invocation: Invocation<'setup'>): Promise<string[]> {
  const { home, flags, terminal } = invocation
  const running = (await runningDsh(home)).map(
    ({ pid }) => `dsh (pid ${pid}) is running on this home. Restart it afterwards.`,
  )
  const differences = [...differencesOn(to, home), ...running]
  const text = `This moves ${home} from dsh ${from} to ${to}. ${differencesText(to, differences)}`
  if (!flags.source || flags.yes) {
    terminal.progress(text)
    return differences
  }
  if (await terminal.confirm(`${text}\nGo on?`)) return differences
  throw new Failure('move', `${text}\nNothing was changed.`, 'To go ahead, run this again with --yes.')
}
