import { type Command, type Flag, TOP, VALUE_FLAGS, VERBS } from './model.ts'

const quoted = (text: string) => `'${text.replace(/['\\]/g, '\\$&')}'`

const VALUES: Record<Flag['takes'], (flag: Flag) => string> = {
  nothing: () => '',
  choice: ({ choices = [] }) => ` -x -a ${quoted(choices.join(' '))}`,
  file: () => ' -r -F',
  folder: () => " -x -a '(__fish_complete_directories)'",
  profile: () => " -x -a '(__supreme_profiles)'",
  text: () => ' -x',
}

const when = (words: string) =>
  `complete -c supreme -n ${quoted(`__supreme_words | string match -q -r "^${words}\\$"`)}`

const flagLines = ({ name, flags }: Command) =>
  flags.map((flag) => {
    const names = flag.short ? `-l ${flag.name} -s ${flag.short}` : `-l ${flag.name}`
    return `${when(name && `${name}( .*)?`)} ${names}${VALUES[flag.takes](flag)} -d ${quoted(flag.help)}`
  })

const verbLines = ({ name, summary, words }: Command) => [
  `${when('')} -f -a ${name} -d ${quoted(summary)}`,
  ...(words.length > 0 ? [`${when(name)} -f -a ${quoted(words.join(' '))}`] : []),
]

export const fish = (): string => `# Load with: supreme completion fish | source
function __supreme_profiles
    set -l home $DSH_HOME ~/.dsh
    for file in $home[1]/profiles/*/package.json
        string split -r -m 2 -f 2 / -- $file
    end
end

# The words so far, without flags and their values.
function __supreme_words
    set -l words
    set -l previous ''
    for word in (commandline -opc)[2..]
        contains -- $previous ${VALUE_FLAGS.join(' ')}
        or string match -q -r -- '^(-|help$)' $word
        or set -a words $word
        set previous $word
    end
    echo $words
end

complete -c supreme -e
${[...VERBS.flatMap(verbLines), ...[TOP, ...VERBS].flatMap(flagLines)].join('\n')}`
