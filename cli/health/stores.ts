import { readFileSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { isStoreOf, isWorkspaceStore, mendWorkspaces, STORES, WORKSPACE_MODULE } from '../../lib/dsh/stores.ts'
import { pathsIn } from '../../lib/paths.ts'
import { decodeText } from '../../lib/text.ts'
import { codeOf, parseJson } from '../../lib/values.ts'
import { type StoreFile, storageFolderOf, storeFilesOf } from '../profile/storage.ts'
import { fail, listed, orPass, type Repair, stopping, warn } from '../terminal/findings.ts'
import { OWNER_FIX, unwritable } from './access.ts'
import type { Check, TurnSubject } from './check.ts'
import { moveAside, recode } from './repairs.ts'

interface StoreFault {
  detail: string
  fix: string
  repair?: Repair
}

const RESTORE = 'Restore it from a backup. Or move it aside, and dsh starts a new one without what it held.'

const mend = (file: string): Repair => ({
  summary: `Make the workspace list in ${file} agree with its records`,
  file,
  async rewrite(bytes) {
    const store = JSON.parse(bytes.toString())
    mendWorkspaces(store)
    return `${JSON.stringify(store, null, 2)}\n`
  },
})

function faultIn({ file, name, isCache, module }: StoreFile): StoreFault | undefined {
  let bytes: Buffer
  try {
    bytes = readFileSync(file)
  } catch (error) {
    return { detail: `${file} cannot be read (${codeOf(error)}).`, fix: OWNER_FIX }
  }
  const json = parseJson(bytes.toString())
  if (json === undefined && parseJson(decodeText(bytes) ?? '') !== undefined) {
    const detail = `${file} starts with a byte order mark, which dsh cannot parse.`
    return { detail, fix: 'Save it as UTF-8 without a BOM.', repair: recode(file) }
  }
  if (!isStoreOf(name, json)) {
    const losesNothing = isCache || /^[\s\0]*$/.test(bytes.toString())
    if (!losesNothing) return { detail: `${file} is damaged.`, fix: RESTORE }
    return { detail: `${file} is damaged.`, fix: 'Move it aside.', repair: moveAside(dirname(file), [file]) }
  }
  const faults = module === WORKSPACE_MODULE && isWorkspaceStore(json) ? mendWorkspaces(json) : []
  if (faults.length === 0) return undefined
  return { detail: `${file} contradicts itself:\n${listed(faults)}`, fix: 'Correct that there.', repair: mend(file) }
}

/** The stores of other people's plugins. Which profile reads them, and what comes of a fault, only they know. */
function otherStores({ profile }: TurnSubject): StoreFile[] {
  // macOS leaves a `._NAME` beside each file that it copies to another file system.
  const files = pathsIn(storageFolderOf(profile) ?? '').filter((file) => /^[^.].*\.json$/.test(basename(file)))
  return files
    .map((file) => ({ file, name: basename(file, '.json'), module: '' }))
    .filter(({ name }) => !STORES.some((store) => store.name === name))
}

export const storage: Check<TurnSubject> = {
  id: 'storage',
  proves: "dsh can read the home's stores",
  run(subject) {
    const { profile, probe } = subject
    const folder = storageFolderOf(profile)
    const closed = folder ? unwritable(folder) : []
    if (closed.length > 0) return closed
    const stores = [...storeFilesOf(profile), ...otherStores(subject)]
    const answers = stores.flatMap((store) => {
      const reason = probe?.refusedStores?.find(({ file }) => file === store.file)?.reason
      const fault = faultIn(store) ?? (reason && { detail: `dsh refuses ${store.file}: ${reason}`, fix: RESTORE })
      if (!fault) return []
      const { detail, fix, repair } = fault as StoreFault
      // 0.1 does not boot over any plugin that fails. 0.2 goes on, but has no chat without its workspaces.
      const stops = store.module === WORKSPACE_MODULE || (store.module && profile.line === '0.1')
      if (stops) return stopping(fail(`The web app cannot start. ${detail}`, fix, repair))
      return warn(`A plugin cannot load its data. ${detail}`, fix, repair)
    })
    return stores.length > 0 ? orPass(answers, 'Every store can be read.') : []
  },
}
