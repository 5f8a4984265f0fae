import type { AnalysisState } from '../analysis-state.ts'
import { Call } from '../call.ts'
import { expandTilde } from '../paths/resolve.ts'
import { isCmdlet, judgeCall } from '../programs/index.ts'
import { joined, type Output, type Scope, type Values } from '../scope.ts'
import { captured } from '../tokens.ts'
import { SEPARATOR, unknown, urlsIn } from '../words.ts'
import {
  bareText,
  type Element,
  KEYWORDS,
  operatorText,
  type Piece,
  parsePowerShell,
  type Statement,
  type Word,
} from './powershell-syntax.ts'
import { Evaluator, variableKey } from './powershell-words.ts'
import { reparseMalformed } from './reparse-malformed.ts'

export function runPowerShell(state: AnalysisState, source: string, scope: Scope): Output {
  const { statements, malformed } = parsePowerShell(source)
  const output = new PowerShellWalk(state).statements(statements, scope)
  if (malformed) reparseMalformed(state, 'pwsh', source, scope)
  return output
}

const bodiesOf = (pieces: readonly Piece[], kind: 'group' | 'block'): Statement[][] =>
  pieces.flatMap((piece) => (piece.kind === kind ? [piece.body] : []))

const variablesOf = (words: Element): string[] =>
  words.flat().flatMap((piece) => (piece.kind === 'variable' ? variableKey(piece.text) : []))

const isSwitch = (word: Word): boolean => word.some((piece) => piece.kind === 'type' && /^switch$/i.test(piece.text))

/** Gives the parameters that a function declares their values from a call: by name, then by position. */
function bindArguments(declared: Element, args: Values, scope: Scope): void {
  const switches = new Set(variablesOf(declared.filter(isSwitch)))
  const free = new Set(variablesOf(declared.filter((word) => !isSwitch(word))))
  const loose: string[] = []
  const bind = (name: string, value = ''): void => scope.set(name, value.split(SEPARATOR))
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? ''
    const name = word.startsWith('-') ? variableKey(word.slice(1)) : ''
    if (free.delete(name)) bind(name, args[++at])
    else if (!switches.has(name)) loose.push(word)
  }
  for (const [at, name] of [...free].slice(0, loose.length).entries()) bind(name, loose[at])
  scope.set('$args', args)
}

/** Follows PowerShell statements, taking every branch and entering every block, and hands each command on. */
class PowerShellWalk {
  readonly #state: AnalysisState
  readonly #values: Evaluator
  readonly #lists = new Set<string>()

