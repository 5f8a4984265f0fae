import type { Call } from '../../call.ts'
import type { Values } from '../../scope.ts'
import { SEPARATOR } from '../../words.ts'

/** Common parameters that take no value, first because they win an ambiguous abbreviation such as `-r` or `-f`. */
const SWITCHES = 'recurse force whatif confirm append noclobber directory file raw parent leaf wait'.split(' ')

const VALUED = `path literalpath filepath destination destinationpath childpath filter include exclude value name
  newname itemtype target encoding inputobject uri method body headers infile outfile contenttype pattern argumentlist
  command workingdirectory verb windowstyle depth first last skip totalcount tail property expandproperty id attributes
  credential erroraction errorvariable warningaction outvariable stream timeoutsec useragent delimiter width
  compressionlevel`.split(/\s+/)

const KNOWN = [...SWITCHES, ...VALUED]

const ALIASES = new Map([
  ...['literalpath', 'lp', 'pspath', 'filepath'].map((alias) => [alias, 'path'] as const),
  ...Object.entries({ ea: 'erroraction', args: 'argumentlist', type: 'itemtype', wi: 'whatif' }),
])

function fullName(given: string): string {
  const isWhole = ALIASES.has(given) || KNOWN.includes(given)
  const name = isWhole ? given : (KNOWN.find((full) => full.startsWith(given)) ?? given)
  return ALIASES.get(name) ?? name
}

/** A cmdlet's arguments, bound as PowerShell binds them: by abbreviated name in any case, then by position. */
export class Parameters {
  /** Whether the cmdlet only says what it would do. */
  readonly whatIf: boolean
  readonly #bound = new Map<string, string[]>()

  constructor(call: Call, ...positional: string[]) {
    const loose: string[][] = []
    const items = (word = ''): string[] =>
      word.split(SEPARATOR).map((item) => (call.place.windows ? item : item.replaceAll('\\', '/')))
    for (let at = 0; at < call.args.length; at++) {
      const [, given, attached] = /^--?([a-z]\w*)(?::(.*))?$/is.exec(call.args[at] ?? '') ?? []
      const name = given && fullName(given.toLowerCase())
      if (!name) loose.push(items(call.args[at]))
      else if (attached !== '$false')
        this.#bound.set(name, items(attached || (VALUED.includes(name) ? call.args[++at] : '')))
    }
    const preferred = call.scope.get('$whatifpreference')?.every((value) => value === '$true') ?? false
    this.whatIf = this.has('whatif') || (preferred && !call.args.some((word) => /^-wh\w*:/i.test(word)))
    const free = positional.filter((name) => !this.#bound.has(name))
    // Extra words are an error in PowerShell, but not where `rm` is the POSIX program; so the last parameter takes them.
    for (const [index, name] of free.slice(0, loose.length).entries()) {
      this.#bound.set(name, loose.slice(index, index === free.length - 1 ? undefined : index + 1).flat())
    }
  }

  has(name: string): boolean {
    return this.#bound.has(name)
  }

  all(name: string): Values | undefined {
    return this.#bound.get(name)
  }

  one(name: string): string | undefined {
    return this.#bound.get(name)?.[0]
  }
}
