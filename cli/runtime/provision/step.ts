import { type ChildOptions, type ChildResult, describeEnding, runChild } from '../../os/child.ts'
import { Failure } from '../../os/failure.ts'

export type ShowProgress = (message: string) => void

export interface InstallStep extends ChildOptions {
  /** The id of the check that fails with it. */
  id: string
  /** The program, as a person would name it. */
  name: string
  /** What to do when its output shows no known cause. */
  fix: string
  progress: ShowProgress
}

const DEADLINE_MS = 15 * 60_000
const HEARTBEAT_S = 5

const KNOWN_CAUSES: readonly [RegExp, string][] = [
  [/ENOSPC|No space left|EDQUOT/, 'Free some disk space, then run this again. A first setup needs about 1 GB.'],
  [/EROFS|EACCES|Read-only file system/, 'Make the folder named above writable, then run this again.'],
  [/heap out of memory/, 'Close other programs, or set NODE_OPTIONS=--max-old-space-size=4096, then run this again.'],
  [/INTEGRITY/, 'A download does not match its pinned hash. Check which registry and proxy you use.'],
  [/UNEXPECTED_(VIRTUAL_)?STORE/, 'Another pnpm made that profile. Delete its node_modules, then run this again.'],
  [
    /LOCKFILE_(CONFIG_MISMATCH|BREAKING_CHANGE)/,
    'This pnpm cannot use that lockfile as it is. Upgrade it, or take it off PATH so that setup installs its own.',
  ],
  [
    /IGNORED_BUILDS/,
    "Set each package named above to true or false under allowBuilds, in the profile's pnpm-workspace.yaml.",
  ],
  [
    /MINIMUM_RELEASE_AGE/,
    "Wait until that package is old enough, or list it under minimumReleaseAgeExclude in the profile's pnpm-workspace.yaml.",
  ],
  [
    /CERT_|SELF_SIGNED|UNABLE_TO_VERIFY/,
    "Point NODE_EXTRA_CA_CERTS at your network's certificate, then run this again.",
  ],
  [
    /ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ECONNRESET|ETIMEDOUT|FETCH_FAIL|FETCH_40[13]|fetch failed/,
    'Check the network, and the registry, login and proxy in your .npmrc or environment, then run this again.',
  ],
]

/** Why a step failed, in the child's own words, with the fix that its output calls for. */
function stepFailure(step: Pick<InstallStep, 'id' | 'name' | 'fix'>, result: ChildResult): Failure {
  const fix = KNOWN_CAUSES.find(([sign]) => sign.test(result.output))?.[1] ?? step.fix
  return new Failure(step.id, describeEnding(step.name, result), fix)
}

/** Runs a program that may take long, showing that it is alive. Returns its stdout; any other ending is a failure. */
export async function runStep(command: string, args: string[], step: InstallStep): Promise<string> {
  let seconds = 0
  let latest = 'working'
  const heartbeat = setInterval(() => {
    seconds += HEARTBEAT_S
    step.progress(`  ${step.name}, ${seconds} s: ${latest}`)
  }, HEARTBEAT_S * 1000)
  const onOutput = (text: string) => {
    const lastLine = text
      .trim()
      .split(/[\r\n]/)
      .at(-1)
    if (lastLine) latest = lastLine.slice(0, 100)
  }
  try {
    const result = await runChild(command, args, { deadlineMs: DEADLINE_MS, ...step, onOutput })
    if (result.code !== 0) throw stepFailure(step, result)
    return result.stdout
  } finally {
    clearInterval(heartbeat)
  }
}
