/** Ruby and PHP are close enough to Perl for what the guard looks for. */
export type Syntax = 'python' | 'javascript' | 'perl'

export interface CodeToken {
  /** A `template` is text in backticks. */
  kind: 'name' | 'string' | 'template' | 'symbol'
  text: string
}

const LINE_STRINGS = String.raw`"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?`
const TEMPLATE = '`(?:[^`\\\\]|\\\\[^])*`?'
const REGEXP = String.raw`(?<=[=(,:!&|] ?)/(?![*/])(?:[^/\\\n]|\\.){1,200}/`

const lexer = (ignored: string, strings: string): RegExp =>
  new RegExp(`(${ignored})|(${strings})|([\\w$@]+)|\\S|\\n`, 'g')

const LEXERS: Record<Syntax, RegExp> = {
  python: lexer('#.*', `[rbfRBF]{0,2}(?:"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|${LINE_STRINGS})`),
  javascript: lexer(String.raw`//.*|/\*[^]*?(?:\*/|$)|${REGEXP}`, `${LINE_STRINGS}|${TEMPLATE}`),
  perl: lexer(String.raw`(?<!\S)#.*`, `${LINE_STRINGS}|${TEMPLATE}|<[/~][^<>\\s]*>`),
}

function contentOf(literal: string): string {
  const [, prefix = '', quote = ''] = /^([a-z]*)("""|'''|.)/i.exec(literal) ?? []
  const isClosed = literal.endsWith(quote) || quote === '<'
  const content = literal.slice(prefix.length + quote.length, isClosed ? -quote.length : undefined)
  return /r/i.test(prefix) ? content : content.replace(/\\([\\'"])/g, '$1')
}

/** Splits code just far enough to tell calls from the strings and comments that only mention them. */
export function codeTokens(code: string, syntax: Syntax): CodeToken[] {
  const tokens: CodeToken[] = []
  for (const [text, ignored, literal, name] of code.matchAll(LEXERS[syntax])) {
    if (literal) tokens.push({ kind: literal.startsWith('`') ? 'template' : 'string', text: contentOf(literal) })
    else if (ignored && /^\/[^/*]/.test(ignored)) tokens.push({ kind: 'string', text: '' })
    else if (!ignored) tokens.push({ kind: name ? 'name' : 'symbol', text })
  }
  return tokens
}
