import { accessSync, constants, statSync } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'

export function isProgram(file: string): boolean {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false
    accessSync(file, constants.X_OK)
    return true
  } catch {
    return false
  }
}

/** Every program of this name on PATH, best first. Relative entries are skipped: a workspace must not supply one. */
export function findOnPath(name: string, env = process.env, platform = process.platform): string[] {
  const windows = platform === 'win32'
  const extensions = windows ? (env.PATHEXT || '.COM;.EXE;.BAT;.CMD').toLowerCase().split(';').filter(Boolean) : ['']
  const folders = (env.PATH ?? '').split(windows ? ';' : ':').map((folder) => folder.replace(/^"(.*)"$/, '$1'))
  return [...new Set(folders)]
    .filter(isAbsolute)
    .flatMap((folder) => extensions.map((extension) => join(folder, name + extension)))
    .filter(isProgram)
}

/** This process's environment with more folders on PATH. */
export function withPath(folders: string[], position: 'first' | 'last'): NodeJS.ProcessEnv {
  const current = process.env.PATH ? [process.env.PATH] : []
  // Windows names it `Path`, and a copy of the environment would hold both.
  const others = Object.entries(process.env).filter(([name]) => name.toUpperCase() !== 'PATH')
  const path = position === 'first' ? [...folders, ...current] : [...current, ...folders]
  return { ...Object.fromEntries(others), PATH: path.join(delimiter) }
}
