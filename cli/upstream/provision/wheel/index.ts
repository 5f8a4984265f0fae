/** Turns DeepSeek's wheel into an ordinary install. Nothing in it is run, so this needs no Python and no Node. */
import { basename, join } from 'node:path'
import { EXECUTABLE_NAME } from '../../executable.ts'
import { PLATFORM, type Wheel, type WheelPin } from '../../lock.ts'
import { packedFiles, writeTree } from '../../packed-files.ts'
import { installPackage } from '../npm-package.ts'
import type { Progress } from '../step.ts'
import { downloadWheel, OTHER_SOURCE, wheelFailure } from './package-index.ts'
import { repair } from './repairs.ts'
import { zipEntries } from './zip.ts'

/** A Linux wheel is built against this, and so does not run on Alpine. */
const OLDEST_GLIBC = 2.28

function hasGlibc(): boolean {
  // The report would otherwise look up the name of every open socket's peer.
  Object.assign(process.report, { excludeNetwork: true })
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } }
  return (header.glibcVersionRuntime ?? '').localeCompare(String(OLDEST_GLIBC), 'en', { numeric: true }) >= 0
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
export async function openWheel(wheel: Wheel, progress: Progress) {
  const entries = zipEntries(await downloadWheel(wheel, progress))
  const unfit = (problem: string) => wheelFailure(`${wheel.name} ${problem}.`, 'Get a fresh copy of dsh-supreme.')
  const read = (name: string) => entries.get(name)?.() ?? Promise.reject(unfit(`does not hold ${name}`))
  const executable = [...entries.keys()].find((name) => EXECUTABLE_NAME.test(basename(name)))
  progress('Unpacking it (about 220 MB, once)')
  const files = executable && packedFiles(await read(executable))
  if (!files) throw unfit('holds no executable that can be unpacked')
  return { files, sibling: (suffix: string) => read(executable.replace(/(\.exe)?$/, suffix)) }
}

export async function installWheel(folder: string, pin: WheelPin, progress: Progress): Promise<void> {
  const wheel = wheelOf(pin)
  const fix = `Check that your npm registry has ${wheel.native?.name}, then run this again.\n${OTHER_SOURCE}`
  const opening = openWheel(wheel, progress)
  // Offline, npm would keep trying for a minute after the wheel has failed.
  const failed = new AbortController()
  opening.catch(() => failed.abort())
  const step = { id: 'dsh', fix, progress, signal: failed.signal }
  const fetching = wheel.native && installPackage(`${folder}-native`, wheel.native, step)
  await Promise.allSettled([opening, fetching])
  const { files, sibling } = await opening
  const nativePackage = await fetching
  // The rest starts the executable, and the top of `node_modules` holds the records of the pnpm that built it.
  writeTree(
    folder,
    [...files].filter(([path]) => /^node_modules\/[^.]/.test(path)),
  )
  await repair({ modules: join(folder, 'node_modules'), sibling, nativePackage })
}
