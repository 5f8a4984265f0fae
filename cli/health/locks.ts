import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { credentialsFile, settingsFile } from '../../lib/dsh/boot-rows.ts'
import { codeOf } from '../../lib/values.ts'
import { runningDsh } from '../profile/running.ts'
import { type Answer, fail, stopping, warn } from '../terminal/findings.ts'
import type { Check, TurnSubject } from './check.ts'
import { moveAside } from './repairs.ts'

/** dsh holds the lock of a setting for milliseconds. A younger one may be in use. */
const STALE_MS = 10_000

function holderOf(lock: string): 'running' | 'gone' | 'unknown' {
  try {
    const pid = Number(/^[1-9]\d*(?=\n$)/.exec(readFileSync(lock, 'utf8'))?.[0])
    return pid && process.kill(pid, 0) ? 'running' : 'unknown'
  } catch (error) {
    return codeOf(error) === 'ESRCH' ? 'gone' : 'unknown'
  }
}

async function judgeLock({ home, profile }: TurnSubject, file: string): Promise<Answer[]> {
  const lock = `${file}.lock`
  const stats = statSync(lock, { throwIfNoEntry: false })
  if (!stats || Date.now() - stats.mtimeMs < STALE_MS) return []
  const holder = holderOf(lock)
  // 0.2 takes over the lock of a process that has ended. `dsh plugin` holds a manifest's for as long as pnpm works.
  if (holder === 'gone' && profile.line === '0.2') return []
  if (holder === 'running' && file === profile.manifest.file) return []
  const isInUse = (await runningDsh(home)).length > 0
  const fix = isInUse ? 'Stop dsh, then delete the lock.' : 'Delete the lock.'
  const repair = isInUse ? undefined : moveAside(home, [lock])
  // On 0.2 the web app takes this lock as it boots.
  if (file === credentialsFile(home) && profile.line === '0.2' && profile.app === 'web') {
    return [stopping(fail(`The web app cannot start, because it waits for the old lock ${lock}.`, fix, repair))]
  }
  return [warn(`${lock} is an old lock. Saving a setting to that file waits for it, and then fails.`, fix, repair)]
}

/** dsh locks a file by making another beside it, which a crash leaves behind. */
export const locks: Check<TurnSubject> = {
  id: 'locks',
  proves: 'No old lock holds up dsh',
  async run(subject) {
    const { home, profile } = subject
    const ofProfile = [profile.manifest.file, join(profile.dir, 'compatibility.json')]
    const files = [settingsFile(home), credentialsFile(home), ...ofProfile]
    return (await Promise.all(files.map((file) => judgeLock(subject, file)))).flat()
  },
}
