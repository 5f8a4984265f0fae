import type { Shell } from '../analysis-state.ts'
import type { Call } from '../call.ts'
import type { Output } from '../scope.ts'
import { lookupIn } from '../tables.ts'
import { BUILTINS } from './builtins.ts'
import { CLOUD } from './cloud.ts'
import { CONTAINERS } from './containers.ts'
import { DATABASES } from './databases.ts'
import { HARNESS } from './dsh.ts'
import { FILE_PROGRAMS } from './files.ts'
import { FINDERS } from './find.ts'
import { GIT } from './git.ts'
import { INTERPRETERS } from './interpreters.ts'
import { NETWORK } from './network.ts'
import { PRINTERS } from './printers.ts'
import { READERS } from './readers.ts'
import { REMOTE } from './remote.ts'
import { SHELLS } from './shells.ts'
import { SYSTEM } from './system.ts'
import { judgeUnlisted, runFile } from './unlisted.ts'
import { CMDLETS } from './windows/cmdlets.ts'
import { DOTNET } from './windows/dotnet.ts'
import { FILE_CMDLETS } from './windows/file-cmdlets.ts'
import { CMD_BUILTINS, WINDOWS } from './windows/programs.ts'
import { WRAPPERS } from './wrappers.ts'

/** A program may be in several families, as `npm` is; each has its say. */
const findProgram = lookupIn(
  BUILTINS,
  PRINTERS,
  READERS,
  FILE_PROGRAMS,
  FINDERS,
  SHELLS,
  WRAPPERS,
  INTERPRETERS,
  GIT,
  SYSTEM,
  WINDOWS,
  DATABASES,
  CLOUD,
  CONTAINERS,
  NETWORK,
  REMOTE,
  HARNESS,
)

/** A shell's own commands hide the programs of the same name. */
const FIND_OWN_COMMAND: Record<Shell, typeof findProgram> = {
  bash: findProgram,
  pwsh: lookupIn(FILE_CMDLETS, CMDLETS, DOTNET),
  cmd: lookupIn(CMD_BUILTINS),
}

export const isCmdlet = (word: string): boolean => FIND_OWN_COMMAND.pwsh(word.toLowerCase()) !== undefined

/** `python3.12` and `mkfs.ext4` belong with `python` and `mkfs`. dsh's executable ends in its platform. */
const familyName = (program: string): string =>
  program.replace(
    /(?<=^(?:python|pypy|php|ruby|perl))[\d.]+$|(?<=^mkfs|^newfs)[._].*|(?<=^deepseek-harness-sdk-runtime)-[a-z]+-\w+$/,
    '',
  )

/** Judges a call by the tables, and returns what it prints. */
export function judgeProgram(call: Call): Output {
  const own = call.word.toLowerCase() === call.program ? FIND_OWN_COMMAND[call.shell](call.program) : undefined
  const programs = own ?? findProgram(call.program) ?? findProgram(familyName(call.program))
  if (!programs) return judgeUnlisted(call, (name) => findProgram(name) !== undefined)
  // `./install.sh` and `./test` are the project's scripts, whatever they are named after.
  if (call.word.startsWith('./') && call.contentOf(call.word)) return runFile(call)
  let output: Output
  for (const program of programs) output = program(call) ?? output
  return output
}
