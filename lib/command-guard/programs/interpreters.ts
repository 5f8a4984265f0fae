import type { ShellKind } from '../analysis-state.ts'
import type { Call, Program, Programs } from '../call.ts'
import { judgeSnippet } from '../code/snippet.ts'
import type { Syntax } from '../code/tokens.ts'
import { lastName } from '../paths/resolve.ts'
import type { Output, Scope, Values } from '../scope.ts'
import { isIn } from '../tables.ts'
import { DOWNLOADED, unknown } from '../words.ts'
import { harnessProgram } from './dsh.ts'
import { decodeBase64 } from './readers.ts'

/** The state that a new shell starts in. */
function freshScope({ scope, state }: Call): Scope {
  const fresh = scope.fork()
  for (const name of state.spend([...state.unexported])) fresh.set(name, [unknown(`$${name}`)])
  return fresh
}

const PIPELINE_LENGTH = 6

/** As in `history | sh` and `source ~/.bash_history`. */
export function replaysHistory({ state, stdin }: Call, file: string): boolean {
  const isHistory = (word: string): boolean => /(?:^|[\\/])\.\w+_history$/.test(word)
  if (file !== '-' || stdin) return isHistory(file)
  const recent = state.parts.slice(-PIPELINE_LENGTH)
  return recent.some(({ program, args }) => isIn('history fc', program) || args.some(isHistory))
}

/** Runs a script file, which can be judged only if the same command line wrote it. */
export function runScript(call: Call, shell: ShellKind, file: string, args: Values, scope = freshScope(call)): Output {
  const tool = harnessProgram(file)
  if (tool) return call.run([tool, ...args])
  if (replaysHistory(call, file)) return void call.stop('remote-script', 'history')
  const source = call.script(file)
  if (source === undefined) return undefined
  scope.positional = args
  scope.set('0', [file])
  return call.state.interpret(shell, source, scope)
}

const sh: Program = (call) => {
  const options = call.leadingOptions('-o -O --rcfile --init-file')
  const [first = '-', ...rest] = options.operands
  if (options.has('-n', '--version', '--help')) return []
  if (options.has('-s')) return runScript(call, 'bash', '-', options.operands)
  if (!options.has('-c')) return runScript(call, 'bash', first, rest)
  const scope = freshScope(call)
  scope.set('0', [rest[0] ?? call.word])
  scope.positional = rest.slice(1)
  return call.interpret('bash', first, scope)
}

/** Options that take a value, in any abbreviation: `-ExecutionPolicy`, `-WindowStyle`, `-InputFormat`. */
const PWSH_VALUED = /^[-/](?:ex\w*|ep|w\w*|v\w*|config\w*|[io](?:f|\w+format)|settings\w*)$/

const pwsh: Program = (call) => {
  const { args } = call
  for (let at = 0; at < args.length; at++) {
    const word = (args[at] ?? '').toLowerCase().replace(/^--/, '-')
    const abbreviates = (name: string): boolean =>
      word.length > 1 && /^[-/]/.test(word) && name.startsWith(word.slice(1))
    const rest = args.slice(at + 1)
    if (abbreviates('command'))
      return rest[0] === '-' ? runScript(call, 'pwsh', '-', []) : call.interpret('pwsh', rest.join(' '))
    if (abbreviates('file')) return runScript(call, 'pwsh', rest[0] ?? '-', rest.slice(1))
    if (abbreviates('encodedcommand') || word === '-ec')
      return call.interpret('pwsh', decodeBase64(rest, 'utf16le')?.[0] ?? '')
    if (PWSH_VALUED.test(word)) at++
    else if (word.endsWith('.ps1')) return runScript(call, 'pwsh', args[at] ?? '', rest)
    else if (!word.startsWith('-')) return call.interpret('pwsh', args.slice(at).join(' '))
  }
  return call.stdin && runScript(call, 'pwsh', '-', [])
}

const cmd: Program = (call) => {
  const at = call.args.findIndex((word) => /^\/\/?[ck]/i.test(word))
  if (at < 0) return call.stdin && runScript(call, 'cmd', '-', [])
  const words = [(call.args[at] ?? '').replace(/^\/+./, ''), ...call.args.slice(at + 1)].filter(Boolean)
  // The calling shell has removed the quotes, and puts them back around arguments with spaces.
  // cmd drops them again from the first, unless that is a program's path.
  const quoted = words.map((word, index) =>
    /\s/.test(word) && (index > 0 || /^\w:\\.*\.exe$/i.test(word)) ? `"${word}"` : word,
  )
  return call.interpret('cmd', quoted.join(' '))
}

/** Scripts that are really command-line tools with tables of their own. */
const TOOL_SCRIPTS = 'manage.py artisan console rails rake'

export function runCode(call: Call, code: string | undefined, syntax: Syntax): void {
  call.unclear()
  if (code) call.stopIfWebApp(code)
  if (code?.startsWith(DOWNLOADED)) call.stop('remote-script', call.program)
  else if (code) judgeSnippet(call, code, syntax)
}

/** `inline` names the options that carry code; `valued` the others that take a value. */
function interpreter(syntax: Syntax, inline: string[], valued = ''): Program {
  const known = `${inline.join(' ')} ${valued}`
  return (call) => {
    // What follows `-m module` belongs to the module. In `-i.bak` the rest of the word is a suffix.
    const module = syntax === 'python' ? call.args.slice(0, 4).indexOf('-m') : -1
    if (module >= 0) return call.run(call.args.slice(module + 1))
    const words = call.args.map((word) => word.replace(/^(-[plnaw0-7]*i)\..*/, '$1'))
    const options = call.leadingOptions(known, words)
    const operands = options.operands.slice(options.operands[0] === 'run' ? 1 : 0)
    if (options.has('--version', '--check', '--test', '--help')) return undefined
    if (options.has(...inline)) {
      if (syntax === 'perl') call.touch(options.has('-i') ? 'edit' : 'read', operands)
      return runCode(call, options.values(...inline).join('\n'), syntax)
    }
    const [script = call.stdin && '-', ...args] = operands
    if (script === undefined) return undefined
    if (script === 'eval' && call.program === 'deno') return runCode(call, args.at(-1), syntax)
    const tool = harnessProgram(script) ?? (isIn(TOOL_SCRIPTS, lastName(script)) ? script : undefined)
    if (tool) return call.run([tool, ...args])
    // `bun install` and `deno fmt` are subcommands, not scripts.
    if (/^[a-z:]+$/.test(script) && /^(?:bun|deno)$/.test(call.program)) return undefined
    return runCode(call, call.script(script), syntax)
  }
}

export const INTERPRETERS: Programs = {
  'sh bash zsh dash ksh ash fish': sh,
  'pwsh powershell': pwsh,
  cmd,
  'python py pypy': interpreter('python', ['-c'], '-W -X'),
  'node nodejs tsx ts-node bun deno': interpreter(
    'javascript',
    ['-e', '--eval', '-p', '--print', '-pe'],
    '-r --require --import --loader --input-type',
  ),
  'rscript lua': interpreter('python', ['-e']),
  perl: interpreter('perl', ['-e', '-E'], '-M -I'),
  ruby: interpreter('perl', ['-e'], '-r -I'),
  php: interpreter('perl', ['-r'], '-d -S -t -l'),
}
