import { homedir } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

/** This file and every built one sit two folders deep. */
export const packageRoot = resolve(fileURLToPath(new URL('../..', import.meta.url)))

/** The built panel for dsh's web page. */
export const panelFolder = join(packageRoot, 'dist', 'browser')

export const expandHome = (path: string, home?: string): string =>
  path.replace(/^~(?=$|[\\/])/, () => home ?? homedir())

/** dsh's home, found the way dsh finds it. */
export function dshHome(chosen = process.env.DSH_HOME): string {
  return chosen?.trim() ? resolve(expandHome(chosen)) : join(homedir(), '.dsh')
}

/** Our folder in a home. */
export const supremeDir = (home: string): string => join(home, 'supreme')

/** What was chosen for a profile: its composition, `--with` files and `--set` values. */
export const choicesFile = (stateDir: string, profile: string): string =>
  join(stateDir, 'profiles', profile, 'choices.json')

/**
 * Probes name a scratch folder here. Plugins then keep their state in it and call no outside service.
 * dsh refuses `DSH_*` names in a workspace's `.env`, so a repository cannot set it.
 */
export const PROBE_STATE_VARIABLE = 'DSH_SUPREME_PROBE_STATE'

export const isProbe = (): boolean => Boolean(process.env[PROBE_STATE_VARIABLE])

/** Where the plugins of this process keep grants, spend and records. */
export const stateDir = (): string => process.env[PROBE_STATE_VARIABLE] || supremeDir(dshHome())

/** `setup` leaves a launcher here, which always acts on this home. */
export const launcherPath = (home: string, platform = process.platform): string =>
  join(supremeDir(home), 'bin', platform === 'win32' ? 'supreme.cmd' : 'supreme')

/** A path from config, taken from the state folder. A probe keeps to its scratch folder wherever the path points. */
export const statePath = (configured: string): string =>
  isProbe() ? join(stateDir(), basename(configured)) : resolve(stateDir(), expandHome(configured))

function userDataFolder(): string {
  if (process.platform === 'win32') return process.env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local')
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support')
  return process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share')
}

/** Where `setup` installs programs. Shared by all homes, and holds nothing of the user's. */
export const runtimeFolder = (): string =>
  resolve(process.env.SUPREME_RUNTIME_DIR || join(userDataFolder(), 'dsh-supreme'))
