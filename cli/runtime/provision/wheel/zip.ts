import { promisify } from 'node:util'

const DIRECTORY_END = Buffer.from('PK\x05\x06')
const STORED = 0

/** The files of a zip by name, each inflated when it is asked for. Only for a zip that has matched its hash. */
export function zipEntries(zip: Buffer): Map<string, () => Promise<Buffer>> {
  const entries = new Map<string, () => Promise<Buffer>>()
  const end = zip.lastIndexOf(DIRECTORY_END)
  let at = zip.readUInt32LE(end + 16)
  for (let left = zip.readUInt16LE(end + 10); left > 0; left--) {
    const method = zip.readUInt16LE(at + 10)
    const packedSize = zip.readUInt32LE(at + 20)
    const size = zip.readUInt32LE(at + 24)
    const nameEnd = at + 46 + zip.readUInt16LE(at + 28)
    const header = zip.readUInt32LE(at + 42)
    const start = header + 30 + zip.readUInt16LE(header + 26) + zip.readUInt16LE(header + 28)
    const packed = zip.subarray(start, start + packedSize)
    entries.set(zip.toString('utf8', at + 46, nameEnd), async () => {
      const { inflateRaw } = await import('node:zlib')
      // With room to spare in one chunk, the result is never copied.
      return method === STORED ? packed : promisify(inflateRaw)(packed, { chunkSize: size + 64 })
    })
    at = nameEnd + zip.readUInt16LE(at + 30) + zip.readUInt16LE(at + 32)
  }
  return entries
}
