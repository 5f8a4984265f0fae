import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../../lib/store/locations.ts'
import type { homeAt } from './home.ts'
import { runtimeEnv, SOURCE } from './runtime.ts'
import { scratch } from './scratch.ts'

export const ON_OLD_LINE = SOURCE === 'npm'

type Home = ReturnType<typeof homeAt>

/** The environment of a user whose own folder holds no skills. */
export const verifyEnv = (env = {}) => ({ ...runtimeEnv(), HOME: scratch(), USERPROFILE: scratch(), ...env })

/** Runs `verify --json` on one profile. */
export async function verified(home: Home, args: string[] = [], { profile = 'headless', env = {} } = {}) {
  const run = await home.supreme(['verify', '--json', '--profile', profile, ...args], { env: verifyEnv(env) })
  const report = JSON.parse(run.stdout)
  return {
    ...run,
    report,
    gate: (id: string) => report.checks.find((check) => check.id === id),
    failed: report.checks.filter(({ status }) => status === 'fail').map(({ id }) => id),
  }
}

/** Swaps a profile's link to this checkout for a copy, as an install makes. Returns its folder. */
export function installCopy({ home }: Home, profile = 'headless') {
  const folder = join(home, 'profiles', profile, 'node_modules', 'dsh-supreme')
  rmSync(folder)
  const filter = (path) => path !== join(packageRoot, 'dist', 'cli')
  for (const path of ['package.json', 'compositions', 'dist']) {
    cpSync(join(packageRoot, path), join(folder, path), { recursive: true, filter })
  }
  return folder
}

/** The home's file that chooses a default model, on the line under test. */
export const defaultModel = (config) =>
  ON_OLD_LINE
    ? { 'settings.yaml': JSON.stringify({ 'agent-default-model': config }) }
    : { 'cordis.patch.yml': JSON.stringify([{ id: 'agent-default-model', config }]) }
