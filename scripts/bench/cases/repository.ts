import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../../../lib/store/locations.ts'
import { REPOSITORY_FILE } from '../../../lib/vocabulary.ts'
import { type Measure, median, ratio } from '../harness.ts'
import { driveToolCalls } from '../tool-call-timing.ts'

/** The example's file, with rules on commands that need no trust. */
const policyText = `${readFileSync(join(packageRoot, 'examples', REPOSITORY_FILE), 'utf8')}
- id: supreme-policy
  config:
    rules:
      - { id: no-publish, effect: deny, commands: ['^(npm|pnpm|yarn) publish\\b'] }
      - { id: reviewed-push, effect: ask, commands: ['^git push\\b.* (main|release/)'] }
`

const WARM_UP_BATCHES = 10

/** One dsh serves both sides, in turns, so that load and warmth fall on them alike. */
export const measure: Measure = async function* () {
  const readings = await driveToolCalls({ composition: 'standard' }, { batches: 90, callsInBatch: 200, policyText })
  const names = { plain: "A tool call with a repository's file / without", shell: 'A three-part shell call, likewise' }
  for (const kind of ['plain', 'shell'] as const) {
    const times = readings[kind].slice(WARM_UP_BATCHES).map(({ ms }) => ms)
    const msOf = (parity: number) => median(times.filter((_, batch) => batch % 2 === parity))
    yield ratio(names[kind], msOf(1), msOf(0), { atMost: 1.05 })
  }
}
