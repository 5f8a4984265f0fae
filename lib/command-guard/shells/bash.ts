import {
  type AndOr,
  type Assignment,
  type Command,
  type CompoundList,
  type ParsedScript,
  type PipelineNode,
  parse,
  type Redirection,
  type Statement,
  type TestExpression,
} from 'unbash'
import type { Certain } from '../actions.ts'
import type { AnalysisState } from '../analysis-state.ts'
import { Call } from '../call.ts'
import { LIMITS, LimitExceeded } from '../limits.ts'
import { recordTest } from '../programs/builtins.ts'
import { judgeCall } from '../programs/index.ts'
import { joined, type Output, type Scope, type Values } from '../scope.ts'
import { captured } from '../tokens.ts'
import { someName, unknown } from '../words.ts'
import { Expander } from './bash-words.ts'
import { reparseMalformed } from './reparse-malformed.ts'

type Node = Statement['command'] | CompoundList

const nameOf = (node: Node | undefined): string => (node?.type === 'Command' && node.name?.value) || ''

/** The parser takes seconds to give up on a long run of opening brackets. */
function checkBrackets(source: string): void {
  let open = 0
  for (const [bracket] of source.matchAll(/[()]/g)) {
    open = bracket === '(' ? open + 1 : Math.max(0, open - 1)
    if (open > LIMITS.brackets) throw new LimitExceeded('brackets')
  }
}

export function runBash(state: AnalysisState, source: string, scope: Scope, stdin: Output): Output {
  if (source.length > LIMITS.brackets) checkBrackets(source)
  const walk = new BashWalk(state)
  const output = walk.script(parse(source), scope, stdin)
  if (walk.malformed) reparseMalformed(state, 'bash', source, scope)
  return output
}

/** Follows a bash syntax tree as the shell would, taking every branch, and hands each simple command on. */
class BashWalk {
  malformed = false
  readonly #state: AnalysisState
  readonly #words: Expander

