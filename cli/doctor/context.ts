import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import type { Line } from '../../lib/dsh/line.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import type { HomeSubject, TurnSubject } from '../health/check.ts'
import { DEFAULT_PROFILES, isStockProfile, listProfiles, selectProfiles } from '../profile/locations.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import { type RunningDsh, runningDsh } from '../profile/running.ts'
import { type Dsh, nodeFor } from '../runtime/dsh.ts'
import { findInstall, type Install, isPinnedRelease, lineToInstall, releaseLine } from '../runtime/install.ts'
import { type Pin, pinOf } from '../runtime/lock.ts'
import type { NodeProgram } from '../runtime/node.ts'
import { findPnpm, type Pnpm } from '../runtime/pnpm.ts'

export interface DoctorRequest {
  home: string
  /** The value of `--dsh`. */
  named?: string
  profiles?: string[]
  /** Start no program that can be done without. */
  quick: boolean
}

/** What the checks share, looked up once. */
export interface DoctorContext extends HomeSubject, Omit<DoctorRequest, 'profiles'> {
  /** The pin of the install's line, or of the line that `setup` would install. */
  pin: Pin
  /** Undefined for a dsh whose files we do not know: a release of 0.1 other than its pin. The boot then decides. */
  line?: Line
  install?: Install
  /** Why what the user pointed at is not a dsh. */
  installError?: unknown
  node?: NodeProgram
  pnpm?: Pnpm
  /** Undefined without an install or a Node to run it. */
  dsh?: Dsh
  /** The profiles on disk, whether or not they are checked. */
  existing: string[]
  profiles: Profile[]
  /** The dsh processes of this home, looked for on first use. */
  running(): Promise<RunningDsh[]>
}

export interface MachineContext extends DoctorContext {
  /** Whether this dsh was just seen to boot on this Node. */
  proven: boolean
}

export interface ProfileContext extends DoctorContext {
  profile: Profile
}

/** With the report of a boot, if there was one. */
export type BootedContext = ProfileContext & TurnSubject

function locate({ home, named }: DoctorRequest): Pick<DoctorContext, 'install' | 'installError'> {
  try {
    return { install: findInstall(home, named) }
  } catch (installError) {
    return { installError }
  }
}

function profilesOnDisk(home: string): string[] {
  try {
    return listProfiles(home)
  } catch {
    // The `home` check reports a folder that cannot be listed.
    return []
  }
}

/** A stock profile need not exist: dsh creates it on first use, so doctor checks what dsh would create. */
function chooseProfiles({ home, profiles = [] }: DoctorRequest, existing: string[]): string[] {
  if (profiles.length === 0) return existing.length > 0 ? existing : [...DEFAULT_PROFILES]
  const custom = profiles.filter((name) => !isStockProfile(name))
  if (custom.length > 0) selectProfiles(home, custom)
  return [...new Set(profiles)]
}

/** These flags cannot be given beside `--dsh`. */
const choosesOurDsh = (arg: string) => arg === '--pinned' || arg === '--source'

export function gatherContext(request: DoctorRequest): DoctorContext {
  const { home, named } = request
  const { install, installError } = locate(request)
  const node = nodeFor(home, install)
  const line = install && releaseLine(install)
  const isUnknownRelease = install && line === '0.1' && !isPinnedRelease(install)
  const existing = profilesOnDisk(home)
  let processes: Promise<RunningDsh[]> | undefined
  return {
    ...request,
    pin: pinOf(line ?? lineToInstall(home)),
    line: isUnknownRelease ? undefined : line,
    install,
    installError,
    node,
    pnpm: findPnpm(node?.path ?? process.execPath),
    dsh: install && node && { ...install, node: node.path, nodeVersion: node.version },
    existing,
    profiles: chooseProfiles(request, existing).map((name) => readProfile(home, name, { dshEntry: install?.entry })),
    running: () => (processes ??= runningDsh(home)),
    command(...args) {
      const sameDsh = named && !args.some(choosesOurDsh) ? ['--dsh', named] : []
      return supremeCommand(home, ...sameDsh, ...args)
    },
  }
}

/** The command that has dsh run pnpm in a profile. */
export const pluginCommand = ({ command, profile }: ProfileContext, ...args: string[]): string =>
  command('dsh', 'plugin', '--profile', profile.name, ...args)

/** Works in a scratch folder that holds copies of some files under `root`, so that the real ones stay as they are. */
export async function withScratchCopy<T>(root: string, files: string[], work: (copy: string) => Promise<T>) {
  const folder = mkdtempSync(join(tmpdir(), 'supreme-doctor-'))
  try {
    for (const file of files.filter(existsSync)) {
      const copy = join(folder, relative(root, file))
      mkdirSync(dirname(copy), { recursive: true })
      copyFileSync(file, copy)
    }
    return await work(folder)
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }
}