  constructor(state: AnalysisState) {
    this.#state = state
    this.#values = new Evaluator(state, (statements, scope) =>
      captured(state, () => this.statements(statements, scope)),
    )
  }

  statements(statements: readonly Statement[], scope: Scope): Output {
    return this.#state.nested(() => joined(statements.map((statement) => this.#statement(statement, scope))))
  }

  #statement([first = [], ...rest]: Statement, scope: Scope): Output {
    this.#state.charge(first.length)
    const at = first.findIndex((word) => operatorText(word).endsWith('='))
    if (at > 0 && !bareText(first[0]))
      return this.#assign(first.slice(0, at), operatorText(first[at]), [first.slice(at + 1), ...rest], scope)
    const isConstruct = KEYWORDS.test(bareText(first[0]))
    let flowing = isConstruct ? this.#construct(first, scope) : this.#element(first, scope, undefined)
    for (const element of rest) flowing = this.#element(element, scope, flowing ?? [unknown('(input)')])
    return flowing
  }

  #assign(target: Element, operator: string, source: Statement, scope: Scope): Output {
    const values = captured(this.#state, () => this.statements([source], scope))
    // `$table.key = …` leaves `$table` as it was.
    if (target.at(-1)?.at(-1)?.kind !== 'variable') return []
    for (const name of variablesOf(target)) {
      const given = values ?? [unknown(name)]
      const earlier = scope.get(name) ?? []
      // A URL in the environment is there for the next program to connect to.
      if (!name.startsWith('$') && urlsIn(given).length > 0)
        Call.add(this.#state, 'pwsh', ['set-item', `env:${name}`, ...given], scope).sendsToUrls(given)
      // `+=` lengthens a text but adds to a list, and a list of one looks like a text to us.
      const isList = earlier.length !== 1 || this.#lists.has(name)
      if (operator === '+=')
        scope.set(name, isList ? this.#state.spend([...earlier, ...given]) : this.#state.product(earlier, given))
      else {
        scope.set(name, given)
        if (source[0]?.[0]?.[0]?.kind === 'group') this.#lists.add(name)
      }
    }
    return []
  }

  /** `if`, `foreach`, `try`, `function` and the like. */
  #construct(element: Element, scope: Scope): Output {
    const keyword = bareText(element[0]).toLowerCase()
    const start = this.#state.certain
    const [header = []] = bodiesOf(element.flat(), 'group')
    const [block = []] = bodiesOf(element.flat(), 'block')
    if (keyword === 'function' || keyword === 'filter')
      return this.#define(bareText(element[1]), header.flat(2), block, scope)
    if (keyword === 'param') return this.#bindDefaults(header.flat(2), scope)
    if (keyword === 'foreach') {
      const [loop = [], ...filters] = header[0] ?? []
      // `$item in …` is an assignment in all but its operator.
      this.#assign(loop.slice(0, 1), '=', [loop.slice(2), ...filters], scope)
    } else this.statements(header, scope)
    const fork = scope.fork()
    const output = this.#state.perhaps(() => this.statements(block, fork), start)
    scope.join(/^(?:try|finally|do|foreach)$/.test(keyword) ? [fork] : [fork, scope.fork()])
    return output
  }

  /** Gives each parameter in `param($a = 1, $b)` its default, unless a caller has set it. */
  #bindDefaults(words: Element, scope: Scope): Output {
    for (const [at, word] of words.entries()) {
      if (operatorText(word) !== '=') continue
      const [name = ''] = variablesOf(words.slice(at - 1, at))
      const values = this.#values.word(words[at + 1] ?? [], scope)
      if (!scope.get(name)) scope.set(name, values)
    }
    return []
  }

  #define(name: string, header: Element, body: Statement[], outer: Scope): Output {
    const declaration = body.flat().find((element) => bareText(element[0]).toLowerCase() === 'param')
    const declared = declaration ? bodiesOf(declaration.flat(), 'group').flat(3) : header
    this.#state.defineFunction('pwsh', name.toLowerCase(), outer, (args, caller, stdin) => {
      const scope = caller.fork()
      this.#state.charge(declared.length * 8)
      bindArguments(declared, args, scope)
      this.#bindDefaults(header, scope)
      if (stdin) scope.set('$_', stdin)
      return this.statements(body, scope)
    })
    return []
  }

  #element(element: Element, scope: Scope, stdin: Output): Output {
    const words: Element = []
    const redirects: [operator: string, targets: Values][] = []
    for (let at = 0; at < element.length; at++) {
      const operator = operatorText(element[at])
      if (!operator.includes('>')) words.push(element[at] ?? [])
      else if (!operator.includes('&')) redirects.push([operator, this.#values.word(element[++at] ?? [], scope)])
    }
    const first = bareText(words[0])
    if (/^(?:return|throw|exit)$/i.test(first)) return this.statements([[words.slice(1)]], scope)
    const invoked = operatorText(words[0]) === '&' || (first === '.' && words[0]?.length === 1)
    const isCommand = invoked ? words[1]?.[0]?.kind !== 'block' : first !== '' && !/^(?:-|[\d.]+$)/.test(first)
    const operands = words.slice(invoked ? 1 : 0)
    const call = isCommand
      ? Call.add(this.#state, 'pwsh', this.#arguments(operands, scope, stdin), scope, stdin)
      : undefined
    let output = call ? judgeCall(call) : this.#values.items(operands, scope).flat()
    for (const [operator, targets] of redirects) {
      const writer = call ?? Call.add(this.#state, 'pwsh', [], scope)
      for (const target of targets) {
        writer.save(expandTilde(target, scope.place.home), output, operator.endsWith('>>') ? 'append' : 'write')
      }
      if (/^[1*]?>/.test(operator)) output = []
    }
    return output
  }

  /** A cmdlet takes `a, b` as one argument; a program takes it as two. Blocks see the pipeline as `$_`. */
  #arguments([name = [], ...words]: Element, scope: Scope, stdin: Output): Values {
    const program = this.#values.word(name, scope)[0]?.replace(/^Microsoft\.PowerShell\.\w+\\/i, '') ?? ''
    const lists: string[][] = []
    let continued = false
    for (const word of words) {
      if (operatorText(word) === ',') {
        continued = true
        continue
      }
      const inner = stdin && word.at(-1)?.kind === 'block' ? scope.fork() : scope
      if (inner !== scope && stdin) inner.set('$_', stdin)
      const values = this.#values.word(word, inner).map((value) => expandTilde(value, scope.place.home))
      if (word[0]?.kind === 'splat') for (const value of values) lists.push([value])
      else if (continued) for (const value of values) lists.at(-1)?.push(value)
      else lists.push(values)
      continued = false
    }
    const args = lists.map((items) => items.join(SEPARATOR))
    const takesLists = isCmdlet(program) || this.#state.routines.has(program.toLowerCase())
    return [program, ...(takesLists ? args : args.flatMap((word) => word.split(SEPARATOR)))]
  }
}
