import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import which from 'which'
import { packageRoot } from '../../lib/store/locations.ts'
import { runtimeFile } from './runtime.ts'

const cached = (path: string) => join(packageRoot, '.cache', path)

const skipUnless = (isThere: unknown, reason: string) => !isThere && !process.env.SUPREME_TEST_ALL && reason

/** `.ci/run` keeps bubblewrap off PATH, so that all other tests show a shell that works without it. */
const SEARCHED = [process.env.PATH, cached('bubblewrap/bin')].join(delimiter)

/** A test that needs an outside program is skipped without it, except under `.ci/run`, which installs them all. */
export function needs(program: string) {
  const path = which.sync(program, { path: SEARCHED, nothrow: true })
  return { path: path ?? program, skip: skipUnless(path, `${program} is not on PATH`) }
}

/** A virtual environment with DeepSeek's Python SDK and its executable. */
export const PIP = { venv: cached('pip'), python: cached('pip/bin/python'), script: cached('pip/bin/dsh') }

export const needsPip = () => ({
  ...PIP,
  skip: skipUnless(existsSync(runtimeFile('pip')), "pip could not install DeepSeek's SDK"),
})

/** Options for a test that would take CI past its 15 minutes. */
export const slow = { skip: !process.env.SUPREME_TEST_SLOW && 'slow; set SUPREME_TEST_SLOW=1' }

/** Options for a test that starts from no cache at all. */
export const cold = { skip: process.platform === 'win32' || slow.skip }
