import type { ShellKind } from '../analysis-state.ts'
import type { Call } from '../call.ts'
import { isOption } from '../options.ts'
import type { Access } from '../paths/protection.ts'
import type { Output, Values } from '../scope.ts'
import type { Part } from '../stop.ts'
import { isIn, lookupIn } from '../tables.ts'
import { followToken } from '../tokens.ts'
import { DOWNLOADED, isUnknown, shown } from '../words.ts'
import { BUILTINS } from './builtins.ts'
import { CLOUD } from './cloud.ts'
import { CONTAINERS } from './containers.ts'
import { DATABASES } from './databases.ts'
import { unlistedDeletes } from './delete-verbs.ts'
import { HARNESS } from './dsh.ts'
import { FILE_PROGRAMS } from './files.ts'
import { FINDERS } from './find.ts'
import { GIT } from './git.ts'
import { INTERPRETERS, runCode, runScript } from './interpreters.ts'
import { NETWORK } from './network.ts'
import { PROCESSES } from './processes.ts'
import { PRINTERS, READERS } from './readers.ts'
import { SYSTEM } from './system.ts'
import { CMDLETS, isHarmlessCmdlet, otherCmdlet } from './windows/cmdlets.ts'
import { DOTNET } from './windows/dotnet.ts'
import { FILE_CMDLETS } from './windows/file-cmdlets.ts'
import { CMD_BUILTINS, WINDOWS } from './windows/programs.ts'
import { WRAPPERS } from './wrappers.ts'

/** A program may be in several families, as `npm` is; each of its entries is run. */
const findProgram = lookupIn(
  BUILTINS,
  PRINTERS,
  READERS,
  FILE_PROGRAMS,
  FINDERS,
  WRAPPERS,
  INTERPRETERS,
  GIT,
  SYSTEM,
  PROCESSES,
  WINDOWS,
  DATABASES,
  CLOUD,
  CONTAINERS,
  NETWORK,
  HARNESS,
)

/** A shell's own commands hide the programs of the same name. */
const FIND_OWN_COMMAND: Record<ShellKind, typeof findProgram> = {
  bash: findProgram,
  pwsh: lookupIn(FILE_CMDLETS, CMDLETS, DOTNET),
  cmd: lookupIn(CMD_BUILTINS),
}

export const isCmdlet = (word: string): boolean => FIND_OWN_COMMAND.pwsh(word.toLowerCase()) !== undefined

/** The ends of `python3.12`, `mkfs.ext4` and `deepseek-harness-sdk-runtime-linux-x64`, which the tables leave off. */
const NAME_SUFFIX =
  /(?<=^(?:python|pypy|php|ruby|perl))[\d.]+$|(?<=^mkfs|^newfs)[._].*|(?<=^deepseek-harness-sdk-runtime)-[a-z]+-\w+$/

/** Judges a call, and returns what it prints. A function or alias hides the program of the same name. */
export function judgeCall(call: Call): Output {
  const { state } = call
  const name = call.shell === 'bash' ? call.word : call.word.toLowerCase()
  const routine = state.routines.get(name)
  if (!routine || state.running.has(name)) return state.nested(() => judgeProgram(call))
  call.wrapper = true
  state.running.add(name)
  const output = state.nested(() => routine(call.args, call.scope, call.stdin))
  state.running.delete(name)
  return output
}

function judgeProgram(call: Call): Output {
  const own = call.word.toLowerCase() === call.program ? FIND_OWN_COMMAND[call.shell](call.program) : undefined
  const programs = own ?? findProgram(call.program) ?? findProgram(call.program.replace(NAME_SUFFIX, ''))
  if (!programs) return judgeUnlisted(call)
  // `./install.sh` and `./test` are the project's scripts, whatever they are named after.
  if (call.word.startsWith('./') && call.contentOf(call.word)) return runFile(call)
  let output: Output
  for (const program of programs) output = program(call) ?? output
  followToken(call, output)
  return output
}

/** Programs that change nothing and show no file's content. */
const READ_ONLY = `
  apropos bc cal chcp cksum clear cloc cls cmp df dir dmesg du eza file free getfacl getopts groups hash history htop
  info jobs journalctl locale locate lsattr lsblk lscpu lsof man md5 md5sum namei netstat pgrep
  pidof ps pstree sha1sum sha256sum sha512sum shasum ss ssh-add ssh-agent stat sync systeminfo tasklist title tldr top tput
  tree tty type ulimit uptime ver vmstat w whereis who yes
`

