/** Finds and reads a project's `.dsh/supreme.yml`, and notices when it or the trust in it changes. */
import { lstatSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { parseConfig } from '../config.ts'
import { isWithin, realPath } from '../paths.ts'
import { checkoutOf, projectOf } from '../project.ts'
import { decodeText } from '../text.ts'
import { codeOf, sha256 } from '../values.ts'
import { REPOSITORY_FILE } from '../vocabulary.ts'
import { type FileProblem, MAX_KIB, parseSettings, RepositoryRows, type RepositorySettings } from './settings.ts'
import { trustedProjects, trustFile } from './trust.ts'

export interface Repository {
  project: string
  /** Where the file's relative paths start: the project's root, or that of the worktree in use. */
  root: string
  /** The folder that it was looked for from, at or below `root`. */
  workspace: string
  file: string
  /** All that the file holds, whether or not it applies. Nothing, if it has a problem. */
  settings: RepositorySettings
  problem?: FileProblem
  sha256?: string
  /** `changed` means that another version of the file was trusted. */
  trust: 'trusted' | 'changed' | 'untrusted'
}

const NO_THROW = { throwIfNoEntry: false }

const stampOf = (stats: Stats | undefined) => (stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : '')

/** Changes whenever the file does. Empty where there is none. */
function versionOf(file: string): string {
  try {
    const stats = lstatSync(file, NO_THROW)
    return stats?.isSymbolicLink() ? `link ${stampOf(statSync(file, NO_THROW))}` : stampOf(stats)
  } catch (error) {
    return codeOf(error) === 'ENOTDIR' ? '' : String(codeOf(error))
  }
}

function readBytes(file: string, folder: string): Buffer | FileProblem {
  try {
    // A link could lead to a secret, or to a device whose reading never ends.
    if (!isWithin(realpathSync.native(file), folder)) return { cause: 'it is a link that leads out of the project.' }
    const stats = statSync(file)
    if (!stats.isFile()) return { cause: 'it is not a file.' }
    return stats.size > MAX_KIB * 1024 ? { cause: `it is over the limit of ${MAX_KIB} KiB.` } : readFileSync(file)
  } catch (error) {
    return { cause: `it cannot be read (${codeOf(error)}).` }
  }
}

function readFile(file: string, folder: string): Pick<Repository, 'settings' | 'problem' | 'sha256'> {
  const broken = (problem: FileProblem) => ({ settings: parseConfig(RepositoryRows, {}), problem })
  const bytes = readBytes(file, folder)
  if ('cause' in bytes) return broken(bytes)
  const source = decodeText(bytes)
  if (source === undefined) return broken({ cause: 'it is not UTF-8 text. Save it as UTF-8.' })
  const settings = parseSettings(source)
  return 'cause' in settings ? broken(settings) : { settings, sha256: sha256(bytes) }
}

function trustIn(stateDir: string, project: string, hash: string | undefined): Repository['trust'] {
  const trusted = trustedProjects(stateDir).get(project)
  if (trusted === undefined) return 'untrusted'
  return trusted === hash ? 'trusted' : 'changed'
}

/**
 * Gives the file of a folder's project as it is now, and the same object for as long as nothing has changed. A worktree
 * has its main one's file, or its own where that has none.
 */
export function watchRepository(folder: string, stateDir: string): () => Repository | undefined {
  const project = projectOf(folder)
  const root = checkoutOf(folder) ?? project
  const candidates = [...new Set([project, root])].map((home) => ({ home, file: join(home, REPOSITORY_FILE) }))
  const place = { project, root, workspace: realPath(resolve(folder)) }
  const trustRecord = trustFile(stateDir)
  let known: { version: string; repository: Repository } | undefined
  return () => {
    for (const { home, file } of candidates) {
      const own = versionOf(file)
      if (!own) continue
      const version = `${own} ${versionOf(trustRecord)}`
      if (version !== known?.version) {
        const read = readFile(file, home)
        known = { version, repository: { ...place, file, ...read, trust: trustIn(stateDir, project, read.sha256) } }
      }
      return known.repository
    }
    return undefined
  }
}

export const readRepository = (folder: string, stateDir: string): Repository | undefined =>
  watchRepository(folder, stateDir)()
