/** Wheels from a Python package index, through its "simple" API in either of its forms. */
import { unescape as percentDecoded } from 'node:querystring'
import { messageOf, sha256 } from '../../../../lib/values.ts'
import { interruptible } from '../../../os/child.ts'
import { Failure } from '../../../os/failure.ts'
import type { Wheel } from '../../lock.ts'
import type { ShowProgress } from '../step.ts'
import { type GetOptions, get } from './http.ts'

interface Listed {
  name: string
  url: URL
  /** As the index states it. */
  sha256?: string
}

const PROJECT = 'deepseek-harness-runtime-bin'
const FORMS = 'application/vnd.pypi.simple.v1+json, text/html;q=0.1'
const PROGRESS_MS = 2000
const CHECK_NETWORK = 'Check the network, PIP_INDEX_URL with its login, and HTTPS_PROXY, then run this again.'
const CHECK_CERTIFICATE = "Point PIP_CERT or NODE_EXTRA_CA_CERTS at your network's certificate, then run this again."

export const OTHER_SOURCE = 'Or install the older dsh from npm, by running setup with --source npm.'

export const wheelFailure = (problem: string, fix: string): Failure =>
  new Failure('dsh', problem, `${fix}\n${OTHER_SOURCE}`)

function projectPage(): URL {
  const index = process.env.PIP_INDEX_URL?.trim() || 'https://pypi.org/simple'
  const page = /^https?:\/\//i.test(index) && URL.canParse(index) ? new URL(index) : undefined
  if (!page) {
    const fix = 'Correct or unset it. Write # / and ? in its login as %23 %2F and %3F.'
    throw wheelFailure('PIP_INDEX_URL is not an http or https address.', fix)
  }
  page.pathname = page.pathname.replace(/\/*$/, `/${PROJECT}/`)
  return page
}

async function fetched(what: string, url: URL, options: Omit<GetOptions, 'login' | 'signal'>) {
  const login = projectPage()
  return interruptible((signal) =>
    get(url, { ...options, login, signal }).catch((error) => {
      const cause = messageOf(error) || error.code
      const fix = /certificate/.test(cause) ? CHECK_CERTIFICATE : CHECK_NETWORK
      throw wheelFailure(`Could not get ${what} from ${url.host}: ${cause}.`, fix)
    }),
  )
}

function linksIn(page: string): { url: string; hashes?: { sha256?: string } }[] {
  try {
    return [...JSON.parse(page).files]
  } catch {
    const links = page.matchAll(/\shref\s*=\s*["']?([^"'\s>]+)/gi)
    return [...links].map(([, href = '']) => ({ url: href.replaceAll('&amp;', '&') }))
  }
}

/** The files that the index has of DeepSeek's wheel, of every release. */
export async function listWheels(): Promise<Listed[]> {
  const page = await fetched(`the files of ${PROJECT}`, projectPage(), { accept: FORMS, maxMb: 20 })
  return linksIn(page.body.toString())
    .filter((link) => URL.canParse(link?.url, page.url.href))
    .map((link) => {
      const url = new URL(link.url, page.url)
      const name = percentDecoded(url.pathname.replace(/^.*\//, ''))
      return { name, url, sha256: link.hashes?.sha256 ?? url.hash.match(/^#sha256=(\w+)/)?.[1] }
    })
}

function reporter(progress: ShowProgress): GetOptions['onBytes'] {
  const mb = (bytes: number) => Math.round(bytes / 1e6)
  let shownAt = performance.now()
  return (received, total) => {
    if (received !== total && performance.now() - shownAt < PROGRESS_MS) return
    shownAt = performance.now()
    progress(total ? `  ${mb(received)} of ${mb(total)} MB` : `  ${mb(received)} MB`)
  }
}

/** The bytes of a wheel, once they have matched its pinned hash. */
export async function downloadWheel({ name, sha256: pinned }: Wheel, progress: ShowProgress): Promise<Buffer> {
  const listed = (await listWheels()).find((each) => each.name === name)
  if (!listed) {
    throw wheelFailure(
      `The index at ${projectPage().host} does not list ${name}.`,
      'Point PIP_INDEX_URL at one that does.',
    )
  }
  progress(`Downloading ${name} from ${listed.url.host}`)
  const { body } = await fetched(name, listed.url, { accept: '*/*', maxMb: 500, onBytes: reporter(progress) })
  const hash = sha256(body)
  if (hash === pinned) return body
  throw wheelFailure(
    `${name} does not match its pinned hash: the ${body.length} bytes from ${listed.url.host} have the sha256 ${hash}, not ${pinned}.`,
    'Check which index and proxy you use, then run this again.',
  )
}
