import {
  type Assignment,
  type Command,
  type CompoundList,
  type ParsedScript,
  type PipelineNode,
  parse,
  type Redirection,
  type Statement,
} from 'unbash'
import type { AnalysisState } from '../analysis-state.ts'
import { Call } from '../call.ts'
import { LIMITS, LimitExceeded } from '../limits.ts'
import { judgeCall } from '../programs/index.ts'
import { joined, type Output, type Scope, type Values } from '../scope.ts'
import { captured } from '../tokens.ts'
import { someName, unknown } from '../words.ts'
import { Expander } from './bash-words.ts'
import { reparseMalformed } from './reparse-malformed.ts'

type Node = Statement['command'] | CompoundList

const nameOf = (node: PipelineNode | undefined): string => (node?.type === 'Command' && node.name?.value) || ''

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
    const run = ({ command, background }: Statement) => this.#node(command, background ? scope.fork() : scope, stdin)
    return joined(statements.map(run))
  }

  /** Runs each of several alternatives from the same state. */
  #either(branches: readonly (Node | undefined)[], scope: Scope, stdin: Output): Output {
    const forks = branches.map(() => scope.fork())
    const outputs = forks.map((fork, index) => (branches[index] ? this.#node(branches[index], fork, stdin) : []))
    scope.join(forks)
    return joined(outputs)
  }

  /** What follows `||` may set variables, but the shell stays in the folder that success leads to. */
  #after(operator: string | undefined, command: Node, scope: Scope, stdin: Output): Output {
    if (operator !== '||') return this.#node(command, scope, stdin)
    const { cwd } = scope
    this.#either([command, undefined], scope, stdin)
    scope.cwd = cwd
    return []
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
        return joined(node.commands.map((command, at) => this.#after(node.operators[at - 1], command, scope, stdin)))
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
      case 'If':
        for (const { clause } of [node, ...node.elif]) this.#node(clause, scope, stdin)
        return this.#either([node.then, ...node.elif.map((branch) => branch.then), node.else], scope, stdin)
      case 'Case':
        this.#words.values(node.word, scope)
        for (const pattern of node.items.flatMap((item) => item.pattern)) this.#words.values(pattern, scope)
        return this.#either([...node.items.map((item) => item.body), undefined], scope, stdin)
      case 'While':
        this.#node(node.clause, scope, stdin)
        return this.#node(node.body, scope, stdin)
      case 'For':
      case 'Select': {
        const items = node.wordlist?.flatMap((word) => this.#words.fields(word, scope)) ?? scope.positional
        const outputs = (items?.length ? items : [unknown(`$${node.name.value}`)]).map((item) => {
          this.#state.charge(node.body.end - node.body.pos)
          scope.set(node.name.value, [item])
          return this.#node(node.body, scope, stdin)
        })
        return joined(outputs)
      }
      case 'ArithmeticFor':
        for (const sum of [node.initialize, node.test, node.update]) if (sum) this.#words.visit(sum, scope)
        if (node.initialize?.type === 'ArithmeticBinary' && node.initialize.left.type === 'ArithmeticWord') {
          scope.set(node.initialize.left.value, [someName('number')])
        }
        return this.#node(node.body, scope, stdin)
      case 'Function':
        // A persistent shell could call it in a later command, where we no longer know its body.
        this.#state.unclear = true
        this.#state.routines.set(node.name.value, (args, caller, input) => {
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
    let flowing = stdin
    for (const command of commands) flowing = this.#node(command, commands.length > 1 ? scope.fork() : scope, flowing)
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
