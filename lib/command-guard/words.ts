/**
 * Words stay plain strings, so that they survive being joined, split and parsed again by an inner shell.
 * What cannot be known before the command runs is marked inside them, with Unicode noncharacters.
 */
const MARK = '\ufdd0'
const MARKED = /\ufdd0(\w*)\ufdd0/g
const LABEL_LENGTH = 48

/** Separates the fields of one expansion, or the items of one PowerShell argument. */
export const SEPARATOR = '\ufdd1'

const escaped = (character: string): string => `_${character.charCodeAt(0).toString(16).padStart(4, '0')}`
const unescaped = (label: string): string =>
  label.replace(/_([\da-f]{4})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)))

/** A value that could be anything. `label` is the source text that people will see in its place. */
export const unknown = (label: string): string =>
  MARK + label.slice(0, LABEL_LENGTH).replace(/[^a-z\d]/gi, escaped) + MARK

export const isUnknown = (word: string): boolean => word.includes(MARK)

export const startsUnknown = (word: string): boolean => word.startsWith(MARK)

export const replaceUnknown = (word: string, by: string): string => (isUnknown(word) ? word.replace(MARKED, by) : word)

/** A value that is not known either, but is one plain name: a date, a process id, one match among many. */
export const someName = (label: string): string => `‹${label}›`

/** Whether a word holds neither an unknown value nor an unknown name. */
export const isLiteral = (word: string): boolean => !isUnknown(word) && !word.includes('‹')

/** What a download printed. */
export const DOWNLOADED = unknown('(download)')

/** What a project's `.env` or key file holds. */
export const SECRETS = unknown('(secrets)')

/** Where a shell is after a `cd` that could not be followed. */
export const UNKNOWN_FOLDER = unknown('$PWD')

/** What `env` prints. */
export const ENVIRONMENT = unknown('(environment)')

/** A word as people should read it. */
export const shown = (word: string): string =>
  word.replace(MARKED, (_, label: string) => unescaped(label)).replaceAll(SEPARATOR, ',')

const labelsIn = (text: string): string[] => text.match(MARKED)?.map(shown) ?? []

/** What a program such as `gh auth token` printed. */
export const tokenOf = (program: string): string => unknown(`(token of ${program})`)

const TOKEN_LABEL = /^\(token of (.*)\)$/

/** The programs whose tokens a text holds. */
export const tokenSourcesIn = (text: string): string[] =>
  isUnknown(text) ? labelsIn(text).flatMap((label) => TOKEN_LABEL.exec(label)?.[1] ?? []) : []

export const holdsToken = (values: readonly string[] = []): boolean =>
  values.some((value) => tokenSourcesIn(value).length > 0)

/** As in `$GITHUB_TOKEN`, `${DB_PASSWORD}` and `$env:API_KEY`. */
const SECRET_VARIABLE = /^\$\{?(?:env:)?\w*(?:TOKEN|SECRET|PASSWORD|(?:API|ACCESS|SECRET|PRIVATE)_?KEY)\}?$/

/** The first token in a text, or inherited variable whose name says that it is a credential. */
export const secretVariableIn = (text: string): string | undefined =>
  isUnknown(text) ? labelsIn(text).find((label) => SECRET_VARIABLE.test(label) || TOKEN_LABEL.test(label)) : undefined

/** Stands for a host that is not known until the command runs. */
export const UNKNOWN_HOST = '?'

/** The host of a URL, of `user@host:path`, or of a bare name. */
export function hostOf(address: string): string {
  const authority = address.replace(/^[a-z][a-z\d+.-]*:\/\//i, '').split(/[/?#\\]/, 1)[0] ?? ''
  const host = /^\[[^\]]*\]|^[^:]*/.exec(authority.slice(authority.lastIndexOf('@') + 1))?.[0] ?? ''
  return host === '' || isUnknown(host) ? UNKNOWN_HOST : host.toLowerCase().replace(/^\[|\]$/g, '')
}

const URL_WORD = /^(?:[\w.-]+=)?(?:jdbc:)?[a-z][a-z\d+]*:\/\/[^/]/

/** The URLs that are whole words, or the values of `name=value` words. */
export const urlsIn = (words: readonly string[]): string[] =>
  words.filter((word) => URL_WORD.test(word)).map((word) => word.replace(/^(?:[\w.-]+=)?(?:jdbc:)?/, ''))

export const withoutLogin = (url: string): string => url.replace(/\/\/[^/@]*@/, '//')
