import type { Call, Program, Programs } from '../call.ts'
import { child, lastName } from '../paths/resolve.ts'
import type { Output, Values } from '../scope.ts'
import { isIn } from '../tables.ts'
import { someName, unknown } from '../words.ts'
import { linesOf } from './builtins.ts'

const NAME_TESTS = '-name -iname -path -ipath -wholename'
/** Tests that pick a few files. Type, age and size do not: in a project they may match nearly all of it. */
const NARROW_TESTS = '-regex -iregex -empty -inum -samefile -lname -xtype'
const RUNNERS = '-exec -execdir -ok -okdir'

/** Runs `words` once for each item, with the item in place of the placeholder. */
function runForEach(call: Call, words: Values, placeholder: string, items: Values, folder = call.cwd): Output {
  const filled = (item: string): Values =>
    call.state.spend(words.map((word) => word.replaceAll(placeholder, () => item)))
  const outputs = items.map((item) => call.run(filled(item), call.scope.fork(folder), []))
  // `find` and `fd` also search, so they are more than wrappers.
  call.wrapper = call.program === 'xargs'
  return outputs.includes(undefined) ? undefined : outputs.flatMap((output) => output ?? [])
}

/** What is found is modelled as a pattern directly below each starting folder. */
const find: Program = (call) => {
  const first = call.args.findIndex((word) => !/^-[HLPEXdsx]$/.test(word))
  const args = call.args.slice(Math.max(0, first))
  const start = args.findIndex((word) => /^[-(!]/.test(word))
  const expression = start < 0 ? [] : args.slice(start)
  const roots = start === 0 || args.length === 0 ? ['.'] : args.slice(0, args.length - expression.length)
  let patterns: string[] = []
  /** What the alternatives before the last `-o` have matched. An action does not apply to those. */
  const earlier: string[] = []
  let brackets = 0
  let printed: Output
  let acted = false
  const matched = (): Values => (patterns.length > 0 ? patterns : ['*'])
  const isShallow = expression[expression.indexOf('-maxdepth') + 1] === '1'
  const found = (names = matched()): Values => {
    const paths = call.state.below(roots, names)
    for (const path of isShallow ? [] : paths) call.state.searched.add(path)
    return paths
  }

  for (let at = 0; at < expression.length; at++) {
    const word = expression[at] ?? ''
    const negated = expression[at - 1] === '!' || expression[at - 1] === '-not'
    if (isIn(NAME_TESTS, word)) {
      const pattern = (expression[++at] ?? '').replace(/^(?:\.|\*)\//, '')
      if (!negated) patterns.push(word.endsWith('name') ? pattern : pattern.replace(/^\/.*/, lastName))
    } else if (!negated && (isIn(NARROW_TESTS, word) || (word === '-type' && expression[at + 1] === 'l'))) {
      if (patterns.length === 0) patterns.push(someName('match'))
    } else if (word === '-size' && /^0c?$/.test(expression[at + 1] ?? '')) patterns.push(someName('match'))
    else if (word === '(' || word === ')') brackets += word === '(' ? 1 : -1
    else if (word === '-o' || word === '-or') {
      const pruned = expression[at - 1] === '-prune'
      if (!pruned && brackets === 0) for (const pattern of matched()) earlier.push(pattern)
      if (pruned || brackets === 0) patterns = []
    } else if (word === '-delete') call.touch('delete', found())
    else if (/^-f(?:print[0f]?|ls)$/.test(word)) call.touch('write', [expression[++at] ?? ''])
    else if (isIn(RUNNERS, word)) {
      const from = at + 1
      while (at < expression.length && expression[at] !== ';' && expression[at] !== '+') at++
      const words = expression.slice(from, at)
      // `-execdir` runs beside each match, wherever that is.
      const folder = word.endsWith('dir') && !words.includes('{}') ? child(call.cwd, someName('match')) : call.cwd
      printed = runForEach(call, words, '{}', found(), folder)
      acted = true
    }
  }
  return acted ? printed : found([...earlier, ...matched()])
}

const FD_OPTIONS = '-e --extension -t --type -E --exclude -d --max-depth -S --size --changed-within --changed-before'

const fd: Program = (call) => {
  const split = call.args.findIndex((word) => /^(?:-[xX]|--exec(?:-batch)?)$/.test(word))
  const options = call.options(FD_OPTIONS, split < 0 ? call.args : call.args.slice(0, split))
  const [pattern = '.', ...roots] = options.operands
  const name = /^\.?\*?$/.test(pattern) && !options.has('-e', '--extension') ? '*' : someName('match')
  const found = (roots.length > 0 ? roots : ['.']).map((root) => child(root, name))
  if (split < 0) return found
  const words = call.args.slice(split + 1).filter((word) => word !== ';')
  return runForEach(call, words.some((word) => word.includes('{')) ? words : [...words, '{}'], '{}', found)
}

const XARGS_OPTIONS = `-I -J -n -P -L -d -E -s -a -j --max-args --max-procs --max-lines --delimiter --arg-file --jobs`

const itemsOf = (input: Values | undefined): Values => (input?.length ? linesOf(input) : [unknown('(input)')])

const xargs: Program = (call) => {
  const options = call.leadingOptions(XARGS_OPTIONS)
  const placeholder = options.value('-I', '-J', '--replace') ?? (options.has('-i', '--replace') ? '{}' : undefined)
  const items = itemsOf(options.has('-a', '--arg-file') ? undefined : call.stdin)
  if (options.operands.length === 0) return items
  if (placeholder) return runForEach(call, options.operands, placeholder, items)
  const split = options.has('-0', '-d', '--null', '--delimiter') ? items : items.flatMap((item) => item.split(/\s+/))
  return call.run([...options.operands, ...split], call.scope.fork(), [])
}

const PARALLEL_OPTIONS = `${XARGS_OPTIONS} -N -C -S --colsep --delay --env --halt --joblog --load --memfree --nice --results
  --retries --sshlogin --tagstring --timeout --tmpdir --wd --workdir`

const parallel: Program = (call) => {
  const options = call.leadingOptions(PARALLEL_OPTIONS)
  const { operands } = options
  const split = operands.findIndex((word) => /^::::?\+?$/.test(word))
  const own = options.value('-I')
  const given = split < 0 ? operands : operands.slice(0, split)
  const words = given.map((word) => (own ? word.replaceAll(own, '{}') : word).replace(/\{\d*[./#]*\}/g, '{}'))
  if (!words.some((word) => word.includes('{}'))) words.push('{}')
  const readsFile = options.has('-a', '--arg-file') || operands[split]?.startsWith('::::')
  const listed = split < 0 ? call.stdin : operands.slice(split).filter((word) => !word.startsWith(':::'))
  const items = itemsOf(readsFile ? undefined : listed)
  // It joins its words for a shell, unless told to keep their quotes. An inner `sh -c` is meant as if it did.
  if (options.has('-q', '--quote') || words.includes('-c')) return void runForEach(call, words, '{}', items)
  for (const item of items)
    call.interpret(
      'bash',
      words.join(' ').replaceAll('{}', () => item),
    )
}

export const FINDERS: Programs = { 'find gfind': find, 'fd fdfind': fd, xargs, parallel }