/** Programs that build, check or test the project. */
const BUILDERS = `
  ava babel bazel biome black cc clang clang++ clang-format cmake composer coverage ctest cypress dart esbuild eslint
  flake8 flutter g++ gcc go gofmt golangci-lint gradle gradlew isort javac jest just make meson mocha msbuild mvn mvnw
  mypy next ng ninja nox nvm nx phpunit pip pip3 playwright pre-commit prettier py_compile pyenv pylint pyright pytest
  rollup rspec rubocop ruff rustc rustfmt rustup sbt shellcheck shfmt stylelint swift tox tsc turbo unittest venv
  virtualenv vite vitest vue-tsc webpack xcodebuild zig
`

const findFollowed = lookupIn(BUILTINS, PRINTERS, READERS, FILE_PROGRAMS, FINDERS, PROCESSES, FILE_CMDLETS, CMDLETS)

/** Whether a part's actions name every file that it may change. A wrapper leaves that to the parts that it runs. */
export const namesItsChanges = ({ program, wrapper }: Part): boolean =>
  wrapper ||
  program === '' ||
  isIn(READ_ONLY, program) ||
  isIn('git curl wget', program) ||
  isHarmlessCmdlet(program) ||
  (findFollowed(program) !== undefined && program !== 'patch')

function runFile(call: Call): Output {
  const { word, args } = call
  const shebang = /^#!.*\b(python|node)/.exec(call.contentOf(word)?.[0] ?? '')?.[1]
  if (shebang) return void runCode(call, call.script(word), shebang === 'node' ? 'javascript' : 'python')
  if (/\.ps1$/i.test(word)) return runScript(call, 'pwsh', word, args)
  return runScript(call, /\.(?:bat|cmd)$/i.test(word) ? 'cmd' : 'bash', word, args)
}

/** We do not know what the program does with its paths, so an access is recorded only if it would be stopped. */
function mayTouch(call: Call, access: Access, words: Values): void {
  const paths = words.filter((word) => /^[^\n]*[\\/]/.test(word))
  const stopped = paths.filter((path) => !isUnknown(path) && call.judge(access, path))
  call.touch(access, stopped)
}

/** Judges a program that has no table entry. */
function judgeUnlisted(call: Call): Output {
  const { word, args, program } = call
  if (word.includes(DOWNLOADED)) return void call.stop('remote-script', call.shell)
  if (isIn(READ_ONLY, program) || (call.shell === 'pwsh' && otherCmdlet(call))) return undefined
  call.sendsToUrls(args)
  mayTouch(call, 'mention', args)
  const outputs = args.filter((_, at) => /^(?:-o|--out(?:put|file)?)$/.test(args[at - 1] ?? ''))
  mayTouch(call, 'write', outputs)
  if (isIn(BUILDERS, program)) return undefined

  call.unclear()
  // An option's value, as in `-i key.pem`, is a file that the program uses and does not print.
  const operands = args.filter((_, at) => !isOption(args[at - 1] ?? ''))
  mayTouch(call, 'read', operands)
  if (isUnknown(program) && /^-(?:rf|fr|Rf)$/.test(args[0] ?? '')) call.touch('delete', args.slice(1))
  if (isUnknown(program) && /SH/.test(shown(program)) && /^-l?c$/.test(args[0] ?? '')) return call.run(['sh', ...args])
  // Many tools set something up and run the rest: `aws-vault exec prod -- aws …`.
  const rest = args.slice(args.indexOf('--') + 1)
  if (rest.length < args.length && findProgram(rest[0] ?? '')) {
    call.run(rest)
    call.wrapper = false
  }
  const isScript = /[\\/]|\.(?:ps1|bat|cmd|sh)$/i.test(word) && !/\/s?bin\/[^.]*$|\.exe$/i.test(word)
  const isDownloadedProgram = call.contentOf(word)?.[0] === DOWNLOADED && !/\.\w+$/.test(word)
  if (!isScript) unlistedDeletes(call)
  return isScript && !isDownloadedProgram ? runFile(call) : undefined
}
