import type { Call, Program, Programs } from '../call.ts'
import { judgeSnippet } from '../code/snippet.ts'
import type { Syntax } from '../code/tokens.ts'
import { lastName } from '../paths/resolve.ts'
import { isIn } from '../tables.ts'
import { DOWNLOADED } from '../words.ts'
import { harnessProgram } from './dsh.ts'

/** Scripts that are really command-line tools with tables of their own. */
const TOOL_SCRIPTS = 'manage.py artisan console rails rake'

export function runCode(call: Call, code: string | undefined, syntax: Syntax): void {
  call.unclear()
  if (code) call.keepFromWebApp(code)
  if (code?.startsWith(DOWNLOADED)) call.stop('remote-script', call.program)
  else if (code) judgeSnippet(call, code, syntax)
}

/** `inline` names the options that carry code; `valued` the others that take a value. */
function interpreter(syntax: Syntax, inline: string[], valued = ''): Program {
  const known = `${inline.join(' ')} ${valued}`
  return (call) => {
    // What follows `-m module` belongs to the module. In `-i.bak` the rest of the word is a suffix.
    const module = syntax === 'python' ? call.args.slice(0, 4).indexOf('-m') : -1
    if (module >= 0) return call.run(call.args.slice(module + 1))
    const options = call.options(
      known,
      true,
      call.args.map((word) => word.replace(/^(-[plnaw0-7]*i)\..*/, '$1')),
    )
    const operands = options.operands.slice(Number(options.operands[0] === 'run'))
    if (options.has('--version', '--check', '--test', '--help')) return undefined
    if (options.has(...inline)) {
      if (syntax === 'perl') call.touch(options.has('-i') ? 'write' : 'read', operands)
      return runCode(call, options.values(...inline).join('\n'), syntax)
    }
    const [script = call.stdin && '-', ...args] = operands
    if (script === undefined) return undefined
    if (script === 'eval' && call.program === 'deno') return runCode(call, args.at(-1), syntax)
    const tool = harnessProgram(script) ?? (isIn(TOOL_SCRIPTS, lastName(script)) ? script : undefined)
    if (tool) return call.run([tool, ...args])
    // `bun install` and `deno fmt` are subcommands, not scripts.
    if (/^[a-z:]+$/.test(script) && /^(?:bun|deno)$/.test(call.program)) return undefined
    return runCode(call, call.script(script), syntax)
  }
}

export const INTERPRETERS: Programs = {
  'python py pypy': interpreter('python', ['-c'], '-W -X'),
  'node nodejs tsx ts-node bun deno': interpreter(
    'javascript',
    ['-e', '--eval', '-p', '--print', '-pe'],
    '-r --require --import --loader --input-type',
  ),
  'rscript lua': interpreter('python', ['-e']),
  perl: interpreter('perl', ['-e', '-E'], '-M -I'),
  ruby: interpreter('perl', ['-e'], '-r -I'),
  php: interpreter('perl', ['-r'], '-d -S -t -l'),
}
