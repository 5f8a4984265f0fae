import { inspect } from 'node:util'
import { dshHome } from '../lib/store/locations.ts'
import { withoutWorkflowCommands } from '../lib/text.ts'
import { codeOf, messageOf } from '../lib/values.ts'
import { VERSION } from '../lib/vocabulary.ts'
import { type CommandLine, parseCommandLine } from './arguments.ts'
import type { Invocation, Outcome } from './command.ts'
import { help } from './help.ts'
import { loadBundle } from './os/bundles.ts'
import { isFailure } from './os/failure.ts'
import { writeOutput } from './os/files.ts'
import { type Finding, isFault, jsonOf, renderFindings } from './terminal/findings.ts'
import { createTerminal } from './terminal/terminal.ts'

async function run({ name, operands, flags }: CommandLine): Promise<Outcome> {
  if (flags.version) return { exitCode: 0, text: VERSION, json: { version: VERSION } }
  if (!name || flags.help) return { exitCode: flags.help ? 0 : 2, text: help(name), json: { help: help(name) } }
  const command: { run(invocation: Invocation): Promise<Outcome> } = loadBundle(name)
  const terminal = createTerminal({
    plain: flags['no-color'],
    toFile: Boolean(flags.output),
    verbose: 'verbose' in flags,
  })
  return command.run({ operands, flags, home: dshHome(flags.home), terminal }).finally(() => terminal.working())
}

function asFinding(error: unknown): Finding {
  if (isFailure(error)) return { id: error.step, status: 'fail', detail: error.message, fix: error.fix }
  if (process.env.SUPREME_DEBUG) console.error(withoutWorkflowCommands(inspect(error)))
  const fix = codeOf(error)
    ? 'Check that the path exists, that you may use it and that its disk has room, then run this again.'
    : 'Run this again with SUPREME_DEBUG=1 for the stack trace, and report it.'
  return { id: 'error', status: 'fail', detail: messageOf(error), fix }
}

/** Findings as they may be shown. This comes before any format escapes them, which would disguise a secret. */
function withoutSecrets(findings: Finding[], { flags }: CommandLine): Finding[] {
  const { secretHider }: typeof import('./health/hide-secrets.ts') = loadBundle('hide-secrets')
  const hide = secretHider(dshHome(flags.home))
  return findings.map(({ detail, fix, repair, ...finding }) => ({
    ...finding,
    detail: hide(detail),
    fix: fix && hide(fix),
    repair: repair && { ...repair, summary: hide(repair.summary) },
  }))
}

/** Escaped so, `##[` reads back the same and is no command to GitHub Actions. */
const jsonText = (document: object) => JSON.stringify(document, null, 2).replaceAll('##[', '#\\u0023[')

function print({ exitCode, json, ...outcome }: Outcome, line: CommandLine): void {
  const { name, flags } = line
  let { findings } = outcome
  if (findings && (outcome.quotesDsh || findings.some(isFault))) findings = withoutSecrets(findings, line)
  const text = typeof outcome.text === 'function' ? outcome.text(findings ?? []) : outcome.text
  const checks = findings && { checks: findings.map(jsonOf) }
  const document = { schema: 'supreme/v1', command: name ?? null, ok: exitCode === 0, ...json, ...checks }
  const output = flags.json && json ? jsonText(document) : text
  process.exitCode = exitCode
  if (output === undefined) return
  if (flags.output) writeOutput('--output', flags.output, `${output}\n`)
  // A reader that stops early, such as `head`, is no error.
  else process.stdout.on('error', () => {}).write(`${withoutWorkflowCommands(output)}\n`)
}

async function main(args: string[]): Promise<void> {
  if (process.env.SUPREME_DEBUG) loadBundle<typeof import('./os/stack-traces.ts')>('stack-traces').traceToSources()
  // Until the arguments parse, this guess is all there is to say how a failure should print.
  let line: CommandLine = { name: undefined, operands: [], flags: { json: args.includes('--json') } }
  try {
    line = parseCommandLine(args)
    print(await run(line), line)
  } catch (error) {
    const finding = asFinding(error)
    const { flags } = line
    process.exitCode = 2
    if (flags.json) {
      const output = finding.id === 'output' ? undefined : flags.output
      return print({ exitCode: 2, findings: [finding], json: {} }, { ...line, flags: { ...flags, output } })
    }
    const terminal = createTerminal({ plain: flags['no-color'] })
    console.error(withoutWorkflowCommands(renderFindings(withoutSecrets([finding], line), terminal)))
  }
}

void main(process.argv.slice(2))
