/** What the packages inside the wheel's executable lack, to be an ordinary install. */
import { chmodSync, cpSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeTree } from '../../../os/files.ts'
import { isProgram } from '../../../os/search-path.ts'
import { PLATFORM } from '../../lock.ts'
import { wheelFailure } from './package-index.ts'

/** What there is to repair with. */
interface Parts {
  modules: string
  /** The program that the wheel holds beside its executable, under that name and this suffix. */
  sibling(suffix: string): Promise<Buffer>
  /** The folder of npm's copy of the native package. */
  nativePackage?: string
}

interface WheelRepair {
  /** What goes wrong without it. */
  reason: string
  /** Left out, every platform. */
  only?: NodeJS.Platform
  /** What it makes, below `node_modules`. */
  path: string
  /** A repair that is not needed is skipped, and one that did not help fails the install. */
  check(path: string): boolean
  make(path: string, parts: Parts): Promise<void> | void
}

const EXE = process.platform === 'win32' ? '.exe' : ''
const PICKER = '@deepseek-ai/dsh-host-directory-picker'

/** The wheel is built without this package. */
const NO_OFFICE_ENGINE = {
  'package.json': '{ "name": "@deepseek-ai/libreoffice-kit", "type": "module", "exports": "./index.js" }\n',
  'index.js': "export const createConverter = () => Promise.reject(new Error('This dsh has no Office engine.'))\n",
}

function writeProgram(path: string, bytes: Buffer): void {
  writeTree('', [[path, bytes]])
  chmodSync(path, 0o755)
}

const REPAIRS: readonly WheelRepair[] = [
  {
    reason: 'Without the Landlock launcher, every shell command is refused unless bubblewrap is installed.',
    only: 'linux',
    path: `@deepseek-ai/node-addon-system-${PLATFORM}/bin/landlock-run`,
    check: isProgram,
    make: (path, { nativePackage = '' }) => writeProgram(path, readFileSync(join(nativePackage, 'bin/landlock-run'))),
  },
  {
    reason: 'Without ripgrep, the grep and glob tools fail.',
    path: `@vscode/ripgrep-${PLATFORM}/bin/rg${EXE}`,
    check: isProgram,
    make: async (path, { sibling }) => writeProgram(path, await sibling(`-rg${EXE}`)),
  },
  {
    reason: "Without node-pty's spawn helper, no terminal starts.",
    only: 'darwin',
    path: `node-pty/prebuilds/${PLATFORM}/spawn-helper`,
    check: isProgram,
    make: async (path, { sibling }) => writeProgram(path, await sibling('-spawn-helper')),
  },
  {
    reason: 'Unless the directory picker lies where its users look for it, the web page fails to load.',
    path: PICKER,
    check: (path) => existsSync(join(path, 'lib/index.js')),
    make: (path, { modules }) =>
      cpSync(join(modules, `@deepseek-ai/dsh/node_modules/${PICKER}-browse/node_modules`, PICKER), path, {
        recursive: true,
      }),
  },
  {
    reason: 'Without a stand-in for the Office engine, the web app prints a stack trace at each start.',
    path: '@deepseek-ai/libreoffice-kit',
    check: (path) => existsSync(join(path, 'package.json')),
    make: (path) => writeTree(path, Object.entries(NO_OFFICE_ENGINE)),
  },
  {
    reason: "The executable keeps no file modes, so dsh cannot open a browser where the system's xdg-open is missing.",
    only: 'linux',
    path: 'open/xdg-open',
    check: isProgram,
    make: (path) => chmodSync(path, 0o755),
  },
]

export async function repair(parts: Parts): Promise<void> {
  for (const { reason, only, path: below, check, make } of REPAIRS) {
    const path = join(parts.modules, below)
    if ((only && only !== process.platform) || check(path)) continue
    await make(path, parts)
    if (!check(path)) {
      throw wheelFailure(
        `${path} could not be made usable. ${reason}`,
        'Point SUPREME_RUNTIME_DIR at a disk that may hold programs.',
      )
    }
  }
}
