import type { Call } from '../call.ts'
import { isOption } from '../options.ts'
import type { Access } from '../paths/protection.ts'
import type { Output, Values } from '../scope.ts'
import { isIn } from '../tables.ts'
import { DOWNLOADED, isUnknown } from '../words.ts'
import { runCode } from './interpreters.ts'
import { runScript } from './shells.ts'
import { otherCmdlet } from './windows/cmdlets.ts'

/** Programs that change nothing and show no file's content. */
const LOOKERS = `
  apropos bc cal chcp cksum clear cloc cls cmp df dir dmesg du eza file free getfacl getopts groups hash history htop
  ifconfig info ip ipconfig jobs journalctl locale locate lsattr lsblk lscpu lsof man md5 md5sum namei netstat pgrep
  pidof ps pstree sha1sum sha256sum sha512sum shasum ss ssh-add ssh-agent stat sync systeminfo tasklist title top tput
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

export function runFile(call: Call): Output {
  const { word, args } = call
  const shebang = /^#!.*\b(python|node)/.exec(call.contentOf(word)?.[0] ?? '')?.[1]
  if (shebang) return void runCode(call, call.script(word), shebang === 'node' ? 'javascript' : 'python')
  return runScript(call, /\.ps1$/i.test(word) ? 'pwsh' : /\.(?:bat|cmd)$/i.test(word) ? 'cmd' : 'bash', word, args)
}

/** We cannot say what the program does with a path, so it counts only where the path is one of the few that matter. */
function suspect(call: Call, access: Access, words: Values): void {
  const paths = words.filter((word) => /^[^\n]*[\\/]/.test(word))
  call.touch(
    access,
    paths.filter((path) => !isUnknown(path) && call.judge(access, path)),
  )
}

/** Judges a program that has no table entry. `isListed` says which have one. */
export function judgeUnlisted(call: Call, isListed: (program: string) => boolean): Output {
  const { word, args, program } = call
  if (word.includes(DOWNLOADED)) return void call.stop('remote-script', call.shell)
  if (isIn(LOOKERS, program) || (call.shell === 'pwsh' && otherCmdlet(call))) return undefined
  call.sendsToUrls(args)
  suspect(call, 'mention', args)
  suspect(
    call,
    'write',
    args.filter((_, at) => /^(?:-o|--out(?:put|file)?)$/.test(args[at - 1] ?? '')),
  )
  if (isIn(BUILDERS, program)) return undefined

  call.unclear()
  // A key given to an option is there to be used, not shown.
  suspect(
    call,
    'read',
    args.filter((_, at) => !isOption(args[at - 1] ?? '')),
  )
  if (isUnknown(program) && /^-(?:rf|fr|Rf)$/.test(args[0] ?? '')) call.touch('delete', args.slice(1))
  // Many tools set something up and run the rest: `aws-vault exec prod -- aws …`.
  const rest = args.slice(args.indexOf('--') + 1)
  if (rest.length < args.length && isListed(rest[0] ?? '')) {
    call.run(rest)
    call.wrapper = false
  }
  const isScript = /[\\/]|\.(?:ps1|bat|cmd|sh)$/i.test(word) && !/\/s?bin\/[^.]*$|\.exe$/i.test(word)
  const isDownloadedProgram = call.contentOf(word)?.[0] === DOWNLOADED && !/\.\w+$/.test(word)
  return isScript && !isDownloadedProgram ? runFile(call) : undefined
}
