/**
 * pip's dsh is a Node single executable made by `pkg`. Two of its assets hold an ordinary tree of packages:
 * an archive of all the files end to end, and a manifest of where each one lies in it.
 */
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'

interface Manifest {
  /** `/snapshot`, then the path of a file at the top of the tree. */
  entrypoint: string
  offsets: Record<string, [start: number, length: number]>
  compression?: number
}

/** Node writes an asset as its name and then its bytes, each after its length in 64 bits. */
function asset(executable: Buffer, name: string): Buffer | undefined {
  const heading = Buffer.concat([Buffer.alloc(8), Buffer.from(name)])
  heading.writeBigUInt64LE(BigInt(name.length))
  const found = executable.lastIndexOf(heading)
  const start = found + heading.length + 8
  if (found < 0 || start > executable.length) return undefined
  const length = Number(executable.readBigUInt64LE(start - 8))
  return start + length <= executable.length ? executable.subarray(start, start + length) : undefined
}

/** The files in such an executable, by their paths in the tree. Undefined if it is packed in another way. */
export function packedFiles(executable: Buffer): Map<string, Buffer> | undefined {
  const [archive, listing] = ['__pkg_archive__', '__pkg_manifest__'].map((name) => asset(executable, name))
  if (!archive || !listing) return undefined
  const { entrypoint, offsets, compression }: Manifest = JSON.parse(listing.toString())
  if (compression) return undefined
  const top = `${posix.dirname(entrypoint).replace('/snapshot', '')}/`
  const inTree = Object.entries(offsets).filter(([path]) => posix.normalize(path).startsWith(top))
  return new Map(
    inTree.map(([path, [start, length]]) => [path.slice(top.length), archive.subarray(start, start + length)]),
  )
}

export function writeTree(folder: string, files: Iterable<[string, Buffer]>): void {
  const made = new Set<string>()
  for (const [path, bytes] of files) {
    const file = join(folder, path)
    if (!made.has(dirname(file))) mkdirSync(dirname(file), { recursive: true })
    made.add(dirname(file))
    writeFileSync(file, bytes)
  }
}
