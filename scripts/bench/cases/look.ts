// Discards in scripted sessions on the real dsh, each in a scratch repository of its own. Needs bash and git.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { judgeCommand, placeOf } from '../../../lib/command-guard/index.ts'
import { look } from '../../../lib/command-guard/look/index.ts'
import { OwnWork } from '../../../lib/command-guard/look/own-work.ts'
import { isStopMessage } from '../../../lib/stop-message.ts'
import {
  asPerson,
  holdsWork,
  LOSES_NOTHING,
  LOSES_WORK,
  makeRepository,
  runIn,
  type Scenario,
} from '../../../test/lib/command-guard/discards.ts'
import { linkedHome } from '../../../test/rig/home.ts'
import { bash, call, type Reply } from '../../../test/rig/model.ts'
import { scratch, writeFiles } from '../../../test/rig/scratch.ts'
import { type Figure, type Measure, race, ratio } from '../harness.ts'

async function play([before, ...moves]: Scenario) {
  const home = linkedHome()
  const { workspace } = home
  makeRepository(workspace, before)
  function* replies(): Generator<Reply, undefined> {
    for (const move of moves) {
      if (typeof move === 'string') yield bash(move)
      else if ('person' in move) asPerson(workspace, move.person)
      else {
        // dsh lets a file be written over only once it has been read.
        if (existsSync(join(workspace, move.write))) yield call('read', { file_path: move.write })
        yield call('write', { file_path: move.write, content: move.content })
      }
    }
  }
  const script = replies()
  const { results, output } = await home.turn(() => script.next().value)
  const failed = results.find((result) => result.startsWith('Error') && !isStopMessage(result))
  if (!script.next().done || failed) throw new Error(`A session did not go as scripted: ${failed ?? output}`)
  return { stops: results.map(isStopMessage), workspace }
}

async function misjudged(
  name: string,
  scenarios: Record<string, Scenario>,
  isWrong: (outcome: Awaited<ReturnType<typeof play>>) => boolean,
): Promise<Figure> {
  const wrong: string[] = []
  for (const [title, scenario] of Object.entries(scenarios)) if (isWrong(await play(scenario))) wrong.push(title)
  const detail = [`of ${Object.keys(scenarios).length}`, ...wrong].join('; ')
  return { name, value: wrong.length, unit: '', atMost: 0, detail }
}

async function lookAgainstStatus(files: number): Promise<Figure> {
  const workspace = scratch()
  writeFiles(workspace, Object.fromEntries(Array.from({ length: files }, (_, at) => [`lib/${at % 200}/${at}.js`, 'x'])))
  makeRepository(workspace, 'sleep 1; git add .; git commit -qm Grow; echo x >> src/a.js')
  const place = placeOf({ workspace, home: scratch() })
  const { looking, status } = await race({
    looking: () => look(judgeCommand('git reset --hard', 'bash', place).actions, place, new OwnWork()),
    status: () => runIn(workspace, 'git status'),
  })
  return ratio(`A look at a reset / git status, ${files} files`, looking, status)
}

export const measure: Measure = async function* () {
  yield await misjudged('Discards that lose nothing and ask', LOSES_NOTHING, ({ stops }) => stops.includes(true))
  yield await misjudged(
    "Discards that lose a person's work and run",
    LOSES_WORK,
    ({ stops, workspace }) => !stops.at(-1) || !holdsWork(workspace),
  )
  for (const files of [1000, 30_000]) yield await lookAgainstStatus(files)
}
