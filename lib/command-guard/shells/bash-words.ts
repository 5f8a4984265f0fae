import {
  forEachChild,
  type ParameterExpansionPart,
  type ParsedScript,
  type SyntaxNode,
  type Word,
  type WordPart,
} from 'unbash'
import type { AnalysisState } from '../analysis-state.ts'
import { child, parentOf } from '../paths/resolve.ts'
import { matches } from '../paths/wildcards.ts'
import type { Scope, Values } from '../scope.ts'
import { holdsToken, isUnknown, SEPARATOR, someName, unknown } from '../words.ts'

type Substitute = (script: ParsedScript, scope: Scope) => Values | undefined

const NUMBER = [someName('number')]
const EDITED_LENGTH = 256

/** Expands bash words as far as can be known, judging the commands inside them on the way. */
export class Expander {
  readonly #state: AnalysisState
  readonly #substitute: Substitute

  constructor(state: AnalysisState, substitute: Substitute) {
    this.#state = state
    this.#substitute = substitute
  }

  /** The arguments that a word becomes. */
  fields(word: Word, scope: Scope): Values {
    const values = this.values(word, scope, 'split')
    if (!word.parts) return values
    return values.flatMap((value) => (value.includes(SEPARATOR) ? value.split(SEPARATOR).filter(Boolean) : value))
  }

  /** The values that a word may have. With `split`, unquoted expansions are divided at spaces. */
  values(word: Word, scope: Scope, split?: 'split'): Values {
    const values = word.parts ? this.parts(word.parts, scope, split) : [word.value]
    if (!word.text.includes('~')) return values
    // `of=~/x` expands too, and so does each item of `{~/a,~/b}`.
    return /^(?:\w+=|\{)?~/.test(word.text) ? values.map((value) => expandTilde(value, scope)) : values
  }

  parts(parts: readonly WordPart[], scope: Scope, split?: 'split'): Values {
    let values: Values = ['']
    for (const part of parts) values = this.#state.product(values, this.#part(part, scope, split))
    return values
  }

  /** Judges the substitutions in a test or a sum, whose value does not matter. */
  visit(node: SyntaxNode, scope: Scope): void {
    if (node.type === 'Script') this.#substitute(node, scope)
    else forEachChild(node, (inner) => this.visit(inner, scope))
  }

  #part(part: WordPart, scope: Scope, split?: 'split'): Values {
    const fields = (values: Values): Values =>
      split ? values.map((value) => value.replace(/\s+/g, SEPARATOR)) : values
    switch (part.type) {
      case 'DoubleQuoted':
      case 'LocaleString':
        return this.parts(part.parts, scope)
      case 'SimpleExpansion':
        return fields(variable(part.text.slice(1), scope) ?? [unknown(part.text)])
      case 'ParameterExpansion':
        return fields(this.#state.nested(() => this.#parameter(part, scope)) ?? [unknown(part.text)])
      case 'CommandExpansion': {
        const output = part.script && this.#substitute(part.script, scope)
        return fields(output?.length ? output.map((line) => line.trimEnd()) : [unknown(part.text)])
      }
      case 'ProcessSubstitution': {
        const output = part.script && this.#substitute(part.script, scope)
        const file = `/dev/fd/${63 + this.#state.files.size}`
        if (output) this.#state.files.set(file, output)
        return [file]
      }
      case 'BraceExpansion': {
        const texts = part.parts ? this.parts(part.parts, scope).map((inner) => `{${inner}}`) : [part.text]
        return texts.flatMap((text) => this.#braces(text))
      }
      case 'ArithmeticExpansion':
        this.visit(part, scope)
        return NUMBER
      case 'ExtendedGlob':
        this.visit(part, scope)
        return part.operator === '!' ? ['*'] : part.pattern.split('|')
      case 'Glob':
        this.visit(part, scope)
        return [part.value]
      default:
        return [part.value]
    }
  }

  #braces(text: string): Values {
    const found = /\{([^{}]*)\}/.exec(text)
    if (!found) return [text]
    const inner = found[1] ?? ''
    const items = inner.includes(',') ? inner.split(',') : NUMBER
    const heads = this.#state.product([text.slice(0, found.index)], items)
    const expanded = this.#state.product(heads, [text.slice(found.index + found[0].length)])
    return this.#state.nested(() => [...new Set(expanded.flatMap((item) => this.#braces(item)))])
  }

  #parameter({ parameter, prefix, index, operation }: ParameterExpansionPart, scope: Scope): Values | undefined {
    const item = index && this.values(index, scope)[0]
    const whole = variable(parameter, scope)
    const values = item && /^\d+$/.test(item) ? itemOf(whole, Number(item)) : whole
    if (prefix) return prefix === '#' ? NUMBER : undefined
    if (!operation) return values
    if (operation.type === 'Default') {
      const operand = this.values(operation.operand, scope)
      const isSet = values?.some(Boolean)
      if (operation.operator.endsWith('+')) return isSet ? operand : ['']
      if (isSet || operation.operator.endsWith('?')) return values
      if (operation.operator.endsWith('=')) scope.set(parameter, operand)
      return operand
    }
    // Part of a token is still secret.
    if (holdsToken(values)) return values
    const text = (word: Word): string => this.values(word, scope)[0] ?? ''
    const edit = (change: (value: string) => string): Values | undefined =>
      values?.every((value) => !isUnknown(value) && value.length <= EDITED_LENGTH)
        ? values.map((value) => change(value.replaceAll('*', someName('name'))))
        : undefined
    if (operation.type === 'Remove') {
      const pattern = text(operation.operand)
      return edit((value) => {
        this.#state.charge(value.length * pattern.length)
        return trim(value, pattern, operation.operator)
      })
    }
    if (operation.type === 'Replace') {
      const [pattern, replacement] = [text(operation.pattern), text(operation.replacement)]
      return edit((value) => value[operation.operator === '//' ? 'replaceAll' : 'replace'](pattern, () => replacement))
    }
    this.visit(operation, scope)
    return operation.type === 'CaseModification' ? values : undefined
  }
}

