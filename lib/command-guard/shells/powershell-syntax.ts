import { LIMITS, LimitExceeded } from '../limits.ts'

export type Piece =
  /** `bare` is unquoted; a `type` is the name in `[IO.File]`; a `splat` is `@name`. */
  | { kind: 'bare' | 'quoted' | 'variable' | 'splat' | 'type' | 'operator'; text: string }
  | { kind: 'string'; pieces: Piece[] }
  /** `group` is `(…)`, `$(…)` or `@(…)`; `block` is `{…}`; `table` is `@{…}`; `index` is `[…]`. */
  | { kind: 'group' | 'block' | 'table' | 'index'; body: Statement[] }

/** Pieces with no space between them. */
export type Word = Piece[]
/** One command or expression of a pipeline. */
export type Element = Word[]
export type Statement = Element[]

const BLANK = /(?:[^\S\n]|`\n|#.*|<#[\s\S]*?(?:#>|$))+/y
const END = /&&|\|\||[;\n]/y
const REDIRECT = /[\d*]?>(?:&\d|>)?|<(?!#)/y
const ARITHMETIC = /(?:[-+*/%]|\?\?)?=|\+|!/y
const VARIABLE = /\$(?:\{([^}]*)\}|((?:\w+:(?!:))?[\p{L}\p{N}_]+|[$?^]))/uy
const TYPE = /\[([a-z][\w.]*(?:\[[\w., ]*\])?)\]/iy
const ARGUMENT_TEXT = /[^\s;|&(){},'"`$>]+/y
const EXPRESSION_TEXT = /[^\s;|&(){}[\],'"`$>=+]+/y
const STARTS_EXPRESSION = /[$(['"{@!,-]|\d+(?![\w.\\/])/y
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '', '0': '' }
const GROUPS = { '(': 'group', '$(': 'group', '@(': 'group', '{': 'block', '@{': 'table' } as const

export const KEYWORDS =
  /^(?:if|elseif|else|for|foreach|while|do|until|switch|try|catch|finally|trap|function|filter|param|begin|process|end)$/i

export const bareText = (word: Word | undefined): string => (word?.[0]?.kind === 'bare' ? word[0].text : '')
export const operatorText = (word: Word | undefined): string => (word?.[0]?.kind === 'operator' ? word[0].text : '')

/** Reads PowerShell into pipelines of words, with brackets nested. It never rejects, and says when it had to guess. */
export function parsePowerShell(source: string): { statements: Statement[]; malformed: boolean } {
  // PowerShell takes typographic quotes and dashes for plain ones.
  const plain = source.replace(/[‘-‛]/g, "'").replace(/[“-„]/g, '"').replace(/[–-―]/g, '-').replaceAll('\r', '\n')
  const parser = new Parser(plain)
  return { statements: parser.statements(), malformed: parser.malformed }
}

class Parser {
  malformed = false
  readonly #source: string
  #at = 0
  #depth = 0

  constructor(source: string) {
    this.#source = source
  }

  statements(closer?: string, opener?: string): Statement[] {
    if (++this.#depth > LIMITS.depth) throw new LimitExceeded('depth')
    const statements: Statement[] = []
    let piped = false
    for (;;) {
      this.#match(BLANK)
      const next = this.#source[this.#at]
      if (next === undefined || next === closer) {
        this.malformed ||= next !== closer
        this.#at++
        this.#depth--
        return statements
      }
      if (this.#match(END)) continue
      if (next === '|' || next === ')' || next === '}') {
        this.malformed ||= next !== '|'
        piped = next === '|'
        this.#at++
        continue
      }
      const element = this.#element(closer, { keyed: opener === '@{', piped })
      const pipeline = piped ? statements.at(-1) : undefined
      if (pipeline) pipeline.push(element)
      else statements.push([element])
      piped = false
    }
  }

  /** `keyed` is true in a table, where an element starts with its key. */
  #element(closer: string | undefined, { keyed, piped }: { keyed: boolean; piped: boolean }): Element {
    const words: Element = []
    let start = 0
    let expression = keyed
    for (;;) {
      this.#match(BLANK)
      const next = this.#source[this.#at]
      const isConstruct = !piped && KEYWORDS.test(bareText(words[start]))
      if (next === '\n' && isConstruct && this.#match(/\s+(?=\{)/y)) continue
      if (next === '\n' && /^(?:,|\+|.{0,2}=)$/.test(operatorText(words.at(-1)))) {
        this.#at++
        continue
      }
      if (next === undefined || next === closer || ';\n|)}'.includes(next) || this.#source.startsWith('&&', this.#at))
        return words
      // After `--%` the rest of the line is passed on as it stands.
      const verbatim = this.#match(/--%([^\n|]*)/y)?.[1]?.match(/\S+/g)
      if (verbatim) return [...words, ...verbatim.map((text): Word => [{ kind: 'quoted', text }])]
      const first = words.length === start
      if (first && !(keyed && start === 0)) expression = this.#looksAt(STARTS_EXPRESSION) || closer === ']'
      const operator =
        (next === ',' || next === '&' ? this.#source[this.#at++] : undefined) ??
        (this.#match(REDIRECT) ?? (expression ? this.#match(ARITHMETIC) : undefined))?.[0]
      // Anywhere but first, `&` sends the command to the background.
      if (operator === '&' && !first) return words
      const word: Word = operator ? [{ kind: 'operator', text: operator }] : this.#word(expression)
      words.push(word)
      // A command may follow an assignment, or the `in` of a loop.
      if (operator?.endsWith('=') || (expression && bareText(word).toLowerCase() === 'in')) start = words.length
      if (word.at(-1)?.kind === 'group' && [word, words.at(-2)].some((head) => /^param$/i.test(bareText(head))))
        return words
      if (word.at(-1)?.kind === 'block' && !piped && KEYWORDS.test(bareText(words[start]))) return words
    }
  }

  #word(expression: boolean): Word {
    const pieces: Word = []
    for (;;) {
      const piece = this.#piece(expression, pieces.at(-1))
      if (!piece) break
      pieces.push(piece)
      // An argument that starts with a quote ends with it: `"a"b` is two.
      const closesQuote = !expression && piece.kind === 'string' && pieces.length === 1 && !this.#looksAt(/\.\w/y)
      if (piece.kind === 'block' || closesQuote) break
    }
    return pieces.length > 0 ? pieces : [{ kind: 'bare', text: this.#source[this.#at++] ?? '' }]
  }

  #piece(expression: boolean, before: Piece | undefined): Piece | undefined {
    const openers = before && before.kind !== 'type' ? /\$?\(|\{/y : /[$@]?\(|@?\{/y
    const opener = this.#match(openers)?.[0] as keyof typeof GROUPS | undefined
    if (opener) return { kind: GROUPS[opener], body: this.statements(opener.endsWith('(') ? ')' : '}', opener) }
    const here = before ? undefined : this.#match(/@(['"])[ \t]*\n/y)?.[1]
    if (here) return this.#string(`\n${here}@`, here)
    const quote = this.#match(/['"]/y)?.[0]
    if (quote) return this.#string(quote, quote)
    const splat = before ? undefined : this.#match(/@(\w+)(?![\w/])/y)?.[1]
    if (splat) return { kind: 'splat', text: splat }
    const variable = this.#variable()
    if (variable) return variable
    if (this.#source[this.#at] === '[' && (expression || before?.kind === 'variable')) {
      const type = !before || before.kind === 'type' ? this.#match(TYPE)?.[1] : undefined
      if (type) return { kind: 'type', text: type }
      this.#at++
      return { kind: 'index', body: this.statements(']') }
    }
    const escaped = this.#match(/`([^\n])|(\$)/y)
    if (escaped) return { kind: before ? 'quoted' : 'bare', text: escaped[1] ?? '$' }
    const text = this.#match(expression ? EXPRESSION_TEXT : ARGUMENT_TEXT)?.[0]
    return text === undefined ? undefined : { kind: 'bare', text }
  }

  #variable(): Piece | undefined {
    const found = this.#match(VARIABLE)
    return found && { kind: 'variable', text: found[1] ?? found[2] ?? '' }
  }

  #string(closer: string, quote: string): Piece {
    const expands = quote === '"'
    const pieces: Piece[] = []
    const add = (text: string): number => pieces.push({ kind: 'quoted', text })
    // An empty here-string's closer shares its line break with the opener.
    if (closer.length > 1 && this.#source.startsWith(closer, this.#at - 1)) this.#at--
    while (this.#at < this.#source.length) {
      if (this.#source.startsWith(closer, this.#at)) {
        this.#at += closer.length
        if (closer.length > 1 || this.#source[this.#at] !== closer) return { kind: 'string', pieces }
        add(this.#source[this.#at++] ?? '')
      } else if (expands && this.#match(/\$\(/y)) pieces.push({ kind: 'group', body: this.statements(')') })
      else {
        const variable = expands ? this.#variable() : undefined
        const escaped = expands && !variable ? this.#match(/`([\s\S])/y)?.[1] : undefined
        if (variable) pieces.push(variable)
        else if (escaped) add(ESCAPES[escaped] ?? escaped)
        else add(this.#match(/[\s\S][^'"`$\n]*/y)?.[0] ?? '')
      }
    }
    this.malformed = true
    return { kind: 'string', pieces }
  }

  #looksAt(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at
    return pattern.test(this.#source)
  }

  #match(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at
    const found = pattern.exec(this.#source)
    if (found) this.#at = pattern.lastIndex
    return found ?? undefined
  }
}
