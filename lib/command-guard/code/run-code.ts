import { LIMITS } from '../limits.ts'
import { type Stop, stopOf } from '../stop.ts'
import { type CodeToken, codeTokens } from './tokens.ts'

/** `node:fs` and `fs/promises`, a `file:` or `data:` URL, or a path. */
const MODULES =
  /^(?:node:)?(?:fs|child_process|process|worker_threads|cluster|module|vm|inspector|sqlite|wasi|repl|v8)(?:\/|$)|^(?:file|data):|^[./]/
const PROCESS_MEMBERS =
  /^(?:getBuiltinModule|_?(?:linkedB|b)inding|mainModule|dlopen|kill|exit|abort|chdir|execve|env|report|loadEnvFile)$/

/** The way past the tools that starts at a token, if there is one. */
function reach(tokens: readonly CodeToken[], at: number): string | undefined {
  const text = (offset: number): string => tokens[at + offset]?.text ?? ''
  const isText = (offset: number): boolean => /^(?:string|template)$/.test(tokens[at + offset]?.kind ?? '')
  const name = text(0)
  const isMember = text(-1) === '.' && !/^(?:globalThis|global)$/.test(text(-2))
  if (name === 'getBuiltinModule' || name === 'createRequire') return name
  if (name === 'constructor' && text(1) === '(' && isMember) return name
  if (isMember) return undefined
  if ((name === 'from' || name === 'import') && isText(1)) return MODULES.test(text(1)) ? text(1) : undefined
  if ((name === 'import' || name === 'require') && text(1) === '(') {
    const isLiteral = isText(2) && text(3) === ')' && !text(2).includes('${')
    if (!isLiteral) return `${name}(…)`
    return MODULES.test(text(2)) ? text(2) : undefined
  }
  if (name === 'process' && text(1) === '.') return PROCESS_MEMBERS.test(text(2)) ? `process.${text(2)}` : undefined
  if (/^(?:process|globalThis|global)$/.test(name) && text(1) === '[') return `${name}[…]`
  return (name === 'eval' || name === 'Function') && text(1) === '(' ? name : undefined
}

function expressionsIn(template: string): string[] {
  const [, ...rests] = template.split(/(?<!\\)\$\{/)
  return rests.map((rest) => rest.split('}', 1)[0] ?? '')
}

function firstReach(code: string): string | undefined {
  const tokens = codeTokens(code, 'javascript').filter((token) => token.text !== '\n')
  for (const [at, { kind, text }] of tokens.entries()) {
    const inner = kind === 'template' ? expressionsIn(text) : []
    const found = kind === 'name' ? reach(tokens, at) : inner.map(firstReach).find(Boolean)
    if (found) return found
  }
  return undefined
}

/** Code given to `run_code` runs inside dsh, so what it does with Node's own modules passes no tool and no sandbox. */
export function judgeCode(code: string): Stop | undefined {
  if (code.length > LIMITS.length) return stopOf('too-complex', `length > ${LIMITS.length}`)
  const found = firstReach(code)
  return found === undefined ? undefined : stopOf('run-code', found.replace(/^node:/, ''))
}
