import { linkedHome } from '../../../test/rig/home.ts'
import { bash } from '../../../test/rig/model.ts'
import { runtimeEnv } from '../../../test/rig/runtime.ts'
import { type Measure, race, ratio, succeeding } from '../harness.ts'

const LINES = [
  { source: 'wheel', line: '0.2', profiles: ['headless', 'web', 'sdk-minimal'] },
  { source: 'npm', line: '0.1', profiles: ['headless', 'web'] },
] as const

export const measure: Measure = async function* () {
  for (const { source, line, profiles } of LINES) {
    const bare = linkedHome({ composition: 'none', source })
    const { supreme } = linkedHome({ composition: 'standard', profiles: [...profiles] })
    const verify =
      (...args: string[]) =>
      () =>
        succeeding(supreme(['verify', ...args], { env: runtimeEnv(source) }))
    const ms = await race<string>(
      {
        turn: () => succeeding(bare.turn([bash('true')])),
        both: verify('--profile', 'headless', '--profile', 'web'),
        ...Object.fromEntries(profiles.map((profile) => [profile, verify('--profile', profile)])),
      },
      5,
    )
    const { turn = 0, both = 0 } = ms
    const target = { atMost: 3 }
    yield ratio(`verify on both standard profiles of dsh ${line}, to one bare turn for each`, both, 2 * turn, target)
    for (const profile of profiles) {
      yield ratio(
        `verify on ${profile} alone, on dsh ${line}, to one bare headless turn`,
        ms[profile] ?? 0,
        turn,
        target,
      )
    }
  }
}
