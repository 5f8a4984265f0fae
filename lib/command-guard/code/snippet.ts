import { Call } from '../call.ts'
import { parentOf } from '../paths/resolve.ts'
import type { Values } from '../scope.ts'
import { startsUnknown, unknown } from '../words.ts'
import { findFunction, variable } from './library.ts'
import { type CodeToken, codeTokens, type Syntax } from './tokens.ts'

const IMPORTERS = /^(?:require|import|__import__)$/
const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}' }
/** `$ENV{HOME}`, or an expression in `{…}`, `${…}` or `#{…}`. */
const INTERPOLATION = /\$ENV\{(\w+)\}|[$#]?\{([^{}]{1,60})\}/g
const ENVIRONMENT = /(?:^|\.)(?:environ|env|\$?ENV)$/

/** Judges the library calls in a few lines of Python, JavaScript, Perl, Ruby or PHP. */
export function judgeSnippet(call: Call, code: string, syntax: Syntax): void {
  call.state.count(code)
  const tokens = codeTokens(code, syntax)
  const variables = new Map<string, Values>([['__dirname', [call.cwd]]])
  // A comprehension names its variable after using it, so a first reading only learns the variables.
  if (syntax === 'python' && code.includes(' for ')) {
    const { parts } = call.state
    const known = parts.length
    new Reader(new Call(call.state, call.shell, [], call.scope.fork()), tokens, syntax, variables).list()
    parts.length = known
  }
  new Reader(call, tokens, syntax, variables).list()
}

/** Reads the expressions that these languages share, and skips whatever else it meets. */
class Reader {
  readonly #call: Call
  readonly #tokens: readonly CodeToken[]
  readonly #syntax: Syntax
  readonly #variables: Map<string, Values>
  readonly #tokenTexts: ReadonlySet<string>
  #at = 0

  constructor(call: Call, tokens: readonly CodeToken[], syntax: Syntax, variables: Map<string, Values>) {
    this.#call = call
    this.#tokens = tokens
    this.#syntax = syntax
    this.#variables = variables
    this.#tokenTexts = new Set(tokens.map(({ text }) => text))
  }

  /** The first expression of each comma-separated item, up to `closer`. */
  list(closer?: string): Values[] {
    const items: Values[] = []
    let fresh = true
    while (this.#at < this.#tokens.length && !(closer && this.#take(closer))) {
      if (this.#take(',')) fresh = true
      else if (!this.#take('\n')) {
        const values = this.#expression()
        if (fresh) items.push(values)
        fresh = false
      }
    }
    return items
  }

  #take(text: string): boolean {
    const token = this.#tokens[this.#at]
    const found = token?.text === text && (token.kind === 'symbol' || token.kind === 'name')
    if (found) this.#at++
    return found
  }

  #expression(): Values {
    return this.#call.state.nested(() => {
      if (this.#syntax === 'python' && this.#take('for')) {
        const targets: string[] = []
        do targets.push(this.#tokens[this.#at++]?.text ?? '')
        while (this.#take(','))
        const items = this.#take('in') ? this.#expression() : []
        for (const target of targets) this.#bind(target, items)
        return items
      }
      const [first, second, third] = this.#tokens.slice(this.#at, this.#at + 3)
      if (first?.kind === 'name' && /^(?:=|in|of)$/.test(second?.text ?? '') && !/^[=>]$/.test(third?.text ?? '')) {
        this.#at += 2
        return this.#bind(first.text, this.#expression())
      }
      let values = this.#term()
      for (;;) {
        if (this.#take('%')) {
          const [filling = ''] = this.#term()
          return values.map((value) => value.replace('%s', () => filling))
        }
        if (this.#take('/')) values = this.#call.state.product(values, ['/'])
        else if (this.#take('as')) return this.#bind(this.#tokens[this.#at++]?.text ?? '', values)
        else if (!this.#take('+') && !(this.#syntax === 'perl' && this.#take('.'))) return values
        values = this.#call.state.product(values, this.#term())
      }
    })
  }

  #bind(name: string, values: Values): Values {
    this.#variables.set(name, values)
    return values
  }

  /** A string, a name or a bracket, with the members, calls and subscripts after it. */
  #term(): Values {
    const token = this.#tokens[this.#at]
    if (!token) return []
    this.#at++
    let path = [token.kind === 'name' ? token.text : '()']
    let values = this.#primary(token)
    if (token.kind === 'symbol' && !CLOSERS[token.text]) return [unknown('…')]
    for (;;) {
      const name = path.at(-1) ?? ''
      const next = this.#tokens[this.#at]
      if (next?.text === '.' && next.kind === 'symbol' && /^[a-z_]/i.test(this.#nameAt(1))) {
        const member = this.#nameAt(1)
        this.#at += 2
        if (ENVIRONMENT.test(name) && member !== 'get') values = variable(this.#call, member)
        else if (member === 'parent') values = values?.map((value) => parentOf(this.#call.resolve(value)))
        else if (member === 'home') values = [this.#call.place.home]
        else if (values && /^(?:forEach|each|map)$/.test(member)) this.#bindParameter(values)
        path = [...path.slice(-2), member]
      } else if (ENVIRONMENT.test(name) && (this.#take('[') || this.#take('{'))) {
        values = variable(this.#call, this.#tokens[this.#at]?.text ?? '')
        this.#at += 2
        path = []
      } else if (this.#take('(') || (this.#syntax === 'perl' && findFunction(name) && next && next.kind !== 'symbol')) {
        const from = this.#at
        const args = next?.kind === 'symbol' ? this.list(')') : this.#bareArguments()
        const to = this.#at
        const mentions = (word: string): boolean => this.#tokens.slice(from, to).some(({ text }) => text === word)
        const subject = path.length > 1 ? values : undefined
        const owner = path.slice(0, -1).join('.')
        const imported = IMPORTERS.test(name) ? args[0]?.[0]?.replace(/^node:|\/.*/g, '') : undefined
        const use = { call: this.#call, owner, subject, args, mentions, tokenTexts: this.#tokenTexts }
        values = findFunction(name)?.[0]?.(use) ?? undefined
        path = [imported ?? '()']
      } else return values ?? [unknown(path.join('.'))]
    }
  }

  /** The first name after `items.forEach` stands for each item. */
  #bindParameter(items: Values): void {
    const names = [0, 1, 2, 3].map((offset) => this.#nameAt(offset))
    const parameter = names.find((name) => !/^(?:async|function|do|)$/.test(name))
    if (parameter) this.#bind(parameter, items)
  }

  #nameAt(offset: number): string {
    const token = this.#tokens[this.#at + offset]
    return token?.kind === 'name' ? token.text : ''
  }

  /** Perl and Ruby need no brackets around arguments. */
  #bareArguments(): Values[] {
    const args = [this.#expression()]
    while (this.#take(',')) args.push(this.#expression())
    return args
  }

  #primary({ kind, text }: CodeToken): Values | undefined {
    if (kind === 'name') {
      const values = this.#variables.get(text)
      // A variable whose value we could not follow may be a module, whose functions take their paths as arguments.
      return values?.every(startsUnknown) ? undefined : values
    }
    if (kind === 'symbol') return CLOSERS[text] ? this.list(CLOSERS[text]).flat() : undefined
    if (kind === 'template' && this.#syntax === 'perl')
      return this.#call.state.interpret('bash', text, this.#call.scope.fork())
    return [text.replace(INTERPOLATION, (whole, setting, inner) => this.#interpolated(whole, setting, inner))]
  }

  #interpolated(whole: string, setting: string | undefined, inner = ''): string {
    if (setting) return variable(this.#call, setting)[0] ?? ''
    if (!/^[a-z_$][\w.()[\]'"]*$/i.test(inner)) return whole
    return new Reader(this.#call, codeTokens(inner, this.#syntax), this.#syntax, this.#variables).#term()[0] ?? whole
  }
}
