/** Turns DeepSeek's wheel into an ordinary install. Nothing in it is run, so this needs no Python and no Node. */

import { basename, join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { allFinished } from '../../../os/child.ts'
import { writeTree } from '../../../os/files.ts'
import { EXECUTABLE_NAME, packedFiles } from '../../executable.ts'
import { PLATFORM, type Wheel, type WheelPin } from '../../lock.ts'
import type { ShowProgress } from '../step.ts'
import { installPackage } from '../tools.ts'
import { OTHER_SOURCE, wheelFailure } from './package-index.ts'
import { repair } from './repairs.ts'

/** A Linux wheel is built against this, and so does not run on Alpine. */
const OLDEST_GLIBC = '2.28'

function hasGlibc(): boolean {
  // The report would otherwise look up the name of every open socket's peer.
  Object.assign(process.report, { excludeNetwork: true })
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } }
  return (header.glibcVersionRuntime ?? '').localeCompare(OLDEST_GLIBC, 'en', { numeric: true }) >= 0
}

/** This platform's wheel. */
export function wheelOf({ version, wheels }: WheelPin): Wheel {
  const wheel = wheels[PLATFORM]
  const fix = 'Install that dsh yourself and pass --dsh.'
  if (!wheel) throw wheelFailure(`dsh ${version} has no wheel for ${PLATFORM}.`, fix)
  if (process.platform === 'linux' && !hasGlibc()) {
    throw wheelFailure(`dsh ${version} has no wheel for a Linux without glibc ${OLDEST_GLIBC} or later.`, fix)
  }
  return wheel
}

/** The packages inside a wheel's executable, and the files beside it. */
export async function openWheel(wheel: Wheel, bytes: Buffer) {
  const { unzipSync } = await import('fflate')
  const entries = unzipSync(bytes)
  const unfit = (problem: string) => wheelFailure(problem, 'Get a fresh copy of dsh-supreme.')
  function read(name: string): Buffer {
    const entry = entries[name]
    if (!entry) throw unfit(`${wheel.name} does not hold ${name}.`)
    return Buffer.from(entry.buffer, entry.byteOffset, entry.length)
  }
  const executable = Object.keys(entries).find((name) => EXECUTABLE_NAME.test(basename(name)))
  const files = executable && packedFiles(read(executable))
  if (!files) throw unfit(`${wheel.name} holds no executable that can be unpacked.`)
  return { files, sibling: async (suffix: string) => read(executable.replace(/(\.exe)?$/, suffix)) }
}

/** Fills `folder` from a wheel that has matched its hash. */
export async function unpackWheel(folder: string, wheel: Wheel, bytes: Buffer, progress: ShowProgress): Promise<void> {
  progress('Unpacking it (about 220 MB, once)')
  const fix = `Check that your npm registry has ${wheel.native?.name}, then run this again.\n${OTHER_SOURCE}`
  const fetching = wheel.native && installPackage(`${folder}-native`, wheel.native, { id: 'dsh', fix, progress })
  async function write() {
    // Unzipping blocks this thread, so let the other installs start their programs first.
    await setImmediate()
    const { files, sibling } = await openWheel(wheel, bytes)
    // The rest starts the executable, and the top of `node_modules` holds the records of the pnpm that built it.
    const packages = [...files].filter(([path]) => /^node_modules\/[^.]/.test(path))
    writeTree(folder, packages)
    return sibling
  }
  const writing = write()
  await allFinished<unknown>([writing, fetching])
  await repair({ modules: join(folder, 'node_modules'), sibling: await writing, nativePackage: await fetching })
}
