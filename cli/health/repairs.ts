/** Repairs of whole files, which need none of the editors. */
import { dirname, join, relative } from 'node:path'
import { realPath } from '../../lib/paths.ts'
import type { Repair } from '../terminal/findings.ts'

export const recode = (file: string): Repair => ({
  summary: `Save ${file} as UTF-8 without a byte order mark`,
  file,
  async rewrite(bytes) {
    const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)]
    if (!encoding && bytes.includes(0)) throw new Error('it has no byte order mark to say how it is encoded.')
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  },
})

/** Not offered when a link below `root` leads to the paths, since the files then belong to some other folder. */
export function moveAside(root: string, paths: string[]): Repair | undefined {
  const isDirect = (folder: string) => realPath(folder) === join(realPath(root), relative(root, folder))
  if (!paths.map(dirname).every(isDirect)) return undefined
  const more = paths.length > 1 ? ` and ${paths.length - 1} more like it` : ''
  return { summary: `Move ${paths[0]}${more} to the backup folder`, moveAside: paths }
}
