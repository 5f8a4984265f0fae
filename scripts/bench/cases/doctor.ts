import { homeAt } from '../../../test/rig/home.ts'
import { runtimeEnv } from '../../../test/rig/runtime.ts'
import { scratch } from '../../../test/rig/scratch.ts'
import { multiplySessions } from '../../../test/rig/session-logs.ts'
import { type Measure, race, ratio, succeeding } from '../harness.ts'
import { againstNode } from '../node-floor.ts'

const SESSIONS = 10_000

async function governedHome() {
  const home = homeAt(scratch())
  const supreme = (...args: string[]) => succeeding(home.supreme(args, { env: runtimeEnv() }))
  await supreme('setup')
  return { ...home, doctor: (...args: string[]) => supreme('doctor', ...args), status: () => supreme('status') }
}

export const measure: Measure = async function* () {
  const [bare, usual, crowded] = [homeAt(scratch()), await governedHome(), await governedHome()]
  for (const home of [usual, crowded]) await succeeding(home.turn())
  multiplySessions(crowded.home, SESSIONS)

  for (const command of ['status', 'doctor --quick']) {
    yield* againstNode(`\`${command}\` on two profiles`, (env) => usual.supreme(command.split(' '), { env }), 3)
  }
  const quick = await race({ usual: () => usual.doctor('--quick'), crowded: () => crowded.doctor('--quick') }, 21)
  yield ratio('`doctor --quick` with 10,000 stored sessions, against one', quick.crowded, quick.usual, { atMost: 2 })
  const status = await race({ usual: usual.status, crowded: crowded.status })
  yield ratio('`status` with 10,000 stored sessions, against one', status.crowded, status.usual)

  const full = await race(
    {
      turn: () => succeeding(bare.turn()),
      one: () => usual.doctor('--profile', 'headless'),
      usual: () => usual.doctor(),
      crowded: () => crowded.doctor(),
    },
    5,
  )
  yield ratio('`doctor` on one profile, against a bare dsh turn', full.one, full.turn, { atMost: 1.5 })
  yield ratio('`doctor` on two profiles, against two bare dsh turns', full.usual, 2 * full.turn, { atMost: 1.5 })
  yield ratio('`doctor` with 10,000 stored sessions, against one', full.crowded, full.usual, { atMost: 2 })
}