  constructor(state: AnalysisState) {
    this.#state = state
    this.#words = new Expander(state, (script, scope) => {
      // The parser reads the text again at each level of nesting.
      state.charge(script.end - script.pos)
      return captured(state, () => this.script(script, scope.fork(), undefined))
    })
  }

  script(script: ParsedScript, scope: Scope, stdin: Output): Output {
    const output = this.#state.nested(() => this.#statements(script.commands, scope, stdin))
    if (script.errors?.some(({ message }) => message.startsWith('maximum '))) throw new LimitExceeded('depth')
    if (script.errors?.length) this.malformed = true
    return output
  }

  #statements(statements: readonly Statement[], scope: Scope, stdin: Output): Output {
    const start = this.#state.certain
    const run = ({ command, background }: Statement): Output => {
      this.#forgetSuccessSince(start)
      return background ? this.#perhaps(command, scope.fork(), stdin) : this.#node(command, scope, stdin)
    }
    return joined(statements.map(run))
  }

  /** The shell goes on from here whether or not the commands since `start` succeeded. */
  #forgetSuccessSince({ succeeded }: Certain): void {
    this.#state.certain = { ran: this.#state.certain.ran, succeeded }
  }

  #perhaps(node: Node, scope: Scope, stdin: Output, certain?: Certain): Output {
    return this.#state.perhaps(() => this.#node(node, scope, stdin), certain)
  }

  /** Runs each of several alternatives from the same state. All but the first start from `otherwise`. */
  #either(branches: readonly (Node | undefined)[], scope: Scope, stdin: Output, otherwise?: Certain): Output {
    const forks = branches.map(() => scope.fork())
    const outputs = forks.map((fork, index) => {
      const branch = branches[index]
      return branch ? this.#perhaps(branch, fork, stdin, index > 0 ? otherwise : undefined) : []
    })
    scope.join(forks)
    return joined(outputs)
  }

  /** What follows `||` may set variables, but the shell stays in the folder that success leads to. */
  #fallback(command: Node, scope: Scope, stdin: Output, start: Certain): Output {
    const { cwd } = scope
    this.#either([undefined, command], scope, stdin, start)
    if (scope.cwd !== cwd) this.#state.losesFolder = true
    scope.cwd = cwd
    if (!/^(?:exit|return)$/.test(nameOf(command))) this.#forgetSuccessSince(start)
    return []
  }

  #andOr({ commands, operators }: AndOr, scope: Scope, stdin: Output): Output {
    const state = this.#state
    const start = state.certain
    // As everywhere, a `cd` is taken to succeed.
    const first = commands.findIndex((command) => nameOf(command) !== 'cd')
    let { ran } = start
    const outputs = commands.map((command, at) => {
      if (operators[at - 1] === '||') return this.#fallback(command, scope, stdin, start)
      const output = this.#node(command, scope, stdin)
      if (at <= first || first < 0) ran = state.certain.ran
      return output
    })
    state.certain = { ran, succeeded: state.certain.succeeded }
    return joined(outputs)
  }

  /** Judges `[[ … ]]`, as `[` where it tests one file. */
  #test(expression: TestExpression, scope: Scope): void {
    const negated = expression.type === 'TestNot'
    const test = negated ? expression.operand : expression
    if (test.type !== 'TestUnary') this.#words.visit(expression, scope)
    else {
      const words = [...(negated ? ['!'] : []), test.operator, ...this.#words.values(test.operand, scope)]
      recordTest(new Call(this.#state, 'bash', ['test', ...words], scope))
    }
  }

  #node(node: Node, scope: Scope, stdin: Output): Output {
    switch (node.type) {
      case 'Command':
        return this.#command(node, scope, stdin)
      case 'CompoundList':
        return this.#state.nested(() => this.#statements(node.commands, scope, stdin))
      case 'Pipeline':
        return this.#pipeline(node.commands, scope, stdin)
      case 'AndOr':
        return this.#andOr(node, scope, stdin)
      case 'Subshell':
      case 'Coproc':
        return this.#node(node.body, scope.fork(), stdin)
      case 'BraceGroup':
        return this.#node(node.body, scope, stdin)
      case 'Redirected': {
        const call = Call.add(this.#state, 'bash', [], scope)
        const output = this.#node(node.command, scope, redirectInput(this.#words, node.redirects, call, stdin))
        return redirectOutput(this.#words, node.redirects, call, output)
      }
      case 'If': {
        const start = this.#state.certain
        this.#node(node.clause, scope, stdin)
        for (const { clause } of node.elif) this.#perhaps(clause, scope, stdin, start)
        const branches = [node.then, ...node.elif.map((branch) => branch.then), node.else]
        const output = this.#either(branches, scope, stdin, start)
        this.#forgetSuccessSince(start)
        return output
      }
      case 'TestCommand':
        this.#test(node.expression, scope)
        return []
      case 'Case':
        this.#words.values(node.word, scope)
        for (const pattern of node.items.flatMap((item) => item.pattern)) this.#words.values(pattern, scope)
        return this.#either([...node.items.map((item) => item.body), undefined], scope, stdin)
      case 'While':
        this.#node(node.clause, scope, stdin)
        return this.#perhaps(node.body, scope, stdin)
      case 'For':
      case 'Select': {
        const items = node.wordlist?.flatMap((word) => this.#words.fields(word, scope)) ?? scope.positional
        const outputs = (items?.length ? items : [unknown(`$${node.name.value}`)]).map((item) => {
          this.#state.charge(node.body.end - node.body.pos)
          scope.set(node.name.value, [item])
          return this.#perhaps(node.body, scope, stdin)
        })
        return joined(outputs)
      }
      case 'ArithmeticFor':
        for (const sum of [node.initialize, node.test, node.update]) if (sum) this.#words.visit(sum, scope)
        if (node.initialize?.type === 'ArithmeticBinary' && node.initialize.left.type === 'ArithmeticWord') {
          scope.set(node.initialize.left.value, [someName('number')])
        }
        return this.#perhaps(node.body, scope, stdin)
      case 'Function':
        this.#state.defineFunction('bash', node.name.value, scope, (args, caller, input) => {
          this.#state.charge(node.end - node.pos)
          const inner = caller.fork()
          inner.positional = args
          const output = this.#node(node.body, inner, input)
          caller.join([inner, caller.fork()])
          return output
        })
        return []
      default:
        this.#words.visit(node, scope)
        return []
    }
  }

  #pipeline(commands: readonly PipelineNode[], scope: Scope, stdin: Output): Output {
    const first = nameOf(commands[0])
    if (this.#state.running.has(first) && first === nameOf(commands[1]))
      Call.add(this.#state, 'bash', [first], scope).stop('fork-bomb', first)
    const start = this.#state.certain
    let flowing = stdin
    for (const command of commands) flowing = this.#node(command, commands.length > 1 ? scope.fork() : scope, flowing)
    this.#forgetSuccessSince(start)
    return flowing
  }

  #command(node: Command, scope: Scope, stdin: Output): Output {
    const words = node.name ? [...this.#words.fields(node.name, scope)] : []
    for (const argument of node.suffix) {
      if (argument.type === 'Word') for (const field of this.#words.fields(argument, scope)) words.push(field)
      else if (argument.type === 'Assignment') words.push(`${argument.name}=${this.#assign(argument, scope).join(' ')}`)
    }
    // An empty unquoted expansion leaves no word behind.
    while (words[0] === '') words.shift()
    const own = node.prefix.length > 0 && node.name && words[0] !== 'read' ? scope.fork() : scope
    const settings: string[] = []
    for (const prefix of node.prefix) {
      if (prefix.type !== 'Assignment') continue
      if (node.name || this.#state.exportsAll) this.#state.unexported.delete(prefix.name)
      else if (!scope.get(prefix.name)) this.#state.unexported.add(prefix.name)
      settings.push(this.#assign(prefix, own)[0] ?? '')
    }
    const { redirects } = node
    if (words.length === 0 && redirects.length === 0) return []
    scope.lastWord = words.at(-1)
    const call = Call.add(this.#state, 'bash', words, own)
    if (settings.length > 0) call.sendsToUrls(settings)
    call.stdin = redirectInput(this.#words, redirects, call, stdin)
    const output = words.length > 0 ? judgeCall(call) : call.stdin
    return redirectOutput(this.#words, redirects, call, output)
  }

  #assign({ name, value, append, index }: Assignment, scope: Scope): Values {
    const earlier = scope.get(name)
    let values: Values
    if (value.type === 'ArrayValue') values = value.elements.flatMap((element) => this.#words.fields(element, scope))
    else values = this.#words.values(value, scope)
    if (index) this.#words.values(index, scope)
    if (earlier && (index || (append && value.type === 'ArrayValue')))
      values = this.#state.spend([...earlier, ...values])
    else if (earlier && append) values = this.#state.product(earlier, values)
    scope.set(name, values)
    return values
  }
}

/** Judges what a command reads by redirection, and returns its standard input. */
function redirectInput(words: Expander, redirects: readonly Redirection[], call: Call, stdin: Output): Output {
  let input = stdin
  const { scope } = call
  for (const redirect of redirects) {
    if (redirect.type === 'HereDoc') {
      input = redirect.body.parts ? words.parts(redirect.body.parts, scope) : [redirect.body.text]
    } else if (redirect.target && redirect.type === 'HereString') input = words.values(redirect.target, scope)
    else if (redirect.target && redirect.operator === '<') {
      const files = words.values(redirect.target, scope)
      call.touch('read', files)
      input = files[0] === undefined ? undefined : call.contentOf(files[0])
    }
  }
  return input
}

/** Judges what a command writes by redirection, and returns what is left of its output. */
function redirectOutput(words: Expander, redirects: readonly Redirection[], call: Call, output: Output): Output {
  let remaining = output
  for (const redirect of redirects) {
    if (redirect.type !== 'Redirect' || !redirect.target || !redirect.operator.includes('>')) continue
    const isStdout = redirect.descriptor?.type !== 'FileDescriptor' || redirect.descriptor.value === 1
    for (const target of words.values(redirect.target, call.scope)) {
      const socket = /^\/dev\/(?:tcp|udp)\/([^/]+)/.exec(target)?.[1]
      if (socket) call.sendsTo(socket)
      else if (redirect.operator !== '>&' || !/^\d*-?$/.test(target)) {
        call.save(target, isStdout ? output : undefined, redirect.operator.endsWith('>>') ? 'append' : 'write')
      }
    }
    if (isStdout) remaining = []
  }
  return remaining
}
