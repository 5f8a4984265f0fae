import assert from 'node:assert/strict'
import { lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { findPackage } from '../../../cli/runtime/packages.ts'
import { homeAt } from '../../rig/home.ts'
import { type RunOptions, supremeJson } from '../../rig/process.ts'
import { runtime, runtimeEnv, SOURCE } from '../../rig/runtime.ts'
import { scratch } from '../../rig/scratch.ts'

export const STOCK = ['@deepseek-ai/dsh-base', '@deepseek-ai/dsh-headless']
export const PATCH = 'cordis.patch.yml'
export const BOM = '\uFEFF'
export const HARMLESS = 'export function apply() {}'

export const manifest = (bundles = [], dependencies = bundles) =>
  JSON.stringify(
    {
      dependencies: Object.fromEntries(dependencies.map((name) => [name, '1.0.0'])),
      dsh: { profile: { bundles: [...STOCK, ...bundles] } },
    },
    null,
    2,
  )

/** The files of an installed bundle whose one row is `<name>-row`. */
export const installed = (name, source = HARMLESS, fields = {}) => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({
    name,
    type: 'module',
    main: 'index.js',
    dsh: { bundle: { patch: 'patch.yml' } },
    ...fields,
  }),
  [`node_modules/${name}/patch.yml`]: `- insert:\n    - { id: ${name}-row, name: ${name} }\n`,
  [`node_modules/${name}/index.js`]: source,
})

/** A profile's files, with these bundles installed and listed. */
export const withPlugins = (sources: Record<string, string>) =>
  Object.assign(
    { 'package.json': manifest(Object.keys(sources)) },
    ...Object.entries(sources).map(([name, source]) => installed(name, source)),
  )

/** A home of headless profiles, each with its own files. Its path has a space and letters outside ASCII. */
export function homeWith(profiles: Record<string, object>, homeFiles = {}) {
  const inProfiles = Object.entries(profiles).flatMap(([name, files]) =>
    Object.entries({ 'package.json': manifest(), ...files }).map(([path, text]) => [`profiles/${name}/${path}`, text]),
  )
  const files = [...inProfiles, ...Object.entries(homeFiles)].map(([path, text]) => [`测试 home/${path}`, text])
  return join(scratch(Object.fromEntries(files)), '测试 home')
}

export const dshPackage = (name) => realpathSync(findPackage(`@deepseek-ai/${name}`, realpathSync(runtime().entry)))

export const dshRoot = (source?: string) => dirname(dirname(realpathSync(runtime(source).entry)))

export async function doctor(home, args = [], { env, source, ...options }: RunOptions & { source?: string } = {}) {
  const result = await supremeJson(['doctor', '--home', home, ...args], {
    ...options,
    env: { ...runtimeEnv(source), ...env },
  })
  const { checks } = result.json
  assert.doesNotMatch(result.output, /(?:\n|\\n)\s+at .*:\d+:\d+/, 'a stack trace was printed')
  for (const check of checks) if (/warn|fail/.test(check.status)) assert.ok(check.fix, `no fix: ${check.detail}`)
  // Every profile of 0.2 that we do not govern has this warning, which has a test of its own.
  const findings = checks.filter(({ detail }) => !detail.includes('uploaded with model requests'))
  const having = (status) => (profile?: string) =>
    findings.filter((check) => check.status === status && (!profile || check.profile === profile))
  return {
    ...result,
    checks,
    failures: having('fail'),
    warnings: having('warn'),
    find: (id, profile?: string) => checks.find((check) => check.id === id && (!profile || check.profile === profile)),
  }
}

/** Asserts that there is just one finding, and that it has this id and says all of these things. */
export function assertOnly(findings, id, ...patterns: RegExp[]) {
  assert.deepEqual(
    findings.map((finding) => finding.id),
    [id],
    JSON.stringify(findings, null, 1),
  )
  for (const pattern of patterns) assert.match(`${findings[0].detail}\n${findings[0].fix}`, pattern)
}

/** Shows that the fault is real: dsh refuses the profile or, on 0.2, warns and runs without a part of it. */
export async function assertDshComplains(home, profile, pattern: RegExp, boots = false, source = SOURCE) {
  const task = profile === 'web' ? ['--no-open', '--port', '0'] : ['task']
  const dsh = homeAt(home, scratch(), source).startDsh(['--profile', profile, ...(boots ? task : ['--dump-config'])])
  const runsOn = () => /skipping profile bundle|warning: .* did not activate/.test(dsh.output.stderr)
  dsh.child.stderr.on('data', () => runsOn() && pattern.test(dsh.output.stderr) && dsh.child.kill('SIGKILL'))
  const { code, output } = await dsh.done
  if (!runsOn()) assert.notEqual(code, 0)
  assert.match(output, pattern)
}

/** Every file under a folder, with its mode and content, but for what dsh generates at each boot and our backups. */
export function contents(folder, path = ''): Record<string, string> {
  if (/cordis\.yml$|^profiles\/node_modules$|^supreme$|^\.anonymous/.test(path)) return {}
  const full = join(folder, path)
  const stats = lstatSync(full)
  if (stats.isSymbolicLink()) return { [path]: readlinkSync(full) }
  if (stats.isFile()) return { [path]: `${stats.mode} ${readFileSync(full, 'latin1')}` }
  return Object.assign({}, ...readdirSync(full).map((name) => contents(folder, path ? `${path}/${name}` : name)))
}
