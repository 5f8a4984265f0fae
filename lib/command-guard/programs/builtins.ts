import type { Call, Program, Programs } from '../call.ts'
import type { Values } from '../scope.ts'
import { shown, someName, startsUnknown, unknown } from '../words.ts'
import { replaysHistory, runScript } from './interpreters.ts'

export function changeFolder(call: Call, folder: string | undefined): Values {
  if (folder === '-') return returnToFolder(call)
  call.scope.moveTo(folder === undefined ? (call.scope.get('HOME')?.[0] ?? call.cwd) : call.resolve(folder))
  call.record({ kind: 'cd', from: call.cwd, to: call.scope.cwd })
  return []
}

export function returnToFolder(call: Call): Values {
  const { scope } = call
  scope.cwd = scope.visited.at(-1) ?? unknown('$OLDPWD')
  scope.visited = scope.visited.slice(0, -1)
  call.record({ kind: 'cd', from: call.cwd, to: scope.cwd })
  return []
}

export function recordTest(call: Call): void {
  const negated = call.args[0] === '!'
  const [operator = '', file] = call.args.slice(negated ? 1 : 0)
  if (file && /^-[efs]$/.test(operator)) call.record({ kind: 'test', path: call.resolve(file), negated })
}

/** As in `eval "$(pyenv init -)"` and `eval "$(ssh-agent)"`, which only set variables. */
const SETS_VARIABLES = /init|env|hook|agent|activate/

export const linesOf = (values: Values): string[] => values.flatMap((value) => value.split('\n')).filter(Boolean)

/** For the builtins that print nothing. */
const silent =
  (act: (call: Call) => void): Program =>
  (call) => {
    act(call)
    return []
  }

function read(call: Call, valued: string): void {
  const variables = call.options(valued).operands
  const lines = variables.length <= 1 && call.stdin?.length ? linesOf(call.stdin) : undefined
  for (const name of variables.length > 0 ? variables : ['REPLY']) call.scope.set(name, lines ?? [unknown(`$${name}`)])
}

export const BUILTINS: Programs = {
  'cd pushd chdir': (call) => changeFolder(call, call.options().operands[0]),
  popd: returnToFolder,
  read: silent((call) => read(call, '-d -n -N -p -t -u -i')),
  'mapfile readarray': silent((call) => read(call, '-d -n -O -s -u -C -c')),
  'export declare typeset': silent((call) => {
    for (const word of call.args) call.state.unexported.delete(word.replace(/=.*/s, ''))
    call.sendsToUrls(call.args)
  }),
  unset: silent((call) => {
    for (const name of call.options().operands) call.scope.set(name, [unknown(`$${name}`)])
  }),
  let: silent((call) => {
    for (const sum of call.args) call.scope.set(/^\w*/.exec(sum)?.[0] ?? '', [someName('number')])
  }),
  set: silent(({ args, scope, state }) => {
    state.exportsAll ||= args.some((word) => /^-[b-z]*a|^allexport$/.test(word))
    if (args[0] === '--') scope.positional = args.slice(1)
  }),
  shift: silent(({ args, scope }) => {
    scope.positional = scope.positional?.slice(Number(args[0] ?? 1))
  }),
  eval: (call) => {
    const text = call.args.join(' ')
    if (startsUnknown(text) && replaysHistory(call, '-')) return call.stop('remote-script', 'history')
    if (startsUnknown(text) && !SETS_VARIABLES.test(shown(text))) call.state.losesFolder = true
    return call.interpret('bash', text, call.scope)
  },
  fc: (call) => (call.options().has('-s', '-e') ? call.stop('remote-script', 'history') : undefined),
  'source .': (call) => {
    const [file = '', ...args] = call.args
    if (/(?:^|\/)(?:activate|\.env[\w.]*)$/.test(file)) return []
    if (!call.contentOf(file) && !file.startsWith('/dev/')) call.state.sourced.push(call.resolve(file))
    return runScript(call, 'bash', file, args, call.scope)
  },
  trap: silent((call) => {
    const [action, ...signals] = call.options().operands
    if (action && signals.length > 0) call.state.atExit.push(() => call.interpret('bash', action))
  }),
  alias: silent(({ args, state }) => {
    for (const [, name = '', text] of args.map((word) => /^([^=]+)=(.*)/s.exec(word) ?? [])) {
      if (text === undefined) continue
      state.routines.set(name, (given, caller) => {
        const scope = caller.fork()
        scope.positional = given
        // Only an interactive shell expands aliases, so both readings are judged.
        return state.interpret('bash', `${text} "$@"; ${name} "$@"`, scope)
      })
    }
  }),
  'test [': silent(recordTest),
  'true false : exit return break continue local readonly wait sleep shopt umask': () => [],
}