const itemOf = (values: Values | undefined, index: number): Values | undefined =>
  values && index < values.length ? values.slice(index, index + 1) : undefined

function variable(name: string, scope: Scope): Values | undefined {
  if (name === 'PWD') return [scope.cwd]
  if (name === 'OLDPWD') return scope.visited.length > 0 ? scope.visited.slice(-1) : undefined
  if (name === '_') return scope.lastWord ? [scope.lastWord] : undefined
  if (name === '@' || name === '*') return scope.positional
  // Outside a script file, the `dirname` of either is the working folder.
  if (name === '0' || name === 'BASH_SOURCE') return scope.get('0') ?? ['bash']
  if (/^\d+$/.test(name)) return itemOf(scope.positional, Number(name) - 1)
  return /^(?:[$!?#]|E?UID|PPID|BASHPID|SECONDS)$/.test(name) ? NUMBER : scope.get(name)
}

function expandTilde(value: string, scope: Scope): string {
  const { home } = scope.place
  return value.replace(/^(\w+=)?~([\w.+-]*)(?=\/|$)/, (_, key = '', user: string) => {
    if (user === '+') return key + scope.cwd
    if (user === '') return key + (scope.get('HOME')?.[0] ?? home)
    return key + (user === 'root' ? '/root' : child(parentOf(home), user))
  })
}

/** `${value#pattern}`, and the same with `##`, `%` and `%%`. */
function trim(value: string, pattern: string, operator: string): string {
  const fromStart = operator.startsWith('#')
  for (let step = 0; step <= value.length; step++) {
    const length = operator.length === 2 ? value.length - step : step
    const cut = fromStart ? length : value.length - length
    const [head, tail] = [value.slice(0, cut), value.slice(cut)]
    if (matches(pattern, fromStart ? head : tail)) return fromStart ? tail : head
  }
  return value
}
