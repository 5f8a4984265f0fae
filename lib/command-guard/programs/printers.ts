import type { Program, Programs } from '../call.ts'
import { child, lastName, parentOf } from '../paths/resolve.ts'
import { hasWildcard } from '../paths/wildcards.ts'
import type { Values } from '../scope.ts'
import { ENVIRONMENT, isUnknown, someName, unknown } from '../words.ts'

// Harmless programs whose output often becomes the target or the script of another.

const withEscapes = (text: string): string => text.replace(/\\[n0]/g, '\n').replaceAll('\\t', '\t')

const printf: Program = (call) => {
  const variable = call.args[0] === '-v' ? call.args[1] : undefined
  const [format = '', ...values] = call.args.slice(variable ? 2 : Number(call.args[0] === '--'))
  let text = ''
  let next = 0
  do {
    call.state.charge(format.length)
    text += withEscapes(format).replace(/%[-\d.]{0,9}[a-z]/g, () => values[next++] ?? '')
  } while (next > 0 && next < values.length)
  if (variable) call.scope.set(variable, [text])
  return [text]
}

const mktemp: Program = (call) => {
  const options = call.options('-p --suffix')
  const [template] = options.operands
  const inTemp = template === undefined || options.has('-t', '--tmpdir')
  const folder = options.value('-p', '--tmpdir') ?? (inTemp ? call.place.temp : undefined)
  const name = `${template ?? 'tmp.'}${someName(`random${call.state.calls.length}`)}`
  return [folder === undefined ? name : child(folder, name)]
}

export const decodeBase64 = (values: Values | undefined, encoding: BufferEncoding = 'utf8'): Values | undefined =>
  values?.map((value) => (isUnknown(value) ? value : Buffer.from(value, 'base64').toString(encoding)))

const ls: Program = (call) => {
  const options = call.options()
  if (options.operands.length === 0) return ['*']
  return options.operands.map((path) => {
    if (hasWildcard(path) || options.has('-d')) return path
    // The names inside another folder mean nothing here, but are still plain names.
    return call.resolve(path) === call.cwd ? '*' : someName('name')
  })
}

export const PRINTERS: Programs = {
  echo: ({ args }) => {
    const start = args.findIndex((word) => !/^-[neE]+$/.test(word))
    return [start < 0 ? '' : withEscapes(args.slice(start).join(' '))]
  },
  printf,
  mktemp,
  printenv: (call) =>
    call.args.length === 0
      ? [ENVIRONMENT]
      : call.options().operands.flatMap((name) => call.scope.get(name) ?? unknown(`$${name}`)),
  pwd: (call) => [call.cwd],
  ls,
  dirname: (call) => call.options().operands.map(parentOf),
  basename: ({ args: [path = '', suffix] }) => {
    const name = lastName(path)
    return [suffix || isUnknown(name) || name.includes('*') ? someName('name') : name]
  },
  'realpath readlink cygpath wslpath': (call) => call.options().operands.map((path) => call.resolve(path)),
  'which where': (call) => call.options().operands.map((name) => `/usr/bin/${name}`),
  'whoami logname': (call) => call.scope.get('USER'),
  'date hostname uname uuidgen nproc id seq arch expr wc': (call) => [someName(call.program)],
}
