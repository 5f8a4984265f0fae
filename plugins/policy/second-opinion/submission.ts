import { readFile, stat } from 'node:fs/promises'
import { posix } from 'node:path'
import { judgePath, type Place } from '../../../lib/command-guard/index.ts'
import type { Reading } from '../tools/steps.ts'
import type { SecondOpinionConfig } from './config.ts'
import type { Submission } from './jev.ts'

const MAX_SCRIPTS = 4

/** Undefined for what is missing, large, binary or not a plain file. */
async function scriptText(path: string, maxBytes: number): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined)
  if (!stats?.isFile() || stats.size > maxBytes) return undefined
  const text = await readFile(path, 'utf8').catch(() => undefined)
  return text?.includes('\0') ? undefined : text
}

/** All that leaves the machine. A file that the agent may not read is not sent either. */
export async function submissionOf(
  { line, analysis }: NonNullable<Reading['command']>,
  place: Place,
  { inlineScripts, maxScriptBytes }: SecondOpinionConfig,
  redact: (text: string) => string,
): Promise<Submission> {
  const submission: Submission = { command: redact(line) }
  for (const path of inlineScripts ? analysis.scripts.slice(0, MAX_SCRIPTS) : []) {
    const text = judgePath(path, 'read', place) ? undefined : await scriptText(path, maxScriptBytes)
    const name = posix.relative(`/${place.workspace}`, `/${path}`)
    if (text !== undefined) submission.scripts = { ...submission.scripts, [name]: redact(text) }
  }
  return submission
}
