// What is known of one workspace's secrets. Values stay in this process's memory.
import { dirname, join } from 'node:path'
import { setImmediate, setTimeout } from 'node:timers/promises'
import { CREDENTIALS_FILE, ENV_FILE, SETTINGS_FILE } from '../dsh/home.ts'
import { ancestry } from '../paths.ts'
import { checkoutOf } from '../project.ts'
import { type Detector, findSensitive, type SensitiveMatch, secretDetector, withoutIgnored } from './detect.ts'
import { valuesAt } from './detector.ts'
import { isSecretPath, readStart, secretsOfEnvironment, secretsOfFile, textsOf } from './files.ts'
import { byTurns, LIMITS, SecretFolders, stampOf } from './folders.ts'
import { KnownValues, type Secret } from './known.ts'
import { settingsIn } from './settings.ts'

/** In the index's own measure. A value of 40 characters takes about 75, and an RSA key about 1,000. */
const LASTING_SIZE = 500_000
const RECENT_SIZE = 300_000
/** Of one result, or one file that is not made to hold secrets. */
const MAX_REMEMBERED = 500
const MAX_VALUE_LENGTH = 16_000
const MAX_NAMED_PATHS = 32
/** Of the files that one call names, other than those made to hold secrets. */
const MAX_NAMED_BYTES = 4 << 20
/** Results wait for this much of the search of a large workspace, and on a slow disk for at most this long. */
const AWAITED_WORK = 300_000
const PATIENCE_MS = 1000
/** The rest of the search pauses this long after each look. */
const PAUSE_MS = 40
/** For each millisecond since the last look, one asks about this many more paths: a fiftieth of the time. */
const PATHS_PER_MS = 8
const MAX_PATHS = 4000
/** After a look, one that is not urgent waits this many times as long as it took. */
const REST = 20

export interface Sources {
  workspace: string
  dshHome: string
  environment: NodeJS.Dict<string>
  /** The operator's own patterns. */
  patterns: readonly Detector[]
  isIgnoredPath(path: string): boolean
  isIgnoredValue(value: string): boolean
}

export class Knowledge {
  readonly #sources: Sources
  readonly #byPattern: Detector[]
  #index = new KnownValues()
  /** What the environment and the workspace's files hold, or once held. */
  readonly #lasting: Secret[] = []
  #lastingSize = 0
  /** What results have held, and what the limits left out until a call named its file. Oldest first. */
  #recent: Secret[] = []
  readonly #stamps = new Map<string, number | undefined>()
  readonly #folders: SecretFolders
  readonly #followed: string[] = []
  readonly #dueFiles = byTurns()
  #isExploring = false
  #lookedAt = performance.now()
  #restsUntil = 0
  #patienceMs = PATIENCE_MS

  constructor(sources: Sources) {
    this.#sources = sources
    this.#byPattern = [secretDetector(sources.patterns)]
    this.#folders = new SecretFolders(sources.workspace, (path) => this.#follow(path))
    for (const name of [CREDENTIALS_FILE, ENV_FILE, SETTINGS_FILE]) this.#follow(join(sources.dshHome, name))
    this.#learnEnvironment()
    const above = ancestry(sources.workspace)
    for (const folder of above.slice(1, above.indexOf(checkoutOf(sources.workspace) ?? '') + 1))
      this.#folders.lookIn(folder)
    this.#folders.explore()
    void this.#exploreTheRest()
  }

