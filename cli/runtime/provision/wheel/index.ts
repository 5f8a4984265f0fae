/** Turns DeepSeek's wheel into an ordinary install. Nothing in it is run, so this needs no Python and no Node. */

import { join } from 'node:path'
import { promisify } from 'node:util'
import { inflateRaw } from 'node:zlib'
import type AdmZip from 'adm-zip'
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
/** A zip's method for a file that is not compressed. */
const STORED = 0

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

/** `getData` takes twice as long: it copies the result, and checks a CRC that the wheel's hash has made needless. */
async function unzipped(entry: AdmZip.IZipEntry): Promise<Buffer> {
  if (entry.header.method === STORED) return entry.getCompressedData()
  return promisify(inflateRaw)(entry.getCompressedData(), { chunkSize: entry.header.size + 64 })
}

/** The packages inside a wheel's executable, and the files beside it. */
export async function openWheel(wheel: Wheel, bytes: Buffer) {
  const { default: Zip } = await import('adm-zip')
  const zip = new Zip(bytes)
  const unfit = (problem: string) => wheelFailure(problem, 'Get a fresh copy of dsh-supreme.')
  async function read(name: string): Promise<Buffer> {
    const entry = zip.getEntry(name)
    if (!entry) throw unfit(`${wheel.name} does not hold ${name}.`)
    return unzipped(entry)
  }
  const executable = zip.getEntries().find(({ name }) => EXECUTABLE_NAME.test(name))
  const files = executable && packedFiles(await unzipped(executable))
  if (!files) throw unfit(`${wheel.name} holds no executable that can be unpacked.`)
  return { files, sibling: (suffix: string) => read(executable.entryName.replace(/(\.exe)?$/, suffix)) }
}

/** Fills `folder` from a wheel that has matched its hash. */
export async function unpackWheel(folder: string, wheel: Wheel, bytes: Buffer, progress: ShowProgress): Promise<void> {
  progress('Unpacking it (about 220 MB, once)')
  const fix = `Check that your npm registry has ${wheel.native?.name}, then run this again.\n${OTHER_SOURCE}`
  const fetching = wheel.native && installPackage(`${folder}-native`, wheel.native, { id: 'dsh', fix, progress })
  const writing = openWheel(wheel, bytes).then(({ files, sibling }) => {
    // The rest starts the executable, and the top of `node_modules` holds the records of the pnpm that built it.
    const packages = [...files].filter(([path]) => /^node_modules\/[^.]/.test(path))
    writeTree(folder, packages)
    return sibling
  })
  await allFinished<unknown>([writing, fetching])
  await repair({ modules: join(folder, 'node_modules'), sibling: await writing, nativePackage: await fetching })
}
