import { sha256 } from '../../../lib/values.ts'
import type { Validator } from '../config.ts'
import { locate, readBytes } from '../files.ts'
import { crashed, isVerdict, pass, type Verdict } from '../verdict.ts'
import { stampOf } from '../workspace.ts'
import type { CommandValidator } from './command.ts'
import { checkContent } from './content.ts'
import type { Surroundings } from './surroundings.ts'

type ArtifactValidator = Exclude<Validator, CommandValidator>

/** A file or a reply, read once, so that the hash is of exactly what gets judged. */
interface Artifact {
  hash: string | undefined
  judge(): Promise<Verdict>
}

const unreadable = (verdict: Verdict): Artifact => ({ hash: undefined, judge: async () => verdict })

async function open(validator: ArtifactValidator, surroundings: Surroundings): Promise<Artifact> {
  const { path } = validator
  if (validator.type === 'file-exists') {
    const found = await locate(validator.path, surroundings)
    if (isVerdict(found)) return unreadable(found)
    // A folder or a file past the read limit exists all the same.
    const bytes = await readBytes(validator.path, surroundings)
    return { hash: sha256(isVerdict(bytes) ? stampOf(found.stats) : bytes), judge: async () => pass(`${path} exists.`) }
  }
  const bytes = path === undefined ? Buffer.from(surroundings.reply()) : await readBytes(path, surroundings)
  if (isVerdict(bytes)) return unreadable(bytes)
  return {
    hash: sha256(bytes),
    async judge() {
      const verdict = await checkContent(validator, bytes, surroundings.matchTimeoutMs).catch(crashed)
      return { ...verdict, detail: `${path ?? 'the reply'}: ${verdict.detail}` }
    },
  }
}

export const openArtifact = (validator: ArtifactValidator, surroundings: Surroundings): Promise<Artifact> =>
  open(validator, surroundings).catch((cause) => unreadable(crashed(cause)))
