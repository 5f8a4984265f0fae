import { chmodSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { commandLine } from '../../lib/operator/command-line.ts'
import { launcherPath, runtimeFolder, supremeDir } from '../../lib/store/locations.ts'
import { writeIfChanged, writeTree } from '../os/files.ts'
import { isProgram } from '../os/search-path.ts'
import { removeFolder, stageFolder } from '../os/staged-folder.ts'
import { isUnpackedIn, type Pack } from '../profile/bundle/pack.ts'
import type { Dsh } from '../runtime/dsh.ts'

/** `supreme dsh` as one path, for the Python SDK's `dsh_bin` and for editors that speak ACP. */
export const dshLauncherPath = (home: string): string =>
  launcherPath(home).replace(/supreme(?=(?:\.cmd)?$)/, 'supreme-dsh')

const quoted = (word: string) => commandLine([word], 'posix')

/** A shell without the variable must still find the tools that were installed under it. */
const runtimeLine = () =>
  process.env.SUPREME_RUNTIME_DIR
    ? `[ -n "$SUPREME_RUNTIME_DIR" ] || export SUPREME_RUNTIME_DIR=${quoted(runtimeFolder())}\n`
    : ''

const posixLauncher = ({ node }: Dsh, ending: string) => `#!/bin/sh
# Written by "supreme setup". Runs supreme on the home that holds this file.
self=$0
if [ -L "$self" ]; then self=$(readlink -f "$self"); fi
case $self in /*) ;; *) self=$(pwd -P)/$self ;; esac
bin=\${self%/*}
node=${quoted(node)}
if [ ! -x "$node" ]; then node=node; fi
${runtimeLine()}export DSH_HOME="$bin/../.."
${ending}
`

function posixLaunchers(id: string, dsh: Dsh): [supreme: string, supremeDsh: string] {
  const bundle = (name: string) => `"$bin/../cli/${id}/dist/cli/${name}.cjs"`
  const start = dsh.executable
    ? `exec "$node" ${bundle('main')} dsh "$@"`
    : `exec "$node" ${bundle('launch')} ${quoted(dsh.entry)} "$@"`
  const supreme = `if [ "$1" = dsh ]; then shift; ${start}; fi\nexec "$node" ${bundle('main')} "$@"`
  return [posixLauncher(dsh, supreme), posixLauncher(dsh, start)]
}

/** cmd reads a batch file in the console's code page, so it holds no path but its own. */
const windowsLauncher = (id: string, verb: string) =>
  [
    '@echo off',
    'rem Written by "supreme setup". Runs supreme on the home that holds this file.',
    'setlocal',
    'set "NoDefaultCurrentDirectoryInExePath=1"',
    'set "DSH_HOME=%~dp0..\\.."',
    `node "%~dp0..\\cli\\${id}\\scripts\\supreme.cjs" ${verb}%*`,
    'exit /b %errorlevel%',
    '',
  ].join('\r\n')

function writeProgram(file: string, script: string): void {
  writeIfChanged(file, script)
  if (!isProgram(file)) chmodSync(file, 0o755)
}

/** The launcher runs a copy of this package, so it outlives the checkout or npx cache that `setup` ran from. */
export async function installLauncher(home: string, pack: Pack, dsh: Dsh): Promise<string> {
  const copies = join(supremeDir(home), 'cli')
  const copy = join(copies, pack.id)
  const isWhole = () => isUnpackedIn(pack, copy)
  await stageFolder(copy, isWhole, (staged) => writeTree(staged, pack.files))
  const [supreme, supremeDsh] =
    process.platform === 'win32'
      ? [windowsLauncher(pack.id, ''), windowsLauncher(pack.id, 'dsh ')]
      : posixLaunchers(pack.id, dsh)
  writeProgram(launcherPath(home), supreme)
  writeProgram(dshLauncherPath(home), supremeDsh)
  for (const name of readdirSync(copies)) if (name !== pack.id) removeFolder(join(copies, name))
  return launcherPath(home)
}
