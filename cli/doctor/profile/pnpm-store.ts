import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import type { Check } from '../../health/check.ts'
import { peekJson } from '../../os/files.ts'
import { realPath } from '../../os/folders.ts'
import { readDocument, readSource } from '../../profile/read-file.ts'
import { fail, pass } from '../../terminal/findings.ts'
import { type ProfileContext, pluginCommand } from '../context.ts'
import { askPnpm, major, WORKSPACE } from './pnpm-state.ts'

const STORE_SETTING = /store.?dir/i

function pnpmFolders(): { data: string; config: string } {
  const { PNPM_HOME, XDG_DATA_HOME, XDG_CONFIG_HOME, LOCALAPPDATA = '' } = process.env
  const stock: Partial<Record<NodeJS.Platform, string[]>> = {
    win32: [join(LOCALAPPDATA, 'pnpm'), join(LOCALAPPDATA, 'pnpm/config')],
    darwin: [join(homedir(), 'Library/pnpm'), join(homedir(), 'Library/Preferences/pnpm')],
  }
  const [data = join(homedir(), '.local/share/pnpm'), config = join(homedir(), '.config/pnpm')] =
    stock[process.platform] ?? []
  return {
    data: PNPM_HOME || (XDG_DATA_HOME ? join(XDG_DATA_HOME, 'pnpm') : data),
    config: XDG_CONFIG_HOME ? join(XDG_CONFIG_HOME, 'pnpm') : config,
  }
}

/** Asking pnpm takes half as long as a boot. There is no need while it has its usual store and nothing says otherwise. */
function isUsualStore(store: string, profileDir: string): boolean {
  const { data, config } = pnpmFolders()
  if (dirname(store) !== join(data, 'store') || statSync(store).dev !== statSync(profileDir).dev) return false
  const files = [join(profileDir, WORKSPACE), join(config, 'config.yaml'), join(config, 'rc')]
  const settings = [...files, ...[profileDir, homedir()].map((folder) => join(folder, '.npmrc'))]
    .filter(existsSync)
    .map(readSource)
  return ![...Object.keys(process.env), ...settings].some((text) => STORE_SETTING.test(String(text)))
}

export const store: Check<ProfileContext> = {
  id: 'pnpm-store',
  async run(context) {
    const { profile, pnpm, quick } = context
    const modules = join(profile.dir, 'node_modules')
    const file = join(modules, '.modules.yaml')
    if (!pnpm || !existsSync(file)) return []
    const { storeDir, packageManager } = peekJson(file) ?? readDocument(file).values
    if (typeof storeDir !== 'string') return []
    const maker = typeof packageManager === 'string' ? packageManager : 'another pnpm'
    const mismatch = (live: string) =>
      fail(
        `${file} was written by ${maker} with the store ${storeDir}, but ${live}. Plugin commands end in ERR_PNPM_UNEXPECTED_STORE.`,
        `Go back to that pnpm and store, or move ${modules} aside and run: ${pluginCommand(context, 'install')}`,
      )
    // pnpm 10 and 11 each number their store after themselves.
    const storeVersion = storeDir.match(/[\\/]v(\d+)[\\/]?$/)?.[1]
    if (storeVersion && major(pnpm.version) <= 11 && major(storeVersion) !== major(pnpm.version)) {
      return mismatch(`the pnpm in use is ${pnpm.version}`)
    }
    const isTrusted = existsSync(storeDir) && (quick || isUsualStore(storeDir, profile.dir))
    const answer = isTrusted ? undefined : await askPnpm(context, profile.dir, ['store', 'path'])
    const live = answer?.code === 0 ? answer.stdout.trim().split('\n').at(-1) : undefined
    if (live && realPath(live) !== realPath(storeDir)) return mismatch(`pnpm now uses ${live}`)
    return pass(`The store ${storeDir} suits pnpm ${pnpm.version}.`)
  },
}
