/** Turns DeepSeek's wheel into an ordinary install. Nothing in it is run, so this needs no Python and no Node. */
import { basename, join } from 'node:path'
import { allFinished } from '../../../os/child.ts'
import { EXECUTABLE_NAME, packedFiles, writeTree } from '../../executable.ts'
import { PLATFORM, type Wheel, type WheelPin } from '../../lock.ts'
import type { ShowProgress } from '../step.ts'
import { installPackage } from '../tools.ts'
import { OTHER_SOURCE, wheelFailure } from './package-index.ts'
import { repair } from './repairs.ts'
import { zipEntries } from './zip.ts'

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
  const entries = zipEntries(bytes)
  const unfit = (problem: string) => wheelFailure(`${wheel.name} ${problem}.`, 'Get a fresh copy of dsh-supreme.')
  const read = (name: string) => entries.get(name)?.() ?? Promise.reject(unfit(`does not hold ${name}`))
  const executable = [...entries.keys()].find((name) => EXECUTABLE_NAME.test(basename(name)))
  const files = executable && packedFiles(await read(executable))
  if (!files) throw unfit('holds no executable that can be unpacked')
  return { files, sibling: (suffix: string) => read(executable.replace(/(\.exe)?$/, suffix)) }
}

/** Fills `folder` from a wheel that has matched its hash. */
export async function unpackWheel(folder: string, wheel: Wheel, bytes: Buffer, progress: ShowProgress): Promise<void> {
  progress('Unpacking it (about 220 MB, once)')
  const fix = `Check that your npm registry has ${wheel.native?.name}, then run this again.\n${OTHER_SOURCE}`
  const fetching = wheel.native && installPackage(`${folder}-native`, wheel.native, { id: 'dsh', fix, progress })
  const writing = openWheel(wheel, bytes).then(({ files, sibling }) => {
    // The rest starts the executable, and the top of `node_modules` holds the records of the pnpm that built it.
    writeTree(
      folder,
      [...files].filter(([path]) => /^node_modules\/[^.]/.test(path)),
    )
    return sibling
  })
  await allFinished<unknown>([writing, fetching])
  await repair({ modules: join(folder, 'node_modules'), sibling: await writing, nativePackage: await fetching })
}
