import type { Check } from '../health/check.ts'
import { envFile } from '../health/env-files.ts'
import { interrupted } from '../health/interrupted.ts'
import { logUpload } from '../health/log-upload.ts'
import type { BootedContext, DoctorContext, MachineContext, ProfileContext } from './context.ts'
import { audit, home, layout, profiles, sharedLinks } from './home/folders.ts'
import { sessionFolders, sessions } from './home/sessions.ts'
import { credentials, credentialsMode, settings } from './home/settings.ts'
import { dist, dsh, node, pin, pnpm } from './machine.ts'
import { bundles, composition, manifest, patches } from './profile/files.ts'
import { governance, restart } from './profile/governance.ts'
import { dedupe, dependencies, modules } from './profile/packages.ts'
import { allowBuilds, releaseAge, store } from './profile/pnpm.ts'
import { appRows, port, storage } from './profile/server-and-storage.ts'

type Table<Subject> = readonly Check<Subject>[]

/** These follow the boots: a boot that works makes their slowest steps needless. */
export const MACHINE_CHECKS: Table<MachineContext> = [node, pnpm, dsh, pin, dist]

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
  storage,
  governance,
  logUpload,
]

/** This table and the next start programs, and run beside the boots. */
export const SLOW_HOME_CHECKS: Table<DoctorContext> = [sessions, sessionFolders]
export const SLOW_PROFILE_CHECKS: Table<ProfileContext> = [store, releaseAge, port, restart]

/** These follow the boot. Each loads its code, which is large, only where it applies. */
export const POLICY_CHECKS: Table<BootedContext> = [
  {
    id: 'route',
    run: async (subject) =>
      subject.profile.governed || subject.evidence ? (await import('../health/route.ts')).judgeRoute(subject) : [],
  },
  {
    id: 'rules',
    run: async ({ evidence, ...subject }) =>
      subject.profile.governed && evidence ? (await import('./profile/rules.ts')).judgeRules(subject, evidence) : [],
  },
]
