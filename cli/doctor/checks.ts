import type { Check } from '../health/check.ts'
import { envFile } from '../health/env-files.ts'
import { interrupted } from '../health/interrupted.ts'
import { logUpload } from '../health/log-upload.ts'
import { NEXT_TURN_CHECKS } from '../health/next-turn.ts'
import { judgeRepository } from '../health/repository.ts'
import { defaultRoute } from '../health/route.ts'
import { judgePage, webPage } from '../health/web-page.ts'
import type { BootedContext, DoctorContext, MachineContext, ProfileContext } from './context.ts'
import { audit, home, layout, profiles, sharedLinks } from './home/folders.ts'
import { sessionFolders, sessions } from './home/sessions.ts'
import { credentials, credentialsMode, settings } from './home/settings.ts'
import { dist, dsh, node, pin, pnpm, proxy } from './machine.ts'
import { appRows, port } from './profile/app.ts'
import { bundles, composition, manifest, patches } from './profile/files.ts'
import { choices, governance, restart, teamFiles } from './profile/governance.ts'
import { mcp } from './profile/mcp.ts'
import { dedupe, dependencies, modules } from './profile/packages.ts'
import { allowBuilds, releaseAge, store } from './profile/pnpm.ts'
import { disableRow } from './repair/repairs.ts'

type Table<Subject> = readonly Check<Subject>[]

/** These follow the boots: a boot that works makes their slowest steps needless. */
export const MACHINE_CHECKS: Table<MachineContext> = [node, pnpm, dsh, pin, dist, proxy]

/** This table and the next read files, and a boot waits for them. */
export const HOME_CHECKS: Table<DoctorContext> = [
  home,
  layout,
  profiles,
  interrupted,
  sharedLinks,
  credentialsMode,
  credentials,
  settings,
  envFile,
  audit,
]
export const PROFILE_CHECKS: Table<ProfileContext> = [
  manifest,
  bundles,
  patches,
  composition,
  modules,
  appRows,
  dependencies,
  dedupe,
  allowBuilds,
  governance,
  choices,
  teamFiles,
  { id: 'repository', run: ({ profile }) => judgeRepository(profile) },
  logUpload,
]

/** This table and the next start programs, and run beside the boots. */
export const SLOW_HOME_CHECKS: Table<DoctorContext> = [sessions, sessionFolders]
export const SLOW_PROFILE_CHECKS: Table<ProfileContext> = [store, releaseAge, port, restart]

/** Doctor's own name for the route's check is older than the shared one. Only doctor can turn a plugin off. */
function inDoctor(check: Check<BootedContext>): Check<BootedContext> {
  if (check === defaultRoute) return { ...check, id: 'route' }
  return check === webPage
    ? { ...check, run: (subject) => judgePage(subject, (row) => disableRow(subject, row)) }
    : check
}

/** These follow the boot, if there is one. */
export const AFTER_BOOT_CHECKS: Table<BootedContext> = [...NEXT_TURN_CHECKS.map(inDoctor), mcp]
