import { copyFileSync, existsSync, mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { isRecord } from '../../../lib/values.ts'
import type { Check } from '../../health/check.ts'
import { type ChildResult, runChild } from '../../os/child.ts'
import { fileLineText, problemText } from '../../profile/problem.ts'
import { readDocument } from '../../profile/read-file.ts'
import { lineOf } from '../../profile/yaml.ts'
import { pnpmEnvironment } from '../../runtime/pnpm.ts'
import { fail, orPass, skip, warn } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'

/** None of these stops a boot. Each makes every later `dsh plugin` command fail, `setup` included. */

export const WORKSPACE = 'pnpm-workspace.yaml'
const LOCKFILE = 'pnpm-lock.yaml'
const DEFAULT_AGE_MINUTES = 24 * 60

export const major = (version: string) => Number.parseInt(version, 10)

export async function askPnpm(
  { pnpm, node }: ProfileContext,
  cwd: string,
  args: string[],
): Promise<ChildResult | undefined> {
  if (!pnpm || !node) return undefined
  return runChild(pnpm.path, args, { cwd, env: pnpmEnvironment(node.path, pnpm), deadlineMs: 15_000 })
}

export const allowBuilds: Check<ProfileContext> = {
  id: 'allow-builds',
  run({ profile }) {
    const file = join(profile.dir, WORKSPACE)
    const { values, problem } = readDocument(file)
    if (problem) return fail(`${problemText(problem)} pnpm cannot work in this profile.`, problem.fix)
    const undecided = Object.entries(isRecord(values.allowBuilds) ? values.allowBuilds : {})
      .filter(([, verdict]) => typeof verdict !== 'boolean')
      .map(([name]) =>
        fail(
          `${fileLineText({ file, line: lineOf(values, ['allowBuilds', name]) })}: allowBuilds.${name} is neither true nor false, so installs end in ERR_PNPM_IGNORED_BUILDS.`,
          `Decide for ${name}: write true if you trust its install script, false to do without it.`,
        ),
      )
    const verdicts = Object.keys(values.allowBuilds ?? {})
    const unbuilt = Object.entries(profile.manifest.dependencies)
      .filter(([, spec]) => /^(?:git\+|git:|github:)|\.git(?:#|$)/.test(String(spec)))
      .filter(([name]) => !existsSync(join(profile.dir, 'node_modules', name)))
      .filter(([name]) => !verdicts.some((key) => key === name || key.startsWith(`${name}@`)))
      .map(([name]) =>
        warn(
          `${name} comes from git and is not installed. If it builds in "prepare", pnpm stops with ERR_PNPM_GIT_DEP_PREPARE_NOT_ALLOWED.`,
          `If you trust it, add "${name}: true" under allowBuilds in ${file}. Where pnpm prints a longer key, use that.`,
        ),
      )
    return [...undecided, ...unbuilt]
  },
}

/** pnpm judges a copy, so that the profile stays as it is. It asks the user's registry for the dates. */
async function verifyLockfile(context: ProfileContext): Promise<ChildResult | undefined> {
  const copy = mkdtempSync(join(tmpdir(), 'supreme-doctor-'))
  try {
    for (const name of ['package.json', LOCKFILE, WORKSPACE, '.npmrc']) {
      if (existsSync(join(context.profile.dir, name))) copyFileSync(join(context.profile.dir, name), join(copy, name))
    }
    const untouched = ['--frozen-lockfile', '--lockfile-only', '--ignore-scripts', '--ignore-pnpmfile']
    // With its own cache, pnpm would repeat the verdict of a run that had the limit switched off.
    const afresh = ['--config.cache-dir=cache', '--config.fetch-retries=0']
    return await askPnpm(context, copy, ['install', ...untouched, ...afresh])
  } finally {
    rmSync(copy, { recursive: true, force: true, maxRetries: 5 })
  }
}

export const releaseAge: Check<ProfileContext> = {
  id: 'release-age',
  async run(context) {
    const { profile, pnpm, quick } = context
    const lockfile = join(profile.dir, LOCKFILE)
    if (quick || !pnpm || major(pnpm.version) < 11 || !existsSync(lockfile)) return []
    const workspace = join(profile.dir, WORKSPACE)
    const ageMs = Number(readDocument(workspace).values.minimumReleaseAge ?? DEFAULT_AGE_MINUTES) * 60_000
    // Nothing in a lockfile is younger than the file, and only a registry's packages have an age.
    if (Date.now() - statSync(lockfile).mtimeMs > ageMs) return []
    if (!Object.keys(readDocument(lockfile).values.packages ?? {}).some((key) => /^@?[^@]+@\d/.test(key))) return []

    const answer = await verifyLockfile(context)
    const young = [...(answer?.output ?? '').matchAll(/(\S+) was published at (\S+Z), within .* cutoff \((\S+Z)\)/g)]
    if (young.length === 0 && answer?.code !== 0) return skip('pnpm could not get the release dates from the registry.')
    const findings = young.map(([, entry, published = '', cutoff = '']) => {
      const matures = new Date(Date.now() + Date.parse(published) - Date.parse(cutoff)).toISOString()
      return fail(
        `${lockfile} holds ${entry}, which is under pnpm's minimum release age until ${matures}. Until then every add and remove fails.`,
        `Wait, or exempt that one version in ${workspace}: minimumReleaseAgeExclude: ["${entry}"]`,
      )
    })
    return orPass(findings, "Every locked version is past pnpm's minimum release age.")
  },
}
