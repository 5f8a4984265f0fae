import type { Check } from '../health/check.ts'
import { envFile } from '../health/env-files.ts'
import { interrupted } from '../health/interrupted.ts'
import { logUpload } from '../health/log-upload.ts'
import type { BootedContext, DoctorContext, MachineContext, ProfileContext } from './context.ts'
import { audit } from './home/audit.ts'
import { credentials, credentialsMode } from './home/credentials.ts'
import { home, profiles } from './home/folder.ts'
import { layout } from './home/layout.ts'
import { sessionFolders } from './home/session-folders.ts'
import { sessions } from './home/sessions.ts'
import { settings } from './home/settings.ts'
import { sharedLinks } from './home/shared-links.ts'
import { node } from './machine/node.ts'
import { dist, dsh, pin, pnpm } from './machine/programs.ts'
import { dedupe } from './profile/dedupe.ts'
import { dependencies } from './profile/dependencies.ts'
import { bundles, composition, manifest, patches } from './profile/files.ts'
import { governance, restart } from './profile/governance.ts'
import { modules } from './profile/modules.ts'
import { allowBuilds, releaseAge } from './profile/pnpm-state.ts'
import { store } from './profile/pnpm-store.ts'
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