  /** The secrets in a text, known or recognised, and what `others` find. */
  find(text: string, others: readonly Detector[] = []): SensitiveMatch[] {
    const { patterns, isIgnoredValue } = this.#sources
    return withoutIgnored(text, findSensitive(text, [secretDetector(patterns, this.#index), ...others]), isIgnoredValue)
  }

  /** Whether a finding is a value that was learned, and not just the look of one. */
  isKnown({ values }: SensitiveMatch): boolean {
    return values?.some((value) => this.#index.has(value)) ?? false
  }

  /** Learns what was found in a text. True if any of it is new, and so may be elsewhere in that text too. */
  remember(text: string, findings: readonly SensitiveMatch[]): boolean {
    return this.#learn(this.#secretsAt(text, findings).slice(0, MAX_REMEMBERED), false)
  }

  /** What one line gives away by its name may stand alone on another, so what is new is looked for again. */
  findAndRemember(text: string, others: readonly Detector[] = []): SensitiveMatch[] {
    const findings = this.find(text, others)
    return this.remember(text, findings) ? this.find(text, others) : findings
  }

  #secretsAt(text: string, findings: readonly SensitiveMatch[]): Secret[] {
    const secrets = new Map<string, Secret>()
    for (const finding of findings.filter(({ kind }) => kind === 'secret')) {
      const { label, name } = finding
      for (const written of valuesAt(text, finding)) {
        // In JSON and in a `.env` file, a private key's line breaks are escaped.
        const value = label === 'private-key' ? written.replace(/(?:\\r)?\\n/g, '\n') : written
        if (!this.#index.has(value)) secrets.set(value, { value, label, name })
      }
    }
    return [...secrets.values()]
  }

  #isWorthKnowing({ value }: Secret): boolean {
    const { workspace, isIgnoredValue } = this.#sources
    if (value.length > MAX_VALUE_LENGTH || this.#index.has(value)) return false
    // Hiding a folder's name would hide every path.
    return !isIgnoredValue(value) && !workspace.includes(value)
  }

  #learn(secrets: readonly Secret[], isLasting: boolean): boolean {
    const before = this.#index.size
    for (const found of secrets) {
      if (!this.#isWorthKnowing(found)) continue
      // A slice of a string keeps all of that string in memory.
      const secret = structuredClone(found)
      const size = this.#index.size
      this.#index.add(secret)
      if (isLasting && this.#lastingSize < LASTING_SIZE) {
        this.#lasting.push(secret)
        this.#lastingSize += this.#index.size - size
      } else this.#recent.push(secret)
    }
    return this.#index.size > before
  }

  /** Called before a call's files are learned, so that those are never what is forgotten. */
  #makeRoom(): void {
    if (this.#index.size - this.#lastingSize < RECENT_SIZE) return
    this.#recent = this.#recent.slice(-Math.min(MAX_REMEMBERED, this.#recent.length >> 1))
    this.#index = new KnownValues()
    for (const secret of [...this.#lasting, ...this.#recent]) this.#index.add(secret)
  }

  #learnEnvironment(): void {
    const { environment, workspace, isIgnoredPath } = this.#sources
    // dsh loads the `.env` of the folder that it starts in.
    const file = join(workspace, ENV_FILE)
    const ignored = isIgnoredPath(file) ? settingsIn(readStart(file)?.toString() ?? '').map(({ name }) => name) : []
    const variables = Object.entries(environment).filter(([name]) => !ignored.includes(name))
    const values = variables.map(([, value]) => value).join('\n')
    this.#learn([...this.#recognised(values), ...secretsOfEnvironment(Object.fromEntries(variables))], true)
  }

  #recognised(text: string): Secret[] {
    return this.#secretsAt(text, findSensitive(text, this.#byPattern))
  }

  /** Learns a file that is made to hold secrets. What has a shape comes first, for its label. */
  #learnFile(path: string, isLasting: boolean): void {
    const bytes = readStart(path)
    for (const text of bytes ? textsOf(bytes) : []) {
      const settings = secretsOfFile(path, text)
      const names = new Map(settings.map(({ value, name }) => [value, name]))
      const shaped = this.#recognised(text).map((secret) => ({
        ...secret,
        name: secret.name ?? names.get(secret.value),
      }))
      this.#learn([...shaped, ...settings], isLasting)
    }
  }

  /** Learns a file now and whenever it changes. False if the limits leave it out. */
  #follow(path: string): boolean {
    if (!this.#stamps.has(path)) {
      if (this.#sources.isIgnoredPath(path)) return true
      if (this.#stamps.size >= LIMITS.files || this.#lastingSize >= LASTING_SIZE) return false
      this.#followed.push(path)
    }
    const stamp = stampOf(path)
    if (stamp !== undefined && stamp !== this.#stamps.get(path)) this.#learnFile(path, true)
    this.#stamps.set(path, stamp)
    return true
  }

  /** Learns what has changed in the workspace's files and in dsh's. */
  refresh(): void {
    const began = performance.now()
    const more = Math.min((began - this.#lookedAt) * PATHS_PER_MS, MAX_PATHS)
    for (const path of this.#dueFiles(this.#followed, this.#followed.length, more)) this.#follow(path)
    this.#folders.refresh(more)
    void this.#exploreTheRest()
    this.#lookedAt = performance.now()
    this.#restsUntil = this.#lookedAt + Math.min(this.#lookedAt - began, 2) * REST
  }

  /** For callers that may come in quick succession, and have no reason to think that a file has changed. */
  refreshWhenRested(): void {
    if (performance.now() >= this.#restsUntil) this.refresh()
  }

  /** Goes through a large workspace a little at a time, without keeping the process alive. */
  async #exploreTheRest(): Promise<void> {
    if (this.#isExploring) return
    this.#isExploring = true
    while (!this.#folders.isComplete) {
      await setTimeout(PAUSE_MS, undefined, { ref: false })
      this.#folders.explore()
    }
    this.#isExploring = false
  }

  /** Waits until the whole workspace has been searched, or as much of a large one as is waited for. */
  async explored(): Promise<void> {
    while (!this.#folders.isComplete && this.#folders.work < AWAITED_WORK && this.#patienceMs > 0) {
      const began = performance.now()
      this.#folders.explore()
      await setImmediate()
      this.#patienceMs -= performance.now() - began
    }
  }

  /**
   * Learns the files with secrets among and beside some paths, past every limit of the search. Any other file that was
   * `read` is scanned whole, since a result may show only a part: a cut line, or the middle of a key.
   */
  learnPaths(named: readonly string[], read: readonly string[] = []): void {
    this.#makeRoom()
    const heeded = (paths: readonly string[]) =>
      [...new Set(paths)].filter((path) => !this.#sources.isIgnoredPath(path)).slice(0, MAX_NAMED_PATHS)
    const learn = (path: string) => this.#follow(path) || this.#learnFile(path, false)
    for (const path of heeded([...read, ...named].filter(isSecretPath))) this.#learnFile(path, false)
    let files = 0
    for (const folder of heeded(named.flatMap((path) => [path, dirname(path)])))
      this.#folders.lookIn(folder, (path) => files++ < MAX_NAMED_PATHS && learn(path))
    let bytes = 0
    for (const path of heeded(read.filter((path) => !isSecretPath(path)))) {
      const text = (bytes < MAX_NAMED_BYTES && readStart(path)?.toString()) || ''
      bytes += text.length
      this.#learn(this.#recognised(text).slice(0, MAX_REMEMBERED), false)
    }
  }

  /** Whether a file is made to hold secrets, or holds one. */
  holdsSecret(path: string): boolean {
    if (this.#sources.isIgnoredPath(path)) return false
    return isSecretPath(path) || this.find(readStart(path)?.toString() ?? '').length > 0
  }
}
