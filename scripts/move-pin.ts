// `npm run move-pin -- [--npm] TAG [URL]`: pins another dsh release's wheels, or with `--npm` the tree of the 0.1 line.
import { mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { Failure, isFailure } from '../cli/os/failure.ts'
import { peekJson } from '../cli/os/files.ts'
import { findOnPath } from '../cli/os/search-path.ts'
import { removeFolder } from '../cli/os/staged-folder.ts'
import { FROZEN_TREE, LOCK_FILE, type Lock, type Pin, readLock, type Wheel } from '../cli/runtime/lock.ts'
import { cloneRelease } from '../cli/runtime/provision/clone.ts'
import { runStep } from '../cli/runtime/provision/step.ts'
import { provisionTools } from '../cli/runtime/provision/tools.ts'
import { resolveTree } from '../cli/runtime/provision/tree.ts'
import { openWheel, wheelOf } from '../cli/runtime/provision/wheel/index.ts'
import { downloadWheel, listWheels } from '../cli/runtime/provision/wheel/package-index.ts'
import { isRecord, sha256 } from '../lib/values.ts'

const progress = console.error

/** How a wheel's name ends, by `platform-arch`. */
const WHEEL_TAGS = {
  'darwin-arm64': /-macosx_\w+_arm64\.whl$/,
  'darwin-x64': /-macosx_\w+_x86_64\.whl$/,
  'linux-arm64': /-manylinux\w+_aarch64\.whl$/,
  'linux-x64': /-manylinux\w+_x86_64\.whl$/,
  'win32-arm64': /-win_arm64\.whl$/,
  'win32-x64': /-win_amd64\.whl$/,
}
const NATIVE = '@deepseek-ai/node-addon-system'

/** 0.2.1-rc.2 is 0.2.1rc2 to Python, and 0.2.1-alpha.3 is 0.2.1a3. */
const pythonVersion = (version: string) => version.replace(/-(a|b|rc)[a-z]*\.?/, '$1')

async function pinAt(tag: string, url: string | undefined, current: Pin, clone: string): Promise<Pin> {
  const { commit, release } = await cloneRelease(clone, { url, ref: tag }, current, progress)
  const { engines } = peekJson(join(clone, 'package.json')) ?? {}
  const node = isRecord(engines) && typeof engines.node === 'string' ? engines.node : current.node
  return { tag, commit, ...release, node }
}

async function pinnedPackage(name: string, version: string) {
  const [npm = 'npm'] = findOnPath('npm')
  const step = { id: 'pin', name: 'npm view', fix: 'Check your npm registry.', progress }
  const answer = await runStep(npm, ['view', `${name}@${version}`, 'dist.integrity'], step)
  const integrity = answer.match(/sha512-\S+/)?.[0]
  if (!integrity) throw new Failure(step.id, `The registry does not have ${name}@${version}.`, step.fix)
  return { name, version, integrity }
}

async function wheelsOf(pin: Pin): Promise<Lock['wheels']> {
  const listed = (await listWheels()).filter(({ name }) => name.split('-')[1] === pythonVersion(pin.version))
  const wheels: Record<string, Wheel> = {}
  for (const [platform, ending] of Object.entries(WHEEL_TAGS)) {
    const { name, sha256 } = listed.find((file) => ending.test(file.name)) ?? {}
    if (name && sha256) wheels[platform] = { name, sha256 }
  }
  // Opening one shows that it can still be unpacked, and says which Landlock launcher goes with it.
  const own = wheelOf({ ...pin, wheels })
  const { files } = await openWheel(own, await downloadWheel(own, progress))
  const { version } = JSON.parse(String(files.get(`node_modules/${NATIVE}/package.json`)))
  for (const [platform, wheel] of Object.entries(wheels)) {
    if (platform.startsWith('linux')) wheel.native = await pinnedPackage(`${NATIVE}-${platform}`, version)
  }
  return wheels
}

/** Writes the frozen tree, and returns its hash. */
async function freezeTree(pin: Pin, scratch: string): Promise<string> {
  const { node, pnpm } = await provisionTools(pin.node, { home: scratch, mayInstall: true, progress })
  progress(`Resolving dsh ${pin.version}`)
  const resolved = await resolveTree(join(scratch, 'tree'), pin, { node: node.path, pnpm, progress })
  // A mirror's download addresses must not reach users, who have their own registry.
  const tree = resolved.replace(/, tarball: [^}]+/g, '')
  writeFileSync(FROZEN_TREE, tree)
  return sha256(tree)
}

const { values, positionals } = parseArgs({ options: { npm: { type: 'boolean' } }, allowPositionals: true })
const [tag, url] = positionals
if (!tag) {
  console.error('Usage: npm run move-pin -- [--npm] TAG [URL]')
  process.exit(2)
}
const scratch = mkdtempSync(join(tmpdir(), 'supreme-pin-'))
try {
  const current = readLock()
  const pin = await pinAt(tag, url, values.npm ? current.npm : current, join(scratch, 'clone'))
  const lock: Lock = values.npm
    ? { ...current, npm: { ...pin, treeSha256: await freezeTree(pin, scratch) } }
    : { ...current, ...pin, wheels: await wheelsOf(pin) }
  writeFileSync(LOCK_FILE, `${JSON.stringify(lock, null, 2)}\n`)
  console.log(`Pinned dsh ${pin.version} at ${pin.commit}. It is not proven until "npm test" passes.`)
} catch (error) {
  console.error(isFailure(error) ? error.message : error)
  process.exitCode = 2
} finally {
  removeFolder(scratch)
}
