import type { Line } from '../../lib/dsh/line.ts'
import type { Invocation, Outcome } from '../command.ts'
import { checkNextTurn } from '../health/next-turn.ts'
import { reviewed } from '../health/review.ts'
import { Failure, isFailure } from '../os/failure.ts'
import { writeIfChanged } from '../os/files.ts'
import { type Pack, readPack } from '../profile/bundle/pack.ts'
import { needsMove } from '../profile/move-state.ts'
import { readProfile } from '../profile/read.ts'
import { runningDsh } from '../profile/running.ts'
import { keepStockPatches } from '../profile/stock-patches.ts'
import type { Dsh } from '../runtime/dsh.ts'
import { lineInUse, releaseLine } from '../runtime/install.ts'
import { stampOf } from '../runtime/node.ts'
import { type DshRequest, LINE_OF_SOURCE, type Provisioned, provisionDsh } from '../runtime/provision/dsh.ts'
import { type Remembered, readRemembered, rememberedFile } from '../runtime/remembered.ts'
import { hasFailure } from '../terminal/findings.ts'
import { grantDefaultRoutes } from './first-grant.ts'
import { govern, namedProfiles, planProfiles } from './govern.ts'
import { installLauncher } from './launcher.ts'
import { announceMove } from './move/differences.ts'
import { Move } from './move/index.ts'
import { moveFindings, notReady, offeringPin, ready, toolFindings } from './report.ts'

function remember(home: string, { dsh, git }: Provisioned, freeOnly: true | undefined): void {
  const { source, location, node, nodeVersion } = dsh
  const remembered: Remembered = {
    v: 1,
    source,
    location,
    line: releaseLine(dsh),
    node,
    nodeVersion,
    nodeStamp: stampOf(node),
    git,
    freeOnly,
  }
  writeIfChanged(rememberedFile(home), `${JSON.stringify(remembered, null, 2)}\n`)
}

type Setup = Invocation<'setup'>

/** Provisions a dsh. `differences` is set when that takes the home to another release line. */
async function provision(request: DshRequest, from: Line | undefined, invocation: Setup) {
  const announce = (to: Line) => (from && from !== to ? announceMove(from, to, invocation) : undefined)
  const { source, git } = request
  // Ask before the download, unless only the clone can tell its line.
  if (source && !git?.ref && !git?.url) {
    const differences = await announce(LINE_OF_SOURCE[source])
    return { provisioned: await provisionDsh(request), differences }
  }
  const provisioned = await provisionDsh(request)
  return { provisioned, differences: await announce(releaseLine(provisioned.dsh)) }
}

/** Unless every profile is proven, the move is undone along with them. */
async function governOn(dsh: Dsh, pack: Pack, move: Move | undefined, changesLine: boolean, invocation: Setup) {
  const { home, flags, terminal } = invocation
  const named = namedProfiles(invocation).map((name) => readProfile(home, name, { dshEntry: dsh.entry }))
  const request = await reviewed(named, flags, terminal)
  try {
    move?.prepare()
    const plans = planProfiles(invocation, {
      dshEntry: dsh.entry,
      allGoverned: changesLine,
      running: await runningDsh(home),
      request,
    })
    const governed = await govern(plans, dsh, pack, invocation, changesLine)
    if (hasFailure(governed.findings)) move?.undo()
    return { plans, ...governed }
  } catch (error) {
    move?.undo()
    if (!isFailure(error) || error.step !== 'bundle') throw error
    throw new Failure(error.step, error.message, offeringPin(error.fix, dsh, home))
  }
}

export async function setUp(request: DshRequest, invocation: Setup): Promise<Outcome> {
  const { home, flags } = invocation
  const earlier = readRemembered(home)
  const from = lineInUse(home)
  // A mistake in the flags or the files should not cost a first-time user the whole download.
  if (!earlier) planProfiles(invocation)
  const { provisioned, differences } = await provision(request, from, invocation)
  const { dsh } = provisioned
  const pack = readPack()
  const names = namedProfiles(invocation)
  // `supreme dsh` may have moved the home's files already, but not the bundle or our rows.
  const lineSetUp = earlier && (earlier.line ?? '0.1')
  const changesLine = Boolean(differences || (lineSetUp && lineSetUp !== releaseLine(dsh)))
  const isMoving = differences || needsMove(home, releaseLine(dsh), names)
  const move = isMoving ? new Move(home, dsh, { names, app: flags.app ?? 'web' }) : undefined
  const { plans, profiles, ...governed } = await governOn(dsh, pack, move, changesLine, invocation)
  const tools = toolFindings(provisioned, earlier, { isFresh: !from && !flags.source })
  if (hasFailure(governed.findings)) return notReady([...tools, ...governed.findings], dsh, invocation)

  const launcher = await installLauncher(home, pack, dsh)
  keepStockPatches(home)
  const freeOnly = flags['free-only'] || earlier?.freeOnly
  const granted = earlier || freeOnly ? [] : grantDefaultRoutes(home, profiles)
  // This marks the first setup as finished, and makes the new dsh the home's.
  remember(home, provisioned, freeOnly)
  move?.finish()
  const moved = moveFindings(dsh, move?.backupDir, differences)
  const findings = [...tools, ...moved, ...governed.findings, ...(await checkNextTurn(profiles))]
  return ready({ findings, dsh, plans, launcher, granted }, invocation)
}
