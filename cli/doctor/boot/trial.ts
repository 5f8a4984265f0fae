import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { settingsFile } from '../../../lib/dsh/boot-rows.ts'
import { type Probe, type ProbeOptions, probeProfile } from '../../probe/probe.ts'
import type { Profile } from '../../profile/read.ts'
import type { Dsh } from '../../runtime/dsh.ts'

/** dsh would create a profile that is not there yet, so that one is booted in a scratch home with the same settings. */
export async function trialBoot(dsh: Dsh, profile: Profile, options?: ProbeOptions): Promise<Probe> {
  if (profile.manifest.text !== undefined) return probeProfile(dsh, profile, options)
  const home = mkdtempSync(join(tmpdir(), 'supreme-doctor-'))
  try {
    for (const file of [profile.homePatch.file, profile.patch.file, settingsFile(profile.home)].filter(existsSync)) {
      const copy = join(home, relative(profile.home, file))
      mkdirSync(dirname(copy), { recursive: true })
      copyFileSync(file, copy)
    }
    return await probeProfile(dsh, { ...profile, home }, options)
  } finally {
    rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  }
}
