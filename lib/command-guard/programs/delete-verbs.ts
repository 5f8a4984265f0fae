// No table can list every tool, but most of them word a delete alike: `TOOL [NOUN…] VERB`, or `TOOL NOUN:VERB`.
import type { Call, Program } from '../call.ts'
import { isOption } from '../options.ts'
import type { GuardRule } from '../rules.ts'
import { isIn } from '../tables.ts'
import { isDryRun, summary } from './subcommands.ts'

const DESTROYS = 'delete destroy purge drop wipe erase terminate teardown nuke obliterate deprovision decommission'

/** These are also said of packages, labels and settings, so they count only after a noun that names something lasting. */
const REMOVES = 'rm remove del unset reset revoke detach truncate flush'

const LASTING = `
  access account addon alias app application backup bucket cert certificate cluster collection collaborator credential
  data database dataset db deployment disk dns domain environment function instance key keyspace machine member
  namespace org organization project queue record repo repository secret server service site snapshot stack storage
  stream table team tenant token topic user var variable vault vm volume zone
`

/** What a hosting service keeps under these names is not on this machine. */
const HOSTED_SETTINGS = 'env config'

/** Things that are made again at will, and subcommands whose operands are free text. */
const PASSING = `
  cache comment label tag context session plugin extension completion mcp simctl
  add create new set get list checkout view show search find grep query ask exec test explain
`

const MAX_SUBCOMMANDS = 4

/** The leading words that may be subcommands, with `env:unset` and `delete-bucket` taken apart. */
function subcommandsOf({ args }: Call): string[] {
  // Options may come first. After the subcommands, they end them: `--label delete`.
  const start = args.findIndex((word, at) => !isOption(word) && !/^-[a-xzA-Z]$/.test(args[at - 1] ?? ''))
  const end = args.findIndex((word, at) => at > start && isOption(word))
  const words = start < 0 ? [] : args.slice(start, end < 0 ? undefined : end)
  const names = words.slice(0, MAX_SUBCOMMANDS).filter((word) => /^[a-z]+(?:[:_-][a-z]+){0,3}$/.test(word))
  return names.flatMap((name) => (/^[a-z]+-/.test(name) ? name.split('-', 2) : name.split(/[:-]/)))
}

const isAmong = (nouns: string, word: string): boolean => isIn(nouns, word) || isIn(nouns, word.replace(/s$/, ''))

function deletes(call: Call, isHosted: boolean): boolean {
  const words = subcommandsOf(call)
  const at = words.findIndex((word) => isIn(DESTROYS, word) || isIn(REMOVES, word))
  if (at < 0 || words.slice(0, at).some((word) => isAmong(PASSING, word))) return false
  if (isIn(DESTROYS, words[at] ?? '')) return true
  const nouns = [words[at - 1] ?? '', words[at + 1] ?? '']
  return nouns.some((noun) => isAmong(LASTING, noun) || (isHosted && isAmong(HOSTED_SETTINGS, noun)))
}

const stopsDeletes =
  (rule: GuardRule): Program =>
  (call) => {
    if (call.stops.length === 0 && deletes(call, rule === 'cloud') && !isDryRun(call)) call.stop(rule, summary(call))
  }

/** For the subcommands that a hosting service's entry does not name. */
export const hostedDeletes = stopsDeletes('cloud')

/** Their `delete` ends a process, or forgets a preference. */
const KEEP_NO_DATA = 'pm2 forever defaults zellij'

/** For a program that is in no table. */
export const unlistedDeletes: Program = (call) =>
  isIn(KEEP_NO_DATA, call.program) ? undefined : stopsDeletes('delete-verb')(call)
