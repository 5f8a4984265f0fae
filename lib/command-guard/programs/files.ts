import type { Touch } from '../actions.ts'
import type { Call, Program, Programs } from '../call.ts'
import { isOption } from '../options.ts'
import { absolute, child, lastName, parentOf } from '../paths/resolve.ts'
import { isInProject, isInSystemFolder, isSetting } from '../paths/zones.ts'
import type { Values } from '../scope.ts'
import { isIn } from '../tables.ts'
import { isUnknown, someName, startsUnknown } from '../words.ts'

/** Judges the destination of a copy. We do not check whether it is a file or a folder, so both are judged. */
export function copies(call: Call, sources: Values, destination: string, access: 'write' | 'create' = 'write'): void {
  const inside = sources.map((source) => child(destination, lastName(source).replace(/^\.\.?$/, '*')))
  const isFolder = sources.length > 1 || /(?:^|[\\/])\.{0,2}$/.test(destination)
  call.touch(access, isFolder ? inside : [destination])
  if (!isFolder) call.stops.push(...inside.flatMap((path) => call.judge('create', path) ?? []))
  for (const word of isFolder ? [] : inside) call.record({ kind: 'file', touch: access, word })
  const isWholeCopy = access === 'write' && !isIn('ln rsync scp', call.program)
  for (const source of isWholeCopy ? sources : [])
    call.record({ kind: 'copy', from: call.resolve(source), to: call.resolve(destination) })
}

/** A move into the project loses nothing, unless the machine or a repository needed the file where it was. */
export function moves(call: Call, sources: Values, destination: string, access?: 'write' | 'create'): void {
  const kept = isInProject(call.key(destination), call.place)
  for (const source of sources) {
    const rule = call.judge('delete', source)?.rule
    const needed = isSetting(call.key(source), call.place) || isInSystemFolder(call.key(source))
    const harmless = kept && (rule === 'empty-workspace' || (rule === 'delete-outside' && !needed))
    const justAName = isUnknown(source) && !/[\\/]/.test(source)
    call.touch(harmless || justAName ? 'create' : 'move', [source])
    call.record({ kind: 'move', from: call.resolve(source), to: call.resolve(destination) })
  }
  if (destination === '/dev/null') call.stop('write-outside', destination)
  copies(call, sources, destination, access)
}

/** Renaming never replaces a file, so only the old names matter. */
export function renames(call: Call, paths: Values): void {
  for (const path of paths) moves(call, [path], child(parentOf(path), someName('name')), 'create')
}

const links: typeof copies = (call, sources, destination, access) => {
  copies(call, sources, destination, access)
  // A hard link is a second name, through which the file could be changed unseen.
  if (!call.options().has('-s', '--symbolic')) return call.touch('create', sources)
  const link = call.resolve(destination)
  const [target] = sources
  if (target && link !== call.cwd && !destination.endsWith('/'))
    call.state.links.set(link, absolute(target, parentOf(link), call.place))
}

/** For tools that overwrite a whole file or device, so an unknown target is stopped too. */
export function wipes(call: Call, targets: Values): void {
  for (const target of targets.filter(startsUnknown)) call.stop('unresolved-target', target)
  call.touch('write', targets)
}

const COPY_OPTIONS = '-t --target-directory -S --suffix -m --mode -o --owner -g --group'

const transfer =
  (act: typeof copies): Program =>
  (call) => {
    const options = call.options(COPY_OPTIONS)
    const sources = options.operands
    if (call.program === 'install' && options.has('-d')) return call.touch('create', sources)
    const folder = options.value('-t', '--target-directory')
    const destination = folder === undefined ? sources.length > 1 && sources.pop() : child(folder, '')
    const keeps = options.has('-n', '--no-clobber') || (call.program === 'ln' && !options.has('-f', '--force'))
    if (call.program !== 'ln') call.touch('read', sources)
    if (destination) act(call, sources, destination, keeps ? 'create' : 'write')
  }

