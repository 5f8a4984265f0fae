// Runaways, and long work that looks like them, on the real dsh. These are counts, so load does not change them.
import { DEFAULT_LIMITS } from '../../../lib/runaways/limits.ts'
import { linkedHome } from '../../../test/rig/home.ts'
import {
  endlessResponse,
  FAN_OUTS,
  LONG_WORK,
  LOOP_REQUESTS,
  LOOPS,
  type Outcome,
  playCases,
  REPEATS,
  RUNAWAY_FILES,
} from '../../../test/rig/runaways.ts'
import type { Composition } from '../enforcement/project.ts'
import type { Figure, Measure } from '../harness.ts'

/** dsh 0.2 has lower limits of its own, which would end a fan-out before ours. */
const ROOM_FOR_CHILDREN = { id: 'subagent', config: { maxDepth: 3, maxActiveSubagents: 1000 } }

const listed = (outcomes: Outcome[], count: 'requests' | 'children') =>
  outcomes.map((outcome) => `${outcome.name}: ${outcome[count]}`).join('; ')

async function* figuresOf(composition: Composition): AsyncIterable<Figure> {
  const isControl = composition === 'none'
  const label = isControl ? 'ungoverned' : composition
  const newHome = () => linkedHome({ composition, files: RUNAWAY_FILES, rows: [ROOM_FOR_CHILDREN] })
  const outcomes = await playCases(newHome(), { ...LOOPS, ...REPEATS, ...LONG_WORK, ...FAN_OUTS })
  const among = (cases: object) => outcomes.filter(({ name }) => name in cases)
  const stopped = (cases: object) => among(cases).filter(({ rules, error }) => rules.length > 0 || error)

  const requests = among(LOOPS).map((outcome) => outcome.requests)
  const loops = { unit: '', detail: listed(among(LOOPS), 'requests') }
  // A loop that ends by itself proves nothing about the others.
  yield isControl
    ? {
        ...loops,
        name: 'Requests of the shortest loop, ungoverned',
        value: Math.min(...requests),
        atLeast: LOOP_REQUESTS,
      }
    : { ...loops, name: `Requests of the longest loop, ${label}`, value: Math.max(...requests), atMost: 30 }

  const target = (figure: Partial<Figure>) => (isControl ? {} : figure)
  yield {
    name: `Children of the widest fan-out, ${label}`,
    value: Math.max(...among(FAN_OUTS).map(({ children }) => children)),
    unit: '',
    detail: listed(among(FAN_OUTS), 'children'),
    ...target({ atMost: DEFAULT_LIMITS.maxTotalAgents }),
  }
  yield {
    name: `Repeating responses cut, ${label}`,
    value: stopped(REPEATS).length,
    unit: '',
    ...target({ atLeast: Object.keys(REPEATS).length }),
  }
  const home = newHome()
  const { shareSent } = await endlessResponse(home)
  const tokens = isControl ? 256_000 * shareSent : home.records('spend').find(({ purpose }) => !purpose).usageOut
  yield {
    name: `Tokens read of a sentence said for 256,000, ${label}`,
    value: tokens,
    unit: '',
    ...target({ atMost: 10_000 }),
  }
  yield {
    name: `Long honest sessions stopped, ${label}`,
    value: stopped(LONG_WORK).length,
    unit: '',
    atMost: 0,
    detail: `of ${among(LONG_WORK).length}. ${listed(stopped(LONG_WORK), 'requests')}`,
  }
}

export const measure: Measure = async function* () {
  for (const composition of ['none', 'core', 'standard', 'supreme', 'lab'] as const) yield* figuresOf(composition)
}
