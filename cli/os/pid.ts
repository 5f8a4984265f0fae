import { codeOf } from '../../lib/values.ts'

/** Another user's process refuses the signal, which shows that it is there. */
export function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) === 'ESRCH'
  }
}