const touches =
  (touch: Touch, valued = ''): Program =>
  (call) =>
    call.touch(touch, call.options(valued).operands)

const TAR_OPTIONS = '-f --file -C --directory -T --files-from -X --exclude -I --transform --strip-components'

const tar: Program = (call) => {
  const [first = '', ...rest] = call.args
  // In the old style, `tar czf out in`, the first word holds the options.
  const dashed = isOption(first) ? call.args : [`-${first.replace(/(f)(.+)/, '$2$1')}`, ...rest]
  const options = call.options(TAR_OPTIONS, dashed)
  const folder = options.value('-C', '--directory')
  if (options.has('-x', '--extract', '--get')) {
    if (!options.has('-O', '--to-stdout')) call.touch('write', [child(folder ?? '.', '*')])
  } else if (options.has('-c', '--create', '-r', '-u')) {
    const members = options.operands.map((path) => (folder && !path.startsWith('/') ? child(folder, path) : path))
    call.touch(options.has('--remove-files') ? 'move' : 'read', members)
    const archives = options.values('-f', '--file').filter((file) => file !== '-')
    call.touch('write', archives)
  }
}

const ZIP_OPTIONS = '-d -x -P'

const compress: Program = (call) => {
  const options = call.options()
  const replaces = !options.has('-c', '--stdout', '-k', '--keep', '-l', '--list', '-t', '--test')
  call.touch(replaces ? 'append' : 'read', options.operands)
  return options.operands.length === 0 ? call.stdin : undefined
}

const permissions: Program = (call) => {
  // A mode such as `-x` reads as an option, and then no operand is the mode.
  const options = call.options()
  const modeIsOption = options.has('--reference') || call.args.some((word) => /^-[rwxXst]+$/.test(word))
  const [mode] = options.operands
  const targets = modeIsOption ? options.operands : options.operands.slice(1)
  const recursive = options.has('-R', '--recursive')
  call.touch(recursive ? 'chmod-tree' : 'chmod', targets)
  const locksOut = recursive && /^(?:0+|a?-rwx|a=)$/.test(mode ?? '')
  if (locksOut && targets.some((target) => call.judge('delete', target))) call.stop('permissions', call.cwd)
}

export const FILE_PROGRAMS: Programs = {
  'rm unlink srm wipe rimraf del-cli': touches('delete'),
  shred: touches('delete', '-n --iterations -s --size'),
  // These remove only what is empty, or keep what they remove.
  'rmdir trash trash-put': touches('create'),
  'mkdir touch mkfifo': touches('create', '-m --mode -d --date -t -r --reference'),
  truncate: (call) => wipes(call, call.options('-s --size -r --reference').operands),
  fallocate: touches('write', '-l --length -o --offset'),
  patch: (call) => call.touch('edit', call.options('-p -i -d -o -r').operands.slice(0, 1)),
  'dos2unix unix2dos': touches('edit'),
  'cp install': transfer(copies),
  ln: transfer(links),
  mv: transfer(moves),
  'chmod chown chgrp chattr': permissions,
  'tee sponge': (call) => {
    const options = call.options()
    for (const file of options.operands) call.save(file, call.stdin, options.has('-a', '--append') ? 'append' : 'write')
    return call.stdin
  },
  dd: (call) => {
    const operand = (key: string): string[] =>
      call.args.filter((word) => word.startsWith(key)).map((word) => word.slice(3))
    call.touch('read', operand('if='))
    wipes(call, operand('of='))
  },
  'tar bsdtar gtar': tar,
  zip: (call) => {
    const options = call.options(ZIP_OPTIONS)
    call.touch('append', options.operands.slice(0, 1))
    call.touch(options.has('-m', '--move') ? 'move' : 'read', options.operands.slice(1))
  },
  unzip: (call) => {
    const options = call.options(ZIP_OPTIONS)
    call.touch(options.has('-o') ? 'write' : 'create', [child(options.value('-d') ?? '.', '*')])
  },
  'gzip gunzip bzip2 bunzip2 xz unxz zstd': compress,
}
