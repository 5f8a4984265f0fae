import { createRequire } from 'node:module'
import { dshHome } from '../lib/store/locations.ts'
import { codeOf, messageOf } from '../lib/values.ts'
import { VERSION } from '../lib/vocabulary.ts'
import { type CommandLine, parseCommandLine } from './arguments.ts'
import type { Invocation, Outcome } from './command.ts'
import { help } from './help.ts'
import { isFailure } from './os/failure.ts'
import { writeOutput } from './os/files.ts'
import { type Finding, renderFindings } from './terminal/findings.ts'
import { createTerminal } from './terminal/terminal.ts'

async function run({ name, operands, flags }: CommandLine): Promise<Outcome> {
  if (flags.version) return { exitCode: 0, text: VERSION, json: { version: VERSION } }
  if (!name || flags.help) return { exitCode: name || flags.help ? 0 : 2, text: help(name), json: { help: help(name) } }
  // Each command is its own bundle, so only the one that runs is read.
  const command: { run(invocation: Invocation): Promise<Outcome> } = createRequire(import.meta.url)(`./${name}.cjs`)
  const terminal = createTerminal({ plain: Boolean(flags['no-color'] || flags.output) })
  return command.run({ operands, flags, home: dshHome(flags.home), terminal })
}

function asFinding(error: unknown): Finding {
  if (isFailure(error)) return { id: error.step, status: 'fail', detail: error.message, fix: error.fix }
  if (process.env.SUPREME_DEBUG) console.error(error)
  const fix = codeOf(error)
    ? 'Check that the path exists, that you may use it and that its disk has room, then run this again.'
    : 'Run this again with SUPREME_DEBUG=1 for the stack trace, and report it.'
  return { id: 'error', status: 'fail', detail: messageOf(error), fix }
}

function print({ exitCode, text, json }: Outcome, { name, flags }: CommandLine): void {
  const document = { schema: 'supreme/v1', command: name ?? null, ok: exitCode === 0, ...json }
  const output = flags.json && json ? JSON.stringify(document, null, 2) : text
  process.exitCode = exitCode
  if (output === undefined) return
  if (flags.output) writeOutput('--output', flags.output, `${output}\n`)
  // A reader that stops early, such as `head`, is no error.
  else process.stdout.on('error', () => {}).write(`${output}\n`)
}

async function main(args: string[]): Promise<void> {
  // Until the arguments parse, this guess is all there is to say how a failure should print.
  let line: CommandLine = { name: undefined, operands: [], flags: { json: args.includes('--json') } }
  try {
    line = parseCommandLine(args)
    print(await run(line), line)
  } catch (error) {
    const checks = [asFinding(error)]
    const { json, output } = line.flags
    process.exitCode = 2
    if (!json) return console.error(renderFindings(checks, createTerminal({ plain: Boolean(line.flags['no-color']) })))
    print(
      { exitCode: 2, json: { checks } },
      { ...line, flags: { json, output: checks[0]?.id === 'output' ? undefined : output } },
    )
  }
}

void main(process.argv.slice(2))
