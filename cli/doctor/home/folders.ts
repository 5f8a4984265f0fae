import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { ancestry, entriesOf, isWithin, realPath } from '../../../lib/paths.ts'
import { auditFailuresFile, auditFolder, readAuditFailures } from '../../../lib/store/audit.ts'
import { runtimeFolder, supremeDir } from '../../../lib/store/locations.ts'
import { unwritable } from '../../health/access.ts'
import type { Check } from '../../health/check.ts'
import { moveAside } from '../../health/repairs.ts'
import { isOurs } from '../../runtime/install.ts'
import { findPackage } from '../../runtime/packages.ts'
import { blocker, orPass, pass, warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'

export const home: Check<DoctorContext> = {
  id: 'home',
  run({ home }) {
    const faults = unwritable(home)
    if (faults.length > 0) return faults
    if (!existsSync(home)) return pass(`${home} does not exist yet, and can be created.`)
    const folders = [join(home, 'profiles'), join(home, 'sessions'), supremeDir(home)]
    return orPass(folders.flatMap(unwritable), `${home} is writable.`)
  },
}

export const profiles: Check<DoctorContext> = {
  id: 'profiles',
  run({ home, existing, command }) {
    const root = join(home, 'profiles')
    const emptied = entriesOf(root)
      .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.') && entry.name !== 'node_modules')
      .filter(({ name }) => !existing.includes(name))
      .map(({ name }) =>
        warn(
          `${join(root, name)} has no package.json, so it is no profile.`,
          `Move it away, or make it one: ${command('setup', '--profile', name)}`,
        ),
      )
    const none = 'None yet. The stock ones are checked as dsh would create them.'
    return [pass(existing.length > 0 ? `${existing.join(', ')}.` : none), ...emptied]
  },
}

const LINK_DEPTH = 2

const isDesktopApp = (folder: string) =>
  folder.endsWith('.app') ||
  (existsSync(join(folder, 'resources')) &&
    ['app.asar', 'app'].some((name) => existsSync(join(folder, 'resources', name))))

/** The project or checkout that holds dsh's package. A global prefix is neither: it has no manifest. */
function projectOf(root: string): string | undefined {
  const modules = ancestry(root).findLast((folder) => basename(folder) === 'node_modules')
  const project = modules ? dirname(modules) : dirname(dirname(root))
  return project !== homedir() && existsSync(join(project, 'package.json')) ? project : undefined
}

/** Folders that an update or an uninstall removes whole. */
function installFolders({ install }: DoctorContext, home: string): string[] {
  const apps = [home, install?.root ?? home].flatMap((path) => ancestry(path).find(isDesktopApp) ?? [])
  const own = install && !isOurs(install) ? [projectOf(install.root) ?? install.root] : []
  return [...new Set([...apps, ...own])]
}

function folderLinks(folder: string, depth: number): string[] {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name)
    if (entry.name === 'node_modules' || entry.name === '.git') return []
    if (entry.isSymbolicLink()) return existsSync(path) && statSync(path).isDirectory() ? path : []
    return entry.isDirectory() && depth > 1 ? folderLinks(path, depth - 1) : []
  })
}

export const layout: Check<DoctorContext> = {
  id: 'layout',
  run(context) {
    const home = realPath(context.home)
    const folders = installFolders(context, home)
    const holder = [...folders, realPath(runtimeFolder())].find((folder) => isWithin(home, folder))
    const findings = folders.flatMap((folder) =>
      folderLinks(folder, LINK_DEPTH)
        .filter((link) => !isWithin(realPath(link), folder))
        .map((link) =>
          warn(
            `${link} is a link from the install directory to ${realPath(link)}. An updater may follow it and delete what is there.`,
            'Remove the link, not its target, before the next update.',
          ),
        ),
    )
    if (holder) {
      const detail = `The home ${context.home} is inside the install directory ${holder}. An update may delete your sessions and keys.`
      findings.unshift(warn(detail, 'Move the home out of it, and set DSH_HOME to the new place.'))
    }
    return orPass(findings, 'The home is apart from the install directory.')
  },
}

/** The names of the packages in a `node_modules` that are not links. */
function unlinked(modules: string, scope = ''): string[] {
  return entriesOf(join(modules, scope)).flatMap((entry) => {
    if (entry.isSymbolicLink() || entry.name.startsWith('.')) return []
    return !scope && entry.name.startsWith('@') ? unlinked(modules, `${entry.name}/`) : scope + entry.name
  })
}

/** A copy or a restore that follows links turns these into real folders. Only 0.1 keeps them. */
export const sharedLinks: Check<DoctorContext> = {
  id: 'shared-links',
  run({ home, install, line }) {
    if (!install || line !== '0.1') return []
    const modules = join(home, 'profiles', 'node_modules')
    const copies = unlinked(modules).filter((name) => findPackage(name, install.entry))
    const paths = copies.map((name) => join(modules, name))
    if (paths.length === 0) return []
    const others = paths.length > 1 ? ` Nor are ${paths.length - 1} more beside it.` : ''
    return blocker(
      `${paths[0]} is not a link, and dsh refuses to replace it with one.${others}`,
      `Move ${paths.length > 1 ? modules : 'it'} aside. dsh makes its links again as it boots.`,
      moveAside(home, paths),
    )
  },
}

export const audit: Check<DoctorContext> = {
  id: 'audit-writes',
  run({ home }) {
    const state = supremeDir(home)
    if (!existsSync(state)) return []
    const findings = unwritable(auditFolder(state)).map(({ detail, fix }) =>
      warn(`Audit records cannot be written. ${detail}`, fix),
    )
    const failures = readAuditFailures(state)
    const last = failures.at(-1)
    if (last) {
      const lost = failures.reduce((sum, failure) => sum + failure.lost, 0)
      findings.push(
        warn(
          `${lost} audit records could not be written, last at ${new Date(last.ts).toISOString()}: ${last.error}`,
          `Make room in ${auditFolder(state)} or make it writable. Then delete ${auditFailuresFile(state)} to clear this.`,
        ),
      )
    }
    return orPass(findings, 'No audit write has failed.')
  },
}
