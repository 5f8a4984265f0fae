import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { supremeDir } from '../../lib/store/locations.ts'
import { Failure } from '../os/failure.ts'
import { hasEnded } from '../os/processes.ts'

const HEARTBEAT_MS = 2000
/** A claim that is not renewed for this long is dead. Its pid may be another machine's, or have been reused. */
const STALE_MS = 60_000
const MAX_WAIT_MS = 15 * 60_000

const lockDir = (home: string) => join(supremeDir(home), 'lock')
const claimName = (pid: number) => `${pid}@${encodeURIComponent(hostname())}`

/** `gone` when it was withdrawn while we looked. */
function stateOf(folder: string, claim: string): 'live' | 'dead' | 'gone' {
  const pid = Number.parseInt(claim, 10)
  const stats = statSync(join(folder, claim), { throwIfNoEntry: false })
  if (!stats) return 'gone'
  const isFresh = Date.now() - stats.mtimeMs < STALE_MS
  const endedOnThisHost = claim === claimName(pid) && hasEnded(pid)
  return pid > 0 && isFresh && !endedOnThisHost ? 'live' : 'dead'
}

/** The other processes that are changing this home, as `PID@HOST`. */
function otherClaims(home: string): string[] {
  const folder = lockDir(home)
  if (!statSync(folder, { throwIfNoEntry: false })) return []
  return readdirSync(folder).filter((claim) => claim !== claimName(process.pid) && stateOf(folder, claim) === 'live')
}

const held = new Set<string>()

export const holdsLock = (home: string): boolean => held.has(home)

/** Whether any supreme, this one included, is changing the home. */
export const isLocked = (home: string): boolean => holdsLock(home) || otherClaims(home).length > 0

/**
 * Each process writes its own claim file and then looks for others, so two can never both find themselves alone.
 * The claim of a killed run is simply ignored: there is no single lock file to take over.
 */
export async function lockHome(home: string, onWait: (holder: string) => void): Promise<() => void> {
  const folder = lockDir(home)
  const own = join(folder, claimName(process.pid))
  const claim = () => writeFileSync(own, 'claimed\n')
  const giveUpAt = Date.now() + MAX_WAIT_MS
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  for (let attempt = 0; ; attempt++) {
    claim()
    const [holder] = otherClaims(home)
    if (!holder) break
    rmSync(own, { force: true })
    if (Date.now() > giveUpAt) {
      throw new Failure('lock', `Another supreme (${holder}) is still changing ${home}.`, 'Let it finish, or stop it.')
    }
    if (attempt === 2) onWait(holder)
    await sleep(20 + Math.random() * 100)
  }
  for (const name of readdirSync(folder)) {
    if (stateOf(folder, name) === 'dead') rmSync(join(folder, name), { recursive: true, force: true })
  }
  const heartbeat = setInterval(claim, HEARTBEAT_MS).unref()
  held.add(home)
  return () => {
    held.delete(home)
    clearInterval(heartbeat)
    rmSync(own, { force: true })
  }
}
