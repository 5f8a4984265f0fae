import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { gzipSync } from 'node:zlib'
import { createTar } from 'nanotar'
import { packageRoot, supremeDir } from '../../../lib/store/locations.ts'
import { PACKAGE_NAME, VERSION } from '../../../lib/vocabulary.ts'
import { writeAtomic } from '../../os/files.ts'
import { listProfiles, profileDir } from '../locations.ts'
import { readManifest } from '../manifest.ts'

/** This package, as it is installed. */
export interface Pack {
  /** Its name, version and a hash of its files, so that any change to it is an upgrade. */
  id: string
  /** By path, with forward slashes. */
  files: Map<string, Buffer>
}

function* filesUnder(path: string): Generator<string> {
  const stats = statSync(join(packageRoot, path), { throwIfNoEntry: false })
  if (stats?.isFile()) yield path
  if (!stats?.isDirectory()) return
  for (const name of readdirSync(join(packageRoot, path)).sort()) yield* filesUnder(`${path}/${name}`)
}

/** The same from a checkout, a tarball or a copy of the result: without scripts, nothing is ever built again. */
export function packFiles(isWanted = (_path: string) => true): Pack['files'] {
  const { scripts, devDependencies, ...manifest } = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8'))
  const read = (path: string) =>
    path === 'package.json'
      ? Buffer.from(`${JSON.stringify(manifest, null, 2)}\n`)
      : readFileSync(join(packageRoot, path))
  const paths = ['package.json', 'LICENSE', ...manifest.files].flatMap((listed) => [...filesUnder(listed)])
  return new Map(paths.filter(isWanted).map((path) => [path, read(path)]))
}

export function readPack(): Pack {
  const files = packFiles()
  const hash = createHash('sha256')
  for (const [path, data] of files) hash.update(`${path}\0${data.length}\0`).update(data)
  return { id: `${PACKAGE_NAME}-${VERSION}-${hash.digest('hex').slice(0, 10)}`, files }
}

/** Equal packs give equal bytes, so a tarball that is made again still matches the hash in a profile's lockfile. */
export function tarballOf({ files }: Pack): Buffer {
  const entries = [...files].map(([path, data]) => ({ name: `package/${path}`, data }))
  // nanotar only pads to a round size, so an archive that is already round would lack its end marker.
  const archive = Buffer.concat([createTar(entries, { attrs: { mtime: 1000, mode: '644' } }), Buffer.alloc(1024)])
  // Stored, not compressed: what zlib's compression writes differs between Node builds.
  return gzipSync(archive, { level: 0 })
}

/** Those of `files` that `folder` lacks, or holds with other contents. */
export const differingFiles = (files: Pack['files'], folder: string): string[] =>
  [...files].flatMap(([path, data]) => {
    const file = join(folder, path)
    const isSame = statSync(file, { throwIfNoEntry: false })?.size === data.length && data.equals(readFileSync(file))
    return isSame ? [] : file
  })

export const isUnpackedIn = ({ files }: Pack, folder: string): boolean => differingFiles(files, folder).length === 0

const packagesFolder = (home: string) => join(supremeDir(home), 'packages')

/** pnpm reads the tarball again whenever it changes a profile, so it stays in the home. Returns its path. */
export function keepTarball(home: string, pack: Pack): string {
  const file = join(packagesFolder(home), `${pack.id}.tgz`)
  if (!existsSync(file)) writeAtomic(file, tarballOf(pack))
  return file
}

/** Relative, so that the home can move, and so that its name never passes through dsh's unescaped Windows shell. */
export const dependencyOn = (tarball: string, profileFolder: string): string =>
  `file:${relative(realpathSync(profileFolder), realpathSync(tarball)).replaceAll(sep, '/')}`

export function removeUnusedTarballs(home: string): void {
  const folder = packagesFolder(home)
  const manifests = listProfiles(home).map((name) => readManifest(profileDir(home, name)))
  // A manifest that cannot be read may need any of them once it is repaired.
  if (!existsSync(folder) || manifests.some(({ problem }) => problem && problem.kind !== 'missing')) return
  const used = manifests.map(({ dependencies }) => String(dependencies[PACKAGE_NAME]))
  for (const name of readdirSync(folder)) {
    if (name.startsWith(PACKAGE_NAME) && !used.some((spec) => spec.endsWith(name))) rmSync(join(folder, name))
  }
}
