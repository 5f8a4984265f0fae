// `npm run move-pin -- TAG [URL]`: pins another dsh release, by the same steps as `setup --source git`.
import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { isFailure } from '../cli/failure.ts'
import { peekJson } from '../cli/system/peek-json.ts'
import { removeFolder } from '../cli/system/staged-folder.ts'
import { FROZEN_TREE, LOCK_FILE, type Lock, readLock } from '../cli/upstream/lock.ts'
import { cloneRelease } from '../cli/upstream/provision/clone.ts'
import { provisionTools } from '../cli/upstream/provision/tools.ts'
import { resolveTree } from '../cli/upstream/provision/tree.ts'
import { isRecord } from '../lib/values.ts'
import { sha256 } from '../plugins/shared/hash.ts'

const progress = console.error

async function movePin(tag: string, url: string | undefined, scratch: string): Promise<void> {
  const current = readLock()
  const clone = join(scratch, 'clone')
  const { commit, release } = await cloneRelease(clone, { url, ref: tag }, current, progress)
  const { engines } = peekJson(join(clone, 'package.json')) ?? {}
  const range = isRecord(engines) && typeof engines.node === 'string' ? engines.node : current.node
  const { node, pnpm } = await provisionTools(range, { home: scratch, mayInstall: true, progress })

  progress(`Resolving dsh ${release.version}`)
  const resolved = await resolveTree(join(scratch, 'tree'), release, { node: node.path, pnpm, progress })
  // A mirror's download addresses must not reach users, who have their own registry.
  const tree = resolved.replace(/, tarball: [^}]+/g, '')
  const lock: Lock = { ...current, npm: { tag, commit, ...release, node: range, treeSha256: sha256(tree) } }
  writeFileSync(FROZEN_TREE, tree)
  writeFileSync(LOCK_FILE, `${JSON.stringify(lock, null, 2)}\n`)
  console.log(`Pinned dsh ${release.version} at ${commit}. It is not proven until "npm test" passes.`)
}

const [tag, url] = process.argv.slice(2)
if (!tag) {
  console.error('Usage: npm run move-pin -- TAG [URL]')
  process.exit(2)
}
const scratch = mkdtempSync(join(tmpdir(), 'supreme-pin-'))
try {
  await movePin(tag, url, scratch)
} catch (error) {
  console.error(isFailure(error) ? error.message : error)
  process.exitCode = 2
} finally {
  removeFolder(scratch)
}
