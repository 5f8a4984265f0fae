import { isUnknown } from './words.ts'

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
