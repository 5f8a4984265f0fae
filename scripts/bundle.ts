import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { brotliCompressSync, constants } from 'node:zlib'
import { type BuildOptions, build } from 'esbuild'
import { SOURCE_MAPS_FILE } from '../cli/os/stack-traces.ts'
import { CATALOG_FILE } from '../lib/spend/catalog.ts'
import { bundleBrowser } from './bundle-browser.ts'
import { CATALOG_PACKAGES, priceCatalog } from './price-catalog.ts'

// `sideEffects: false` in package.json keeps the unused parts of a plugin's public.ts out of a command.
const common = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  minify: true,
  metafile: true,
  logLevel: 'warning',
} satisfies BuildOptions

const filesIn = (folder: string) =>
  existsSync(folder) ? readdirSync(folder).map((name) => ({ in: join(folder, name), out: basename(name, '.ts') })) : []

/** CommonJS, one file a command: Node starts it sooner than ES modules and parses only the command that runs. */
const cli = {
  ...common,
  entryPoints: [
    { in: 'cli/main.ts', out: 'main' },
    { in: 'cli/launch.ts', out: 'launch' },
    { in: 'cli/runtime/in-dsh/start.ts', out: 'start' },
    { in: 'cli/runtime/in-dsh/preload.ts', out: 'preload' },
    { in: 'cli/os/stack-traces.ts', out: 'stack-traces' },
    { in: 'cli/health/hide-secrets.ts', out: 'hide-secrets' },
    { in: 'cli/probe/in-dsh/home-view.ts', out: 'home-view' },
    { in: 'cli/doctor/fix.ts', out: 'doctor-full' },
    { in: 'cli/doctor/repair/edits.ts', out: 'doctor-edits' },
    ...filesIn('cli/commands'),
  ],
  outdir: 'dist/cli',
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  define: { 'import.meta.url': 'moduleUrl' },
  banner: { js: "'use strict';const moduleUrl=require('node:url').pathToFileURL(__filename).href;" },
  supported: { 'dynamic-import': false },
  sourcemap: 'external',
  sourcesContent: false,
} satisfies BuildOptions

/** For what dsh loads. Split, so that an opt-in feature costs nothing until it is configured. */
const inDsh = {
  ...common,
  outdir: 'dist/plugins',
  format: 'esm',
  splitting: true,
  // Inlined CommonJS libraries call `require` for Node's built-ins.
  banner: { js: "const require=process.getBuiltinModule('module').createRequire(import.meta.url);" },
} satisfies BuildOptions

const plugins = {
  ...inDsh,
  entryPoints: readdirSync('plugins')
    .map((name) => ({ in: `plugins/${name}/index.ts`, out: name }))
    .filter((entry) => existsSync(entry.in)),
  // esbuild makes a file for each set of entries that share some code, and dsh loads each file slowly. The policy
  // always runs, so every entry is made to share all of it: one file instead of about fifty.
  inject: ['plugins/policy/index.ts'],
} satisfies BuildOptions

const probes = {
  ...inDsh,
  entryPoints: [
    { in: 'cli/probe/in-dsh/entry.ts', out: 'probe' },
    { in: 'cli/verify/in-dsh/entry.ts', out: 'gates' },
    { in: 'cli/doctor/session-scan.ts', out: 'session-scan' },
  ],
} satisfies BuildOptions

/** As they are, the maps would double the package, which `setup` reads, hashes and copies. */
function packSourceMaps(): void {
  const files = readdirSync(cli.outdir).flatMap((name) => (name.endsWith('.map') ? join(cli.outdir, name) : []))
  const maps = files.map((file) => [basename(file, '.map'), JSON.parse(readFileSync(file, 'utf8'))])
  const params = { [constants.BROTLI_PARAM_QUALITY]: 4, [constants.BROTLI_PARAM_LGWIN]: 24 }
  writeFileSync(SOURCE_MAPS_FILE, brotliCompressSync(JSON.stringify(Object.fromEntries(maps)), { params }))
  for (const file of files) rmSync(file)
}

function licenceNotice(packageDir: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(packageDir, 'package.json'), 'utf8'))
  const file = readdirSync(packageDir).find((entry) => /^licen[cs]e/i.test(entry))
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(packageDir, file), 'utf8') : ''}`
}

rmSync('dist', { recursive: true, force: true })
const results = await Promise.all([build(cli), build(plugins), build(probes)])
packSourceMaps()
await bundleBrowser()
writeFileSync(CATALOG_FILE, JSON.stringify(priceCatalog()))
const inlined = results
  .flatMap(({ metafile }) => Object.keys(metafile.inputs))
  .flatMap((input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [])
  .concat(CATALOG_PACKAGES.map((name) => `node_modules/${name}`))
// Written last: its time marks a finished build.
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', [...new Set(inlined)].sort().map(licenceNotice).join('\n---\n\n'))
