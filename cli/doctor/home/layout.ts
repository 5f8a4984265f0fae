import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { isWithin } from '../../../lib/store/locations.ts'
import type { Check } from '../../health/check.ts'
import { ancestry, entriesOf, realPath } from '../../os/folders.ts'
import { isOurs } from '../../runtime/install.ts'
import { runtimeFolder } from '../../runtime/runtime-folder.ts'
import { orPass, warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'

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
