/** A bundle of its own, which `main` loads only for output that may quote a secret. */
import { join } from 'node:path'
import { credentialsFile, settingsFile } from '../../lib/dsh/boot-rows.ts'
import { pathsIn } from '../../lib/paths.ts'
import { redact } from '../../lib/secrets/redact.ts'
import { isExpression } from '../../lib/yaml.ts'
import { readBundle } from '../profile/bundles.ts'
import { patchPath } from '../profile/locations.ts'
import { readManifest } from '../profile/manifest.ts'
import { type PatchFile, readPatchFile } from '../profile/patch-file.ts'
import { readDocument } from '../profile/read-file.ts'
import { envValues } from './env-files.ts'

const SECRET_NAME = /(?:key|token|secret|password|passwd|credentials?|auth(?:orization)?|cookie|webhook(?:_url)?)$/i
/** Shorter values would blank out ordinary words. */
const MIN_LENGTH = 8

function secretsIn(value: unknown, isSecret = false): string[] {
  if (typeof value === 'string') return isSecret && value.length >= MIN_LENGTH ? [value] : []
  if (typeof value !== 'object' || value === null || isExpression(value)) return []
  return Object.entries(value).flatMap(([name, child]) => secretsIn(child, isSecret || SECRET_NAME.test(name)))
}

/** The patch files of the home, of its profiles and of the bundles that the user added to them. */
function patchFilesIn(home: string): PatchFile[] {
  const profiles = pathsIn(join(home, 'profiles'))
  const bundles = profiles
    .map(readManifest)
    .flatMap((manifest) => Object.keys(manifest.dependencies).map((name) => readBundle(name, manifest)))
  return [
    ...[home, ...profiles].map((folder) => readPatchFile(patchPath(folder))),
    ...bundles.flatMap(({ patchFiles }) => patchFiles),
  ]
}

/** The secrets in the environment and in the home's credentials, `.env`, settings and patches. Longest first. */
function knownSecrets(home: string): string[] {
  const patches = patchFilesIn(home).map((file) => file.patches)
  return [
    ...secretsIn(readDocument(credentialsFile(home)).values, true),
    ...secretsIn([{ ...process.env }, envValues(home), patches, readDocument(settingsFile(home)).values]),
  ].sort((a, b) => b.length - a.length)
}

/** A webhook that is being set is in no file of the home yet. YAML may put a long one on the next line. */
const WEBHOOK_URL = /(\bwebhook["']?\s*[:=]\s*(?:>-?\s[\s+-]*|["'])?)https?:[^\s"',}]+/g

/** A plugin's error can quote anything. This hides every secret that the home holds, and whatever looks like one. */
export function secretHider(home: string): (text: string) => string {
  const known = knownSecrets(home)
  const hideKnown = (text: string) => known.reduce((hidden, secret) => hidden.replaceAll(secret, '[hidden]'), text)
  return (text) => redact(hideKnown(text).replace(WEBHOOK_URL, '$1[hidden]'))
}
