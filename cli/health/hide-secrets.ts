import { credentialsFile, settingsFile } from '../../lib/dsh/boot-rows.ts'
import { redact } from '../../lib/secrets/redact.ts'
import type { DoctorContext } from '../doctor/context.ts'
import { envValues } from '../doctor/home/settings.ts'
import { readDocument } from '../profile/read-file.ts'

const SECRET_NAME = /(?:key|token|secret|password|passwd|credentials?|auth(?:orization)?|cookie)$/i
/** Shorter values would blank out ordinary words. */
const MIN_LENGTH = 8

function secretsIn(value: unknown, isSecret = false): string[] {
  if (typeof value === 'string') return isSecret && value.length >= MIN_LENGTH ? [value] : []
  if (typeof value !== 'object' || value === null) return []
  return Object.entries(value).flatMap(([name, child]) => secretsIn(child, isSecret || SECRET_NAME.test(name)))
}

/** A plugin's error can quote anything. This hides what looks like a secret, and every one that this home is known to hold. */
export function secretHider({ home, profiles }: DoctorContext): (text: string) => string {
  const configs = profiles.flatMap(({ rows }) => rows.map(({ entry }) => entry.config))
  const known = [
    ...secretsIn(readDocument(credentialsFile(home)).values, true),
    ...secretsIn([{ ...process.env }, envValues(home), configs, readDocument(settingsFile(home)).values]),
  ].sort((a, b) => b.length - a.length)
  return (text) => redact(known.reduce((hidden, secret) => hidden.replaceAll(secret, '[hidden]'), text))
}
