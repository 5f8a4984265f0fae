import type { Shell } from '../analysis-state.ts'
import type { Call, Program, Programs } from '../call.ts'
import type { Output, Scope, Values } from '../scope.ts'
import { unknown } from '../words.ts'
import { harnessProgram } from './dsh.ts'
import { decodeBase64 } from './printers.ts'

/** The state that a new shell starts in. */
function freshScope({ scope, state }: Call): Scope {
  const fresh = scope.fork()
  for (const name of state.spend([...state.unexported])) fresh.set(name, [unknown(`$${name}`)])
  return fresh
}

/** Runs a script file, which can be judged only if the same command line wrote it. */
export function runScript(call: Call, shell: Shell, file: string, args: Values, scope = freshScope(call)): Output {
  const tool = harnessProgram(file)
  if (tool) return call.run([tool, ...args])
  const source = call.script(file)
  if (source === undefined) return undefined
  scope.positional = args
  scope.set('0', [file])
  return call.state.interpret(shell, source, scope)
}

const sh: Program = (call) => {
  const options = call.options('-o -O --rcfile --init-file', true)
  const [first = '-', ...rest] = options.operands
  if (options.has('-n', '--version', '--help')) return []
  if (options.has('-s')) return runScript(call, 'bash', '-', options.operands)
  if (!options.has('-c')) return runScript(call, 'bash', first, rest)
  const scope = freshScope(call)
  scope.set('0', [rest[0] ?? call.word])
  scope.positional = rest.slice(1)
  return call.interpret('bash', first, scope)
}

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

export const SHELLS: Programs = { 'sh bash zsh dash ksh ash fish': sh, 'pwsh powershell': pwsh, cmd }
