import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Line } from '../../lib/dsh/line.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { choicesFile, supremeDir } from '../../lib/store/locations.ts'
import { suggest } from '../../lib/text.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { Failure } from '../os/failure.ts'
import { BASE_BUNDLE } from '../runtime/lock.ts'
import { readManifest } from './manifest.ts'

/** The bundles of each profile that dsh creates by itself. The last of each is an app. */
export const STOCK_BUNDLES = {
  headless: [BASE_BUNDLE, '@deepseek-ai/dsh-headless'],
  web: [BASE_BUNDLE, '@deepseek-ai/dsh-web-app'],
  sdk: [BASE_BUNDLE, '@deepseek-ai/dsh-sdk-app'],
  'sdk-minimal': ['@deepseek-ai/dsh-sdk-minimal'],
  acp: [BASE_BUNDLE, '@deepseek-ai/dsh-acp-app'],
} as const
export type App = keyof typeof STOCK_BUNDLES

/** The stock profiles that both release lines have. */
export const DEFAULT_PROFILES: readonly App[] = ['web', 'headless']

export const appOf = (bundles: readonly string[]): App | undefined =>
  (Object.keys(STOCK_BUNDLES) as App[]).find((app) =>
    STOCK_BUNDLES[app].every((name) => name === BASE_BUNDLE || bundles.includes(name)),
  )

export const isStockProfile = (name: string, line?: Line): name is App =>
  line === '0.1' ? DEFAULT_PROFILES.some((each) => each === name) : Object.hasOwn(STOCK_BUNDLES, name)

/** The apps that a program drives over stdio. Only 0.2 has them. */
export const speaksProtocol = (app = ''): boolean => isStockProfile(app) && !isStockProfile(app, '0.1')

export const isStockBundle = (name: string): boolean =>
  Object.values<readonly string[]>(STOCK_BUNDLES).flat().includes(name)

export function profileDir(home: string, name: string): string {
  if (/[\\/]|^(?:\.{0,2}|node_modules)$/.test(name)) {
    throw new Failure('usage', `"${name}" cannot be a profile's name.`, 'Give a plain name, such as web.')
  }
  return join(home, 'profiles', name)
}

/** The patch file of a profile's folder, or of the home. */
export const patchPath = (folder: string): string => join(folder, 'cordis.patch.yml')

/** Where we keep a profile's remembered choices, journal and backups. */
export const profileStateDir = (home: string, name: string): string => join(supremeDir(home), 'profiles', name)

/** Every profile of a home, broken ones included, by name. */
export function listProfiles(home: string): string[] {
  const root = join(home, 'profiles')
  if (!existsSync(root) || !statSync(root).isDirectory()) return []
  const isProfile = (folder: string) => existsSync(join(folder, 'package.json')) || existsSync(patchPath(folder))
  return readdirSync(root)
    .filter((name) => name !== 'node_modules' && isProfile(join(root, name)))
    .sort()
}

/** Whether a profile lists our bundle, or was set up with it and has since been broken. */
export function isGoverned(home: string, name: string): boolean {
  const { bundles, problem } = readManifest(profileDir(home, name))
  return bundles.includes(PACKAGE_NAME) || (problem !== undefined && wasSetUp(home, name))
}

export const choicesPath = (home: string, name: string): string => choicesFile(supremeDir(home), name)

/** Where `remove` sets a profile's choices aside. */
export const removedChoicesPath = (home: string, name: string): string =>
  join(profileStateDir(home, name), 'removed-choices.json')

/** Whether `setup` governed a profile, and `remove` has not undone that. */
export const wasSetUp = (home: string, name: string): boolean => existsSync(choicesPath(home, name))

/** The profiles that a command acts on: those named, which must exist, else every governed one. */
export function selectProfiles(home: string, named: readonly string[] = []): string[] {
  const known = listProfiles(home)
  const setup = (...args: string[]) => `Run: ${supremeCommand(home, 'setup', ...args)}`
  const unknown = named.find((name) => !known.includes(name))
  if (unknown !== undefined) {
    const fix = known.length > 0 ? suggest(unknown, known) : setup('--profile', unknown)
    throw new Failure('profile', `There is no profile "${unknown}" in ${home}.`, fix)
  }
  const chosen = named.length > 0 ? [...new Set(named)] : known.filter((name) => isGoverned(home, name))
  if (chosen.length === 0) throw new Failure('profile', `No profile in ${home} is governed.`, setup())
  return chosen
}

/** As `selectProfiles`, but a profile that was set up and has lost our bundle is included, so that it fails. */
export const profilesToProve = (home: string, named?: readonly string[]): string[] =>
  selectProfiles(home, named ?? listProfiles(home).filter((name) => isGoverned(home, name) || wasSetUp(home, name)))
