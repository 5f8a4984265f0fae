import { COMMANDS, type CommandSpec, type FlagSpec, SHARED_FLAGS, TOP_FLAGS } from '../command-table.ts'

/** What may follow a flag: nothing, one of some words, a path, a profile's name, or text that we cannot guess. */
type Takes = 'nothing' | 'choice' | 'file' | 'folder' | 'profile' | 'text'

export interface Flag extends FlagSpec {
  name: string
  /** With their dashes, the long one first. */
  spellings: string[]
  takes: Takes
}

export interface Command {
  /** Empty before a command has been typed. */
  name: string
  summary: string
  flags: Flag[]
  words: readonly string[]
}

function takes(name: string, { value, choices }: FlagSpec): Takes {
  if (!value) return 'nothing'
  if (choices) return 'choice'
  if (name === 'profile') return 'profile'
  if (value === 'DIR') return 'folder'
  return /FILE|PATH/.test(value) ? 'file' : 'text'
}

const flagsOf = (specs: Record<string, FlagSpec>): Flag[] =>
  Object.entries(specs).map(([name, spec]) => ({
    ...spec,
    name,
    spellings: [`--${name}`, ...(spec.short ? [`-${spec.short}`] : [])],
    takes: takes(name, spec),
  }))

export const VERBS: Command[] = Object.entries<CommandSpec>(COMMANDS).map(([name, { summary, flags, words = [] }]) => ({
  name,
  summary,
  words,
  // Whatever follows `dsh` is dsh's.
  flags: name === 'dsh' ? [] : flagsOf({ ...flags, ...SHARED_FLAGS }),
}))

export const TOP: Command = {
  name: '',
  summary: '',
  flags: flagsOf(TOP_FLAGS),
  words: Object.keys(COMMANDS),
}

/** The flags whose next word is a value, so that it is never taken for a command. */
export const VALUE_FLAGS: string[] = [
  ...new Set([TOP, ...VERBS].flatMap(({ flags }) => flags.flatMap((flag) => (flag.value ? flag.spellings : [])))),
]
