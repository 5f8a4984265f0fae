/** What to advise when no row of the profile is the cause of a fault. */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { settingsFile } from '../../../lib/dsh/boot-rows.ts'
import { DEEPSEEK_ADDRESS } from '../../../lib/dsh/providers.ts'
import { lineOf } from '../../../lib/yaml.ts'
import { isBadAddress } from '../../health/providers.ts'
import { type Probe, probeProfile } from '../../probe/probe.ts'
import { rowsOf } from '../../profile/layers.ts'
import { fileLineText } from '../../profile/problem.ts'
import { readProfile } from '../../profile/read.ts'
import { readDocument } from '../../profile/read-file.ts'
import { type ProfileContext, withScratchCopy } from '../context.ts'
import { reinstallFix } from '../machine.ts'

/** Boots the profile again, with further patch rows, and perhaps without a variable of the environment. */
export type Reboot = (rows: object[], unset?: string) => Promise<Probe>

type Symptom = (probe: Probe) => boolean

/** Whether dsh shows a symptom in a new home, with no plugin or setting of the user's, and without ours. */
export async function showsInStockHome({ dsh, home, profile }: ProfileContext, symptom: Symptom): Promise<boolean> {
  if (!dsh) return true
  return withScratchCopy(home, [], async (stockHome) =>
    symptom(await probeProfile(dsh, readProfile(stockHome, profile.app ?? 'headless', { dshEntry: dsh.entry }))),
  )
}

/** On 0.1, the place of the section of `settings.yaml` without which the symptom goes. */
async function sectionAtFault({ home, profile }: ProfileContext, reboot: Reboot, symptom: Symptom) {
  const file = settingsFile(home)
  const { values } = readDocument(file)
  const [row] = rowsOf(profile, 'dsh-settings-file')
  for (const section of row ? Object.keys(values) : []) {
    const probe = await withScratchCopy(home, [], (folder) => {
      const path = join(folder, 'settings.json')
      writeFileSync(path, JSON.stringify({ ...values, [section]: undefined }), { mode: 0o600 })
      return reboot([{ id: row?.id, config: { path } }])
    })
    if (!symptom(probe)) return `"${section}", at ${fileLineText({ file, line: lineOf(values, [section]) })}`
  }
  return undefined
}

/** Those that say where dsh and its home are, or where it reports to, are never taken away. */
const SUSPECT_VARIABLE = /^(?:NODE_OPTIONS|DSH_(?!HOME$|UPSTREAM_ROOT$|.*TELEMETRY|.*_URL$).+)$/

/** A new home has the same environment, so it fails over a variable too. */
async function variableAtFault(reboot: Reboot, symptom: Symptom): Promise<string | undefined> {
  for (const name of Object.keys(process.env).filter((each) => SUSPECT_VARIABLE.test(each))) {
    if (!symptom(await reboot([], name))) return name
  }
  return undefined
}

/** A reinstall is advised only if a new home fails too. */
export async function lastResort(context: ProfileContext, reboot: Reboot, symptom: Symptom): Promise<string> {
  if (isBadAddress(process.env[DEEPSEEK_ADDRESS]))
    return `First correct ${DEEPSEEK_ADDRESS}, which is not a web address.`
  const variable = await variableAtFault(reboot, symptom)
  if (variable) return `It works without the environment variable ${variable}. Correct its value, or unset it.`
  if (await showsInStockHome(context, symptom)) return `dsh fails in a new home too. ${reinstallFix(context)}`
  const section = await sectionAtFault(context, reboot, symptom)
  if (section) return `It works without the settings under ${section}. Correct them, or take them out.`
  return `This dsh works in a new home, so the cause is in ${context.home}. Correct what the message names.`
}
