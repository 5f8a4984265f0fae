import { domainToASCII } from 'node:url'
import { listTest, nameTest, type Test } from './glob.ts'

/** One spelling of a host: lower case, in ASCII, with no final dot and no brackets around an IPv6 address. */
const canonical = (host: string) =>
  host
    .toLowerCase()
    .replace(/^\[(.*:.*)\]$/, '$1')
    .replace(/\.$/, '')
    .split('.')
    .map((label) => (/\P{ASCII}/u.test(label) && domainToASCII(label)) || label)
    .join('.')

/** `10.0.*` is about addresses, and must not match `10.0.example.com`. */
const isAddressGlob = (glob: string) => /^\d[\d.*?[\]-]*$/.test(glob)

/** What a host glob means in any config key. `*.corp.example` covers the hosts below it, at any depth. */
export function hostMatcher(globs: readonly string[]): Test<string> {
  const matches = listTest(globs, (glob): Test<string> => {
    const test = nameTest(canonical(glob))
    return isAddressGlob(glob) ? (host) => /^[\d.]+$/.test(host) && test(host) : test
  })
  return (host) => matches(canonical(host))
}
