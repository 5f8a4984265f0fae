// What it costs to find and follow the secrets of a large workspace. Needs bash.
import { type HomeOptions, homeAt, linkedHome } from '../../../test/rig/home.ts'
import { bash } from '../../../test/rig/model.ts'
import { scratch, writeFiles } from '../../../test/rig/scratch.ts'
import { type Measure, median, race, ratio, succeeding } from '../harness.ts'

const FILES_A_FOLDER = 10
const CALLS = 40

/** Three folders deep, with a `.env` in each folder of the first level. */
function workspaceOf(files: number): string {
  const workspace = scratch()
  for (let folder = 0; folder < files / FILES_A_FOLDER; folder++) {
    const path = `part${folder % 20}/module${folder % 400}/folder${folder}`
    const sources = Array.from({ length: FILES_A_FOLDER }, (_, file) => [`${path}/source${file}.ts`, ''])
    writeFiles(workspace, Object.fromEntries(sources))
    if (folder < 20) writeFiles(workspace, { [`part${folder}/.env`]: `DB_PW=${crypto.randomUUID()}` })
  }
  return workspace
}

type Dsh = ReturnType<typeof homeAt>

/** The milliseconds from each request to the next, with one shell call between them. */
async function stepTimes(dsh: Dsh): Promise<number[]> {
  const times: number[] = []
  await succeeding(
    dsh.turn(({ step }) => {
      times.push(performance.now())
      return step < CALLS ? bash(`echo ${crypto.randomUUID()}`) : undefined
    }),
  )
  return times.slice(1).map((time, step) => time - (times[step] ?? time))
}

export const measure: Measure = async function* () {
  for (const files of [1000, 100_000]) {
    const workspace = workspaceOf(files)
    const dshWith = (composition: HomeOptions['composition']) => homeAt(linkedHome({ composition }).home, workspace)
    const [bare, governed] = [dshWith('none'), dshWith('core')]
    const firstTurn = (dsh: Dsh) => () => succeeding(dsh.turn([bash('echo hi')]))
    const turns = await race({ bare: firstTurn(bare), governed: firstTurn(governed) })
    yield ratio(`A first turn among ${files} files, against ungoverned`, turns.governed, turns.bare, { atMost: 1.25 })

    const steps = { bare: [] as number[], governed: [] as number[] }
    for (let round = 0; round < 3; round++) {
      steps.bare.push(...(await stepTimes(bare)))
      steps.governed.push(...(await stepTimes(governed)))
    }
    yield ratio('A step with one shell call there, likewise', median(steps.governed), median(steps.bare), {
      atMost: 1.25,
    })
  }
}
