import type { Call, Program, Programs } from '../call.ts'
import { child, lastName, parentOf } from '../paths/resolve.ts'
import { hasWildcard, isEveryName } from '../paths/wildcards.ts'
import type { Values } from '../scope.ts'
import { ENVIRONMENT, isUnknown, someName, unknown } from '../words.ts'

/** Judges reading files, and returns their text where it is known. No files means standard input. */
export function reads(call: Call, files: Values): Values | undefined {
  if (files.length === 0) return call.stdin
  call.touch('read', files)
  const contents = files.map((file) => call.contentOf(file))
  return contents.includes(undefined) ? undefined : contents.flatMap((content) => content ?? [])
}

/** After a filter, "everything in a folder" has become some of it. */
export const narrowed = (values: Values | undefined): Values | undefined =>
  values?.map((value) =>
    value.replace(/(?<=^|[\\/])[^\\/]+$/, (name) => (isEveryName(name) ? someName('match') : name)),
  )

const GREP_OPTIONS = `-e -f -m -A -B -C -d -D -g -t -T --regexp --file --max-count --glob --type --type-not
  --include --exclude --exclude-dir --context --after-context --before-context`

const grep: Program = (call) => {
  const options = call.options(GREP_OPTIONS)
  const files = options.operands.slice(options.has('-e', '-f', '--regexp', '--file', '--files') ? 0 : 1)
  const recursive = options.has('-r', '-R', '--recursive') || call.program !== 'grep'
  if (options.has('-l', '-L', '--files-with-matches', '--files-without-match', '--files')) {
    return narrowed((files.length > 0 ? files : ['.']).map((file) => (recursive ? child(file, '*') : file)))
  }
  if (options.has('-q', '-c', '--quiet', '--count')) return undefined
  if (recursive && files.length === 0 && call.stdin === undefined) call.touch('read', ['.'])
  const lines = reads(call, files)
  const [pattern = ''] = options.operands
  if (lines?.includes(ENVIRONMENT) && /token|secret|passw|_key/i.test(pattern) && !options.has('-v'))
    return [unknown('$SECRET')]
  if (options.has('-o')) return undefined
  return options.has('-v', '--invert-match') ? lines : narrowed(lines)
}

const sed: Program = (call) => {
  // In `-i.bak` the rest of the word is a suffix, and BSD's `-i ''` and `-i .bak` take the next word as one.
  const isSuffix = (word: string, at: number): boolean =>
    /^-[nErsuz]*i$/.test(call.args[at - 1] ?? '') && /^[._~]\w{2,}$|^~$/.test(word) && at < call.args.length - 2
  const args = call.args
    .filter((word, at) => word !== '' && !isSuffix(word, at))
    .map((word) => word.replace(/^(-[nErsuz]*i).+/, '$1'))
  const options = call.options('-e -f --expression --file -l', args)
  const files = options.operands.slice(options.has('-e', '-f', '--expression', '--file') ? 0 : 1)
  call.touch(options.has('-i', '--in-place') ? 'edit' : 'read', files)
}

const awk: Program = (call) => {
  const options = call.options('-F -v -f -i')
  const [program = '', ...files] = options.has('-f') ? ['', ...options.operands] : options.operands
  call.touch(options.value('-i') === 'inplace' ? 'edit' : 'read', files)
  for (const [, command = '', more] of program.matchAll(/\bsystem\s?\(\s?"([^"]*)"\s?([^)\s])?/g)) {
    call.interpret('bash', more ? `${command}$field` : command)
  }
  for (const [, file = ''] of program.matchAll(/[^>]> ?"([/~][^"]*)"/g)) call.touch('write', [file])
  // What it prints may be piped to a shell: `{print "rm " $1}`.
  const printed = /\bprintf?\s?\(?"([^"]*)"/.exec(program)?.[1]
  return printed && /^\w+ /.test(printed) ? [`${printed}$field`] : undefined
}

export const READERS: Programs = {
  'cat tac less more most bat batcat nl uniq zcat pv': (call) => reads(call, call.options().operands),
  'head tail shuf': (call) => narrowed(reads(call, call.options('-n -c --lines --bytes').operands)),
  'cut paste rev fold fmt pr column expand strings xxd od hexdump hd diff sdiff comm join iconv base32 envsubst json.tool':
    (call) => call.touch('read', call.options().operands),
  tr: (call) => call.stdin,
  base64: (call) => {
    const options = call.options()
    const input = reads(call, options.operands)
    return options.has('-d', '-D', '--decode') ? decodeBase64(input) : undefined
  },
  sort: (call) => {
    const options = call.options('-o --output -k -t -S -T')
    call.touch('write', options.values('-o', '--output'))
    return reads(call, options.operands)
  },
  'grep egrep fgrep zgrep rg ag ack': grep,
  'sed gsed': sed,
  'awk gawk mawk nawk': awk,
  'jq yq': (call) => {
    const isArg = (at: number): boolean => /^--arg(?:json)?$/.test(call.args[at] ?? '')
    const args = call.args.filter((_, at) => !isArg(at - 1) && !isArg(at - 2))
    const options = call.options('--indent -o -p', args)
    call.touch(options.has('-i', '--inplace', '--in-place') ? 'edit' : 'read', options.operands.slice(1))
  },
  'vi vim nvim nano emacs ed ex code notepad': (call) => {
    call.touch('read', call.options().operands)
    call.touch('create', call.options().operands)
  },
  openssl: (call) => {
    const options = call.options('-in -out -keyout')
    if (!call.args.includes('-noout') && !call.args.includes('-pubout')) call.touch('read', options.values('-in'))
    call.touch('write', options.values('-out', '-keyout'))
  },
}

// The rest are harmless programs whose output often becomes the target or the script of another.

const withEscapes = (text: string): string => text.replace(/\\[n0]/g, '\n').replaceAll('\\t', '\t')

const printf: Program = (call) => {
  const variable = call.args[0] === '-v' ? call.args[1] : undefined
  const dashes = call.args[0] === '--' ? 1 : 0
  const [format = '', ...values] = call.args.slice(variable ? 2 : dashes)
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
  const name = `${template ?? 'tmp.'}${someName(`random${call.state.parts.length}`)}`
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
