export const hasWildcard = (text: string): boolean => /[*?[]/.test(text)

/** Shell-style matching of `*` and `?`; a bracket class counts as any one character. Never backtracks far. */
export function matches(glob: string, text: string): boolean {
  if (glob === text) return true
  if (!hasWildcard(glob)) return false
  const pattern = glob.replace(/\[[^[\]]+\]/g, '?')
  let at = 0
  let star = -1
  let resume = 0
  for (let position = 0; position < text.length; ) {
    if (pattern[at] === '*') {
      star = at++
      resume = position
    } else if (pattern[at] === '?' || pattern[at] === text[position]) {
      at++
      position++
    } else if (star >= 0) {
      at = star + 1
      position = ++resume
    } else return false
  }
  while (pattern[at] === '*') at++
  return at === pattern.length
}

/** Whether `path` lies strictly below `folder`. */
export const isBelow = (path: string, folder: string): boolean =>
  path.length > folder.length && path.startsWith(folder) && (folder.endsWith('/') || path[folder.length] === '/')

export const isWithin = (path: string, folder: string): boolean => path === folder || isBelow(path, folder)

/** As in a shell, a leading wildcard does not match a leading dot. */
export const matchesName = (glob: string, name: string): boolean =>
  (!name.startsWith('.') || glob.startsWith('.')) && matches(glob, name)

/** Whether `pattern` could name `path` or a folder above it. */
export function covers(pattern: string, path: string): boolean {
  if (isWithin(path, pattern)) return true
  if (!hasWildcard(pattern)) return false
  const names = path.split('/')
  return pattern.split('/').every((glob, index) => index < names.length && matchesName(glob, names[index] ?? ''))
}

/** Whether `pattern` could name `path` or something below it. */
export function reaches(pattern: string, path: string): boolean {
  if (isWithin(pattern, path)) return true
  if (!hasWildcard(pattern)) return false
  const globs = pattern.split('/')
  return path.split('/').every((name, index) => matchesName(globs[index] ?? '', name))
}

/** `*`, `.*`, `*.*`, `.[!.]*`, `..?*` and `!(keep)`. */
const EVERY_NAME = /^(?:\.?\?*\*+(?:\.\*)?|\.\[[!^]\.\]\*|\.\.\?\*|!\(.*\))$/

export const isEveryName = (name: string): boolean => EVERY_NAME.test(name)

/** The folder that a pattern such as `folder/*` empties; any other path as it is. */
export function emptiedFolder(pattern: string): string {
  const slash = pattern.lastIndexOf('/')
  if (slash < 0 || !isEveryName(pattern.slice(slash + 1))) return pattern
  const folder = pattern.slice(0, slash)
  return folder === '' || folder.endsWith(':') ? `${folder}/` : emptiedFolder(folder)
}
