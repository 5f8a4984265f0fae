import { isOption, Options } from './options.ts'
import { CLOUD } from './programs/cloud.ts'
import { CONTAINERS } from './programs/containers.ts'
import { DATABASES } from './programs/databases.ts'
import { HARNESS } from './programs/dsh.ts'
import { GIT_OPTIONS } from './programs/git.ts'
import { SYSTEM } from './programs/system.ts'
import type { Values } from './scope.ts'
import type { Part } from './stop.ts'
import { lookupIn } from './tables.ts'
import { shown } from './words.ts'

const findWithSubcommands = lookupIn(CLOUD, CONTAINERS, DATABASES, HARNESS, SYSTEM)

const isSubcommand = (word: string) => /^[a-z][\w:-]*$/.test(word)

/** Far more than anyone types. It bounds the number of readings. */
const MAX_OPTION_WORDS = 64

/** We do not know each tool's options, so a word after one may be its value or the subcommand, unless it is `run`. */
function fromSubcommand(words: Values): Values[] {
  const readings: Values[] = []
  for (const [at, word] of words.slice(0, MAX_OPTION_WORDS).entries()) {
    if (word === '--') break
    if (isOption(word)) continue
    if (isSubcommand(word)) readings.push(words.slice(at))
    const before = words[at - 1] ?? ''
    if (!isOption(before) || before.includes('=') || word === 'run') break
  }
  return readings
}

/** `docker compose` has global options of its own. */
const pastCompose = (words: Values): Values[] =>
  words[0] === 'compose' ? [words, ...fromSubcommand(words.slice(1)).map((rest) => ['compose', ...rest])] : [words]

/**
 * A command as it would read without the options before its subcommand: `git push` for `git -C . push`.
 * With `onlyHarmless`, just where those options are known, and can neither run code nor pick another account or host.
 */
export function withoutGlobalOptions(
  { program, args }: Pick<Part, 'program' | 'args'>,
  { onlyHarmless }: { onlyHarmless: boolean },
): string[] {
  if (!isOption(args[0] ?? '') && args[0] !== 'compose') return []
  const textOf = (words: Values) => shown([program, ...words].join(' '))
  if (program === 'git') {
    const global = new Options(args, GIT_OPTIONS, 'at-operand')
    const isLeftOut = global.operands.length === 0 || (onlyHarmless && global.has('-c', '--config-env', '--exec-path'))
    return isLeftOut ? [] : [textOf(global.operands)]
  }
  return onlyHarmless || !findWithSubcommands(program) ? [] : fromSubcommand(args).flatMap(pastCompose).map(textOf)
}
