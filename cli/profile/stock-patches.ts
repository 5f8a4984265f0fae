/**
 * The patch files inside dsh are the largest that we read, and parsing them is a quarter of a quick command's time. So
 * `setup` keeps them parsed. An entry is used only while its file has the very same text.
 */
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { supremeDir } from '../../lib/store/locations.ts'
import { getOrSet } from '../../lib/values.ts'
import { type Lines, linesIn, restoreLines } from '../../lib/yaml.ts'
import { peekJson, writeIfChanged } from '../os/files.ts'
import { type Patch, type PatchFile, readPatchFile } from './patch-file.ts'
import { readSource } from './read-file.ts'

type Parsed = Record<string, { text?: string; patches: Patch[]; lines: Lines }>

const parsedFile = (home: string) => join(supremeDir(home), 'cache', 'patches-v1.json')

const parsedByHome = new Map<string, Parsed>()
const parsedIn = (home: string) => getOrSet(parsedByHome, home, () => (peekJson(parsedFile(home)) ?? {}) as Parsed)

/** Profiles share these files. */
const alreadyRead = new Map<string, PatchFile>()

export const readStockPatch = (file: string, home: string): PatchFile =>
  getOrSet(alreadyRead, file, () => {
    const kept = parsedIn(home)[file]
    if (!kept || kept.text !== readSource(file)) return readPatchFile(file)
    restoreLines(kept.patches, kept.lines)
    return { file, text: kept.text, patches: kept.patches }
  })

/** Keeps those that this process has read, beside those of the home's other profiles. */
export function keepStockPatches(home: string): void {
  const parsed: Parsed = Object.fromEntries(Object.entries(parsedIn(home)).filter(([file]) => existsSync(file)))
  for (const { file, text, patches, problem } of alreadyRead.values()) {
    if (!problem) parsed[file] = { text, patches, lines: linesIn(patches) }
  }
  writeIfChanged(parsedFile(home), JSON.stringify(parsed))
}
