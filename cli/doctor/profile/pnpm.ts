import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { realPath } from '../../../lib/paths.ts'
import { isRecord } from '../../../lib/values.ts'
import { lineOf } from '../../../lib/yaml.ts'
import type { Check } from '../../health/check.ts'
import { type ChildResult, runChild } from '../../os/child.ts'
import { peekJson } from '../../os/files.ts'
import { gist } from '../../probe/boot-errors.ts'
import { fileLineText, problemText } from '../../profile/problem.ts'
import { readDocument, readSource } from '../../profile/read-file.ts'
import { pnpmEnvironment } from '../../runtime/pnpm.ts'
import { fail, orPass, pass, skip, warn } from '../../terminal/findings.ts'
import { type ProfileContext, pluginCommand, withScratchCopy } from '../context.ts'

/** None of these stops a boot. Each makes every later `dsh plugin` command fail, `setup` included. */

const WORKSPACE = 'pnpm-workspace.yaml'
const LOCKFILE = 'pnpm-lock.yaml'
/** As in `git+ssh://host/a`, `git://host/a`, `github:owner/a` or `https://host/a.git#main`. */
const FROM_GIT = /^(?:git\+|git:|github:)|\.git(?:#|$)/
const DEFAULT_AGE_MINUTES = 24 * 60

const major = (version: string) => Number.parseInt(version, 10)

async function askPnpm({ pnpm, node }: ProfileContext, cwd: string, args: string[]): Promise<ChildResult | undefined> {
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
      .filter(([, allowed]) => typeof allowed !== 'boolean')
      .map(([name]) =>
        fail(
          `${fileLineText({ file, line: lineOf(values, ['allowBuilds', name]) })}: allowBuilds.${name} is neither true nor false, so installs end in ERR_PNPM_IGNORED_BUILDS.`,
          `Decide for ${name}: write true if you trust its install script, false to do without it.`,
        ),
      )
    const decided = Object.keys(values.allowBuilds ?? {})
    const unbuilt = Object.entries(profile.manifest.dependencies)
      .filter(([, spec]) => FROM_GIT.test(String(spec)))
      .filter(([name]) => !existsSync(join(profile.dir, 'node_modules', name)))
      .filter(([name]) => !decided.some((key) => key === name || key.startsWith(`${name}@`)))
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
function verifyLockfile(context: ProfileContext): Promise<ChildResult | undefined> {
  const { dir } = context.profile
  const files = ['package.json', LOCKFILE, WORKSPACE, '.npmrc'].map((name) => join(dir, name))
  const untouched = ['--frozen-lockfile', '--lockfile-only', '--ignore-scripts', '--ignore-pnpmfile']
  // With its own cache, pnpm would repeat the result of a run that had the limit switched off.
  const afresh = ['--config.cache-dir=cache', '--config.fetch-retries=0']
  return withScratchCopy(dir, files, (copy) => askPnpm(context, copy, ['install', ...untouched, ...afresh]))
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
    const locked = Object.keys(readDocument(lockfile).values.packages ?? {})
    if (!locked.some((key) => /^@?[^@]+@\d/.test(key))) return []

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

const STORE_SETTING = /store.?dir/i

function pnpmFolders(): { data: string; config: string } {
  const { PNPM_HOME, XDG_DATA_HOME, XDG_CONFIG_HOME, LOCALAPPDATA = '' } = process.env
  const stock: Partial<Record<NodeJS.Platform, string[]>> = {
    win32: [join(LOCALAPPDATA, 'pnpm'), join(LOCALAPPDATA, 'pnpm/config')],
    darwin: [join(homedir(), 'Library/pnpm'), join(homedir(), 'Library/Preferences/pnpm')],
  }
  const [data = join(homedir(), '.local/share/pnpm'), config = join(homedir(), '.config/pnpm')] =
    stock[process.platform] ?? []
  return {
    data: PNPM_HOME || (XDG_DATA_HOME ? join(XDG_DATA_HOME, 'pnpm') : data),
    config: XDG_CONFIG_HOME ? join(XDG_CONFIG_HOME, 'pnpm') : config,
  }
}

/** Asking pnpm takes half as long as a boot. There is no need while it has its usual store and nothing says otherwise. */
function isUsualStore(store: string, profileDir: string): boolean {
  const { data, config } = pnpmFolders()
  if (dirname(store) !== join(data, 'store') || statSync(store).dev !== statSync(profileDir).dev) return false
  const files = [join(profileDir, WORKSPACE), join(config, 'config.yaml'), join(config, 'rc')]
  const settings = [...files, ...[profileDir, homedir()].map((folder) => join(folder, '.npmrc'))]
    .filter(existsSync)
    .map(readSource)
  return ![...Object.keys(process.env), ...settings].some((text) => STORE_SETTING.test(String(text)))
}

/** By pnpm's major version. A later one has to be asked. */
const STORE_VERSIONS: Record<number, string | undefined> = { 10: 'v10', 11: 'v11', 12: 'v11' }

export const store: Check<ProfileContext> = {
  id: 'pnpm-store',
  async run(context) {
    const { profile, pnpm, quick } = context
    const modules = join(profile.dir, 'node_modules')
    const file = join(modules, '.modules.yaml')
    if (!pnpm || !existsSync(file)) return []
    const { storeDir, packageManager } = peekJson(file) ?? readDocument(file).values
    if (typeof storeDir !== 'string') return []
    const maker = typeof packageManager === 'string' ? packageManager : 'another pnpm'
    const mismatch = (live: string) =>
      fail(
        `${file} was written by ${maker} with the store ${storeDir}, but ${live}. Plugin commands end in ERR_PNPM_UNEXPECTED_STORE.`,
        `Go back to that pnpm and store, or move ${modules} aside and run: ${pluginCommand(context, 'install')}`,
      )
    const storeVersion = storeDir.match(/[\\/](v\d+)[\\/]?$/)?.[1]
    const wanted = STORE_VERSIONS[major(pnpm.version)]
    if (storeVersion && wanted && storeVersion !== wanted) return mismatch(`the pnpm in use is ${pnpm.version}`)
    const suits = pass(`The store ${storeDir} suits pnpm ${pnpm.version}.`)
    if (wanted && existsSync(storeDir) && (quick || isUsualStore(storeDir, profile.dir))) return suits
    const answer = await askPnpm(context, profile.dir, ['store', 'path'])
    const live = answer?.code === 0 && answer.stdout.trim().split('\n').at(-1)
    if (!live) {
      const detail = `pnpm ${pnpm.version} did not say which store it uses, so plugin commands may fail. ${gist(answer?.output ?? '')}`
      return warn(detail.trim(), `To see why, run: ${pluginCommand(context, 'store', 'path')}`)
    }
    return realPath(live) === realPath(storeDir) ? suits : mismatch(`pnpm now uses ${live}`)
  },
}
