import { commandLine } from '../../lib/operator/command-line.ts'
import { type Command, type Flag, TOP, VERBS } from './model.ts'

const ACTIONS: Record<Flag['takes'], (flag: Flag) => string> = {
  nothing: () => '',
  choice: ({ choices = [] }) => `(${choices.join(' ')})`,
  file: () => '_files',
  folder: () => '_files -/',
  profile: () => '_supreme_profiles',
  text: () => ' ',
}

const quoted = (words: string[]) => commandLine(words, 'posix')

function flagSpecs(flag: Flag): string[] {
  const help = `[${flag.help.replace(/[\\[\]:]/g, '\\$&')}]`
  const rest = flag.value ? `=${help}:${flag.value}:${ACTIONS[flag.takes](flag)}` : help
  return flag.spellings.map((spelling) => `${flag.repeatable ? '*' : ''}${spelling}${rest}`)
}

function verbCase({ name, flags, words }: Command): string {
  const first = words.length > 0 ? [`1:argument:(${words.join(' ')})`] : []
  return `    ${name}) _arguments -S ${quoted([...flags.flatMap(flagSpecs), ...first, '*:argument:_files'])} ;;`
}

export const zsh = (): string => `#compdef supreme
# Load after compinit with: eval "$(supreme completion zsh)"
_supreme_profiles() {
  local -a names=("\${DSH_HOME:-$HOME/.dsh}"/profiles/*/package.json(N:h:t))
  compadd -a names
}

_supreme() {
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a verbs=(${quoted(VERBS.map(({ name, summary }) => `${name}:${summary}`))})
  _arguments -C ${quoted([...TOP.flags.flatMap(flagSpecs), '(-)1:command:->verb', '(-)*::argument:->rest'])} && return
  [[ $state == verb || $state:$words[1] == rest:help ]] && { _describe command verbs; return }
  [[ $state == rest ]] || return
  case $words[1] in
${VERBS.map(verbCase).join('\n')}
  esac
}

# As a file on $fpath, this runs as the function itself.
if [[ $funcstack[1] == _supreme ]]; then _supreme "$@"; else compdef _supreme supreme; fi`
