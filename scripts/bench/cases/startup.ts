import { readRemembered } from '../../../cli/runtime/remembered.ts'
import { supremeDir } from '../../../lib/store/locations.ts'
import { SOURCE } from '../../../test/rig/runtime.ts'
import { installed } from '../as-installed.ts'
import { type Measure, race, ratio } from '../harness.ts'
import { againstNode } from '../node-floor.ts'
import { writeHistory, writeStops } from '../records.ts'

const COMMANDS = ['status', 'log', 'report', 'check --shell bash -- ls', 'allow list']

export const measure: Measure = async function* () {
  const [fresh, aged] = [await installed(SOURCE, []), await installed(SOURCE, [])]
  writeHistory(supremeDir(aged.home), 365, 100)
  writeStops(supremeDir(aged.home), 200)

  yield* againstNode('`--help`', (env) => fresh.viaPackage(['--help'], { env }), 1.5)
  yield* againstNode('`completion bash`', (env) => fresh.viaPackage(['completion', 'bash'], { env }))
  const launchersNode = readRemembered(fresh.home)?.node
  for (const command of COMMANDS) {
    const [name, args] = [`\`${command}\``, command.split(' ')]
    yield* againstNode(name, (env) => fresh.viaPackage(args, { env }))
    const launched = `${name} through the launcher, on its Node`
    yield* againstNode(launched, (env) => fresh.viaLauncher(args, { env }), undefined, launchersNode)
    const times = await race({ fresh: () => fresh.viaLauncher(args), aged: () => aged.viaLauncher(args) }, 5)
    yield ratio(`${name} with a year of records (110,000) and 6,000 stops, against none`, times.aged, times.fresh)
  }
}
