import type { AnalysisState } from '../analysis-state.ts'
import { child, lastName, parentOf } from '../paths/resolve.ts'
import { isEveryOwnProcess } from '../programs/processes.ts'
import { methodName } from '../programs/windows/dotnet.ts'
import type { Scope, Values } from '../scope.ts'
import { holdsToken, SEPARATOR, shown, someName, startsUnknown, unknown } from '../words.ts'
import { bareText, type Element, operatorText, type Piece, type Statement, type Word } from './powershell-syntax.ts'

type Run = (statements: readonly Statement[], scope: Scope) => Values | undefined

/** The name that a variable has in a scope. Environment variables are shared with the other shells. */
export function variableKey(name: string): string {
  const plain = name.toLowerCase().replace(/^(?:script|global|local|private|using):/, '')
  if (plain === 'psitem') return '$_'
  return plain.startsWith('env:') ? plain.slice(4).toUpperCase() : `$${plain}`
}

/** Assigning to these fails and the script goes on, which is how `$home = '.\tmp'` has cost people their files. */
const AUTOMATIC: Record<string, (scope: Scope) => string> = {
  $home: ({ place }) => place.home,
  $pwd: ({ cwd }) => cwd,
  $profile: ({ place }) => child(place.home, 'Documents/PowerShell/Microsoft.PowerShell_profile.ps1'),
  $pid: () => someName('number'),
  $null: () => '',
  $true: () => '$true',
  $false: () => '$false',
}

const PROPERTIES: [name: RegExp, read: (value: string) => string][] = [
  [/^(?:fullname|(?:ps|provider|literal)?path|content|source|currentuser\w+)$/, (value) => value],
  [/^(?:parent|directory|directoryname|psparentpath)$/, parentOf],
  [/^name$/, lastName],
  [/^id$/, (value) => (isEveryOwnProcess(value) ? value : someName('name'))],
  [/^(?:basename|extension|guid|count|length|ticks)$/, () => someName('name')],
]

const operatorOf = (word: Word): string =>
  operatorText(word) ||
  (word.length === 1 && /^(?:-\w+|\?\??|:)$/.test(bareText(word)) ? bareText(word).toLowerCase() : '')

/** The value under a key, if `table` is a table that has it. */
function entryOf(table: Values | undefined, key = ''): Values | undefined {
  const prefix = `-${key}:`.toLowerCase()
  const entry = table?.find((value) => value.toLowerCase().startsWith(prefix))
  return entry?.slice(prefix.length).split(SEPARATOR)
}

const MEMBER = /\.([a-z_]\w*)|::(\w+)/giy

/** Evaluates PowerShell words and expressions as far as can be known, judging the commands inside them on the way. */
export class Evaluator {
  readonly #state: AnalysisState
  readonly #run: Run

  constructor(state: AnalysisState, run: Run) {
    this.#state = state
    this.#run = run
  }

  /** The items of `a, b + c`. Either side of `? :` is an item; an operator that we do not follow makes one unknown. */
  items(words: Element, scope: Scope): Values[] {
    const items: Values[] = []
    const operators: string[] = []
    let operator = ','
    let format: Values | undefined
    for (const word of words) {
      const text = operatorOf(word)
      if (text) {
        if (operators.length < 8) operators.push(text)
        if (text === '-f') format = items.splice(0).flat()
        if (text === '?') items.pop()
        operator = /^(?:-f|\?|:)$/.test(text) ? ',' : text
        continue
      }
      const values = this.word(word, scope)
      const left = operator === ',' ? [] : (items.pop() ?? [''])
      if (operator === ',') items.push(values)
      else if (operator === '+') items.push(this.#state.product(left, values))
      else if (operator === '??') items.push(left.every(startsUnknown) ? values : left)
      else items.push([unknown(`(${operators.join(' ')} ${shown(values[0] ?? '')})`)])
      operator = ''
    }
    if (!format) return items
    const fill = (_: string, index: string): string => this.#state.spend(items[Number(index)] ?? [])[0] ?? ''
    return [format.map((text) => text.replace(/\{(\d+)[^{}]*\}/g, fill))]
  }

  word(pieces: Word, scope: Scope): Values {
    let values: Values | undefined
    let type = ''
    for (let at = 0; at < pieces.length; at++) {
      const piece = pieces[at] as Piece
      if (piece.kind === 'type') type = piece.text
      else if (piece.kind === 'index') values = entryOf(values, this.#run(piece.body, scope)?.[0]) ?? values
      else if (piece.kind === 'bare' && at > 0 && pieces[0]?.kind !== 'bare' && /^(?:\.[a-z_]|::)/i.test(piece.text)) {
        const members = [...piece.text.matchAll(MEMBER)]
        const rest = piece.text.slice(members.reduce((length, [text]) => length + text.length, 0))
        const next = rest === '' ? pieces[at + 1] : undefined
        for (const [index, [text = '']] of members.entries()) {
          const args = index === members.length - 1 && next?.kind === 'group' ? next.body : undefined
          values = this.#member(text.startsWith('::') ? `[${type}]${text}` : text, values, args, scope)
        }
        if (next?.kind === 'group') at++
        else values = this.#state.product(values ?? [''], [rest])
      } else values = values ? this.#state.product(values, this.#piece(piece, scope)) : this.#piece(piece, scope)
    }
    return /^(?:bool|int)$/i.test(type) ? [someName('number')] : (values ?? [])
  }

  #member(name: string, subject: Values | undefined, args: Statement[] | undefined, scope: Scope): Values {
    const entry = entryOf(subject, name.slice(1))
    if (entry) return entry
    if (subject && holdsToken(subject) && !/^\.length$/i.test(name)) return subject
    const property = args ? undefined : PROPERTIES.find(([pattern]) => pattern.test(name.slice(1).toLowerCase()))
    if (property && subject) return subject.map(property[1])
    const inner = scope.fork()
    if (subject) inner.set('$_', subject)
    const given = args?.flat().flatMap((element) => this.items(element, inner)) ?? []
    const method = methodName(name)
    const words = [method ?? '', ...given.map((values) => values.join(SEPARATOR))]
    const output = method && this.#state.run('pwsh', words, scope, subject)
    return output || [unknown(name)]
  }

  #piece(piece: Piece, scope: Scope): Values {
    switch (piece.kind) {
      case 'string':
        return piece.pieces.reduce<Values>((start, next) => this.#state.product(start, this.#piece(next, scope)), [''])
      case 'variable':
      case 'splat': {
        const key = variableKey(piece.text)
        const automatic = AUTOMATIC[key]?.(scope)
        return automatic === undefined ? this.#state.spend(scope.get(key) ?? [unknown(`$${piece.text}`)]) : [automatic]
      }
      case 'table':
        // A table is kept as the arguments that it would be if splatted.
        return piece.body.map(([entry = [], ...rest]) => {
          const values = this.#run([[entry.slice(2), ...rest]], scope) ?? [unknown('(value)')]
          return `-${this.word(entry[0] ?? [], scope)[0]}:${values.join(SEPARATOR)}`
        })
      case 'block':
      case 'group':
      case 'index': {
        const output = this.#run(piece.body, scope)
        return output?.length || piece.body.length === 0 ? (output ?? []) : [unknown('(…)')]
      }
      default:
        return [piece.text]
    }
  }
}
