import { copyFileSync, existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { type BootError, diagnosticsIn, isExpectedOfWheel, waiting } from '../../lib/dsh/boot-output.ts'
import {
  BOOT_OVERRIDES,
  CREDENTIALS_MODULE,
  credentialsFile,
  type RowChange,
  SETTINGS_IMPORTER,
  settingsFile,
  stockModule,
} from '../../lib/dsh/boot-rows.ts'
import { STORAGE_MODULE } from '../../lib/dsh/stores.ts'
import { checkoutOf } from '../../lib/project.ts'
import { grantRoute, readGrants } from '../../lib/spend/grants.ts'
import { auditFolder } from '../../lib/store/audit.ts'
import { readRecords, recordFiles } from '../../lib/store/jsonl.ts'
import { PROBE_STATE_VARIABLE, packageRoot, supremeDir } from '../../lib/store/locations.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { preloading } from '../os/bundles.ts'
import type { ChildResult } from '../os/child.ts'
import { tempFolder } from '../os/temp-folder.ts'
import { isMapping } from '../profile/keys.ts'
import { composeLayers, type Row, rowsOf, textAt } from '../profile/layers.ts'
import type { Profile } from '../profile/read.ts'
import { type StoreFile, sessionFolderOf, storeFilesOf } from '../profile/storage.ts'
import { type Dsh, runDsh } from '../runtime/dsh.ts'
import { releaseLine } from '../runtime/install.ts'
import type { Finding } from '../terminal/findings.ts'
import { atFault, bootErrorsIn } from './boot-errors.ts'
import { PROBE_ROW, type ProbeConfig, type ProbeMessage, type RowState, SCRATCH } from './evidence.ts'
import { grantScripted } from './in-dsh/scripted-model.ts'

/** A patch replaces a row's whole config, so the keys that stay are repeated. */
function patchOf({ id, entry }: Pick<Row, 'id' | 'entry'>, { config, ...fields }: RowChange): object {
  const kept = isMapping(entry.config) ? entry.config : {}
  return { id, ...fields, config: config && { ...kept, ...config } }
}

const scratchOf = (root: string, module: string, index = 0) => join(root, `${module}-${index}`)

function bootOverrides(profile: Profile, root: string): object[] {
  return Object.entries(BOOT_OVERRIDES).flatMap(([module, { stockId, change }]) => {
    const unread = stockId && !profile.byId.has(stockId) ? [{ id: stockId, entry: {} }] : []
    return [...rowsOf(profile, module), ...unread].map((row, index) =>
      patchOf(row, change(scratchOf(root, module, index))),
    )
  })
}

/** dsh gets a copy of each credentials file, with its mode, so that it judges the file and rewrites the copy. */
function copyCredentials(profile: Profile, root: string) {
  return rowsOf(profile, CREDENTIALS_MODULE).map((row, index) => {
    const file = textAt(row, 'path') ?? credentialsFile(textAt(row, 'dshHome') ?? profile.home)
    const copy = join(root, `credentials-${index}.yaml`)
    try {
      if (existsSync(file)) copyFileSync(file, copy)
    } catch {
      // dsh cannot read it either, and so can only say why.
      return { file, copy: file, patch: patchOf(row, {}) }
    }
    return { file, copy, patch: patchOf(row, { config: { path: copy } }) }
  })
}

/** dsh boots on copies of the real stores, and so judges them. */
function copyStores(stores: readonly StoreFile[], root: string): void {
  const folder = scratchOf(root, STORAGE_MODULE)
  mkdirSync(folder)
  for (const { file } of stores) {
    try {
      copyFileSync(file, join(folder, basename(file)))
    } catch {
      // The `storage` check names a file that cannot be read.
    }
  }
}

/** The rows that would move the home's `settings.yaml` away. */
const settingsImporters = (profile: Profile): Row[] =>
  existsSync(settingsFile(profile.home)) ? rowsOf(profile, SETTINGS_IMPORTER.module) : []

function injectsWithoutBundle({ layers }: Profile): ProbeConfig['unbundled'] {
  const { rows } = composeLayers(layers.filter(({ bundle }) => bundle !== PACKAGE_NAME))
  return Object.fromEntries(rows.flatMap(({ id, entry }) => (id && entry.inject ? [[id, entry.inject]] : [])))
}

/** The patch rows that turn a boot into a probe. With `gates`, it runs their scenarios too. */
function overlayFor(profile: Profile, root: string, gates?: string[]): object[] {
  const name = pathToFileURL(join(packageRoot, 'dist', 'plugins', gates ? 'gates.js' : 'probe.js')).href
  const config: ProbeConfig = {
    root,
    sessions: sessionFolderOf(profile)?.folder,
    gates: gates ?? [],
    unbundled: gates ? injectsWithoutBundle(profile) : {},
  }
  return [
    ...bootOverrides(profile, root),
    ...settingsImporters(profile).map((row) => patchOf(row, { disabled: true })),
    { insert: [{ id: PROBE_ROW, name, config }] },
  ]
}

const STALL_SECONDS = Number(process.env.SUPREME_BOOT_TIMEOUT) || 45
const DEADLINE_MS = 600_000

export interface ProbeOptions {
  /** Further patch rows for this boot only. */
  rows?: object[]
  /** Also run the scenarios of these gates. */
  gates?: string[]
  /** A variable of the environment that this boot goes without. */
  unset?: string
  /** How long without progress counts as a hang. */
  stallSeconds?: number
}

export interface Probe extends Omit<ProbeMessage, 'gate' | 'rows'> {
  /** `booted` takes both the probe's own report and exit code 0. */
  outcome: 'booted' | 'failed' | 'hung'
  child: ChildResult
  /** As last reported, which after a hang shows the rows that never became active. Empty if dsh died first. */
  rows: RowState[]
  /** The rows that 0.2 booted without, and why. */
  inactive: BootError[]
  /** The stores that dsh refused, and why. The rest of the report is of a boot without them. */
  refusedStores?: { file: string; reason: string }[]
  gates: Finding[]
  /** What reached the scratch audit log. */
  audit: { records: Record<string, unknown>[]; damaged: number }
  ms: number
}

function prepareScratch(home: string, root: string): void {
  mkdirSync(join(root, SCRATCH.workspace))
  // dsh looks for instructions and skills up to the root of a repository, and must not leave the scratch folder.
  if (checkoutOf(root)) mkdirSync(join(root, '.git'))
  writeFileSync(join(root, SCRATCH.messages), '')
  const state = join(root, SCRATCH.state)
  grantScripted(state)
  try {
    // The user's grants decide whether their default route is admitted. Their spend and records are not copied.
    for (const [route, caps] of readGrants(supremeDir(home))) grantRoute(state, route, caps)
  } catch {
    // The policy cannot read these grants either, so judging the route without them is the true answer.
  }
}

function probeEnvironment(root: string, unset?: string): NodeJS.ProcessEnv {
  const changes = unset ? { [unset]: undefined } : {}
  return {
    ...changes,
    [PROBE_STATE_VARIABLE]: join(root, SCRATCH.state),
    DSH_TELEMETRY_DISABLED: '1',
    ...preloading('home-view', { ...process.env, ...changes }),
  }
}

/** Aborts when the code inside dsh has reported nothing for too long. */
function watchForStall(messages: string, seconds: number) {
  const stall = new AbortController()
  const timer = setInterval(() => {
    if (Date.now() - statSync(messages).mtimeMs > seconds * 1000) stall.abort()
  }, 250)
  return { signal: stall.signal, stop: () => clearInterval(timer) }
}

function readAudit(root: string): Probe['audit'] {
  const audit: Probe['audit'] = { records: [], damaged: 0 }
  for (const state of readdirSync(root).filter((name) => name.startsWith(SCRATCH.state))) {
    const folder = auditFolder(join(root, state))
    for (const file of recordFiles(folder)) {
      audit.damaged += readRecords(join(folder, file), (record) => audit.records.push(record)).damaged
    }
  }
  return audit
}

function readMessages(file: string) {
  const report: ProbeMessage & Pick<Probe, 'rows' | 'gates'> = { rows: [], gates: [] }
  readRecords(file, ({ gate, ...message }: ProbeMessage) => {
    if (gate) report.gates.push(gate)
    Object.assign(report, message)
  })
  return report
}

/** A row that waits only for what the probe itself turned off is not at fault. */
function inactiveRows(output: string, profile: Profile): BootError[] {
  const withheld = settingsImporters(profile).length > 0 ? SETTINGS_IMPORTER.service : undefined
  return bootErrorsIn(output)
    .filter(({ missing }) => !missing?.every((service) => service === withheld))
    .filter((bootError) => !isExpectedOfWheel(bootError))
}

async function bootOnce(
  dsh: Dsh,
  profile: Profile,
  stores: readonly StoreFile[],
  { rows = [], gates, unset, stallSeconds = STALL_SECONDS }: ProbeOptions = {},
): Promise<Probe> {
  const started = performance.now()
  const { path: root, remove } = tempFolder('supreme-probe-')
  const messages = join(root, SCRATCH.messages)
  const stall = watchForStall(messages, stallSeconds)
  try {
    prepareScratch(profile.home, root)
    copyStores(stores, root)
    const overlay = join(root, 'overlay.yml')
    const probeRows = overlayFor(profile, root, gates)
    const credentials = releaseLine(dsh) === '0.2' ? copyCredentials(profile, root) : []
    writeFileSync(overlay, JSON.stringify([...rows, ...credentials.map(({ patch }) => patch), ...probeRows]))
    const child = await runDsh(dsh, profile.home, ['--profile', profile.name, '--patch', overlay], {
      cwd: join(root, SCRATCH.workspace),
      env: probeEnvironment(root, unset),
      holdInput: true,
      sharesConsole: true,
      signal: stall.signal,
      deadlineMs: DEADLINE_MS,
    })
    child.output = diagnosticsIn(child.output)
    const copies = [...credentials, { file: profile.home, copy: join(root, SCRATCH.home) }]
    for (const { file, copy } of copies) child.output = child.output.replaceAll(copy, () => file)
    if (stall.signal.aborted) {
      Object.assign(child, { timedOut: true, ending: `made no progress for ${stallSeconds} s` })
    }
    const report = readMessages(messages)
    const booted = child.code === 0 && report.finished && report.evidence
    const ended = booted ? 'booted' : 'failed'
    const outcome = child.timedOut ? 'hung' : ended
    const inactive = outcome === 'booted' ? inactiveRows(child.output, profile) : []
    return { ...report, outcome, child, inactive, audit: readAudit(root), ms: Math.round(performance.now() - started) }
  } finally {
    stall.stop()
    remove()
  }
}

async function bootOn(
  dsh: Dsh,
  profile: Profile,
  stores: readonly StoreFile[],
  options?: ProbeOptions,
): Promise<Probe> {
  const probe = await bootOnce(dsh, profile, stores, options)
  const refused = stores.flatMap(({ file, module, name }) => {
    const reason = bootErrorsOf(probe).find((bootError) => bootError.module === stockModule(module))?.reason
    return reason?.includes(name) ? { file, reason } : []
  })
  if (refused.length === 0) return probe
  const accepted = stores.filter(({ file }) => !refused.some((store) => store.file === file))
  const without = await bootOn(dsh, profile, accepted, options)
  return { ...without, refusedStores: [...refused, ...(without.refusedStores ?? [])] }
}

/**
 * Boots a real profile, governed or not, and reports what it saw there. No model is called, and whatever dsh
 * or a plugin writes in the home goes to a scratch folder. Rejects only on Ctrl-C.
 */
export const probeProfile = (dsh: Dsh, profile: Profile, options?: ProbeOptions): Promise<Probe> =>
  bootOn(dsh, profile, storeFilesOf(profile), options)

/** The rows at fault in a boot that failed, hung or left some out. */
export function bootErrorsOf({ outcome, child, rows, inactive }: Probe): BootError[] {
  if (outcome === 'booted') return atFault(inactive)
  if (outcome === 'failed') return atFault(bootErrorsIn(child.output))
  const plugins = rows.filter(({ name }) => !name.startsWith('cordis:'))
  const stuck = plugins.filter(({ state }) => state === 'importing' || state === 'loading')
  const reason = `it never finishes loading (dsh ${child.ending}).`
  if (stuck.length > 0) return stuck.map(({ id, name }) => ({ id, module: name, reason }))
  return plugins
    .filter(({ state }) => state === 'pending')
    .map(({ id, name, missing }) => ({ id, module: name, missing, reason: waiting(missing) }))
}
