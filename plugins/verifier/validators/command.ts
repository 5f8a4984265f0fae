import type { ShellRun } from '../../../lib/dsh/shell.ts'
import { commandLine } from '../../../lib/operator/command-line.ts'
import type { Validator, ValidatorOf } from '../config.ts'
import { locate } from '../files.ts'
import { error, fail, isVerdict, pass, unavailable, type Verdict } from '../verdict.ts'
import type { Surroundings } from './surroundings.ts'

export type CommandValidator = ValidatorOf<'command-exit' | 'test-suite'>

const SHOWN_LINES = 20

export const isCommand = (validator: Validator): validator is CommandValidator => 'command' in validator

const lastLines = ({ stdout, stderr }: ShellRun) =>
  [stdout, stderr].map(({ text }) => text.trimEnd().split('\n').slice(-SHOWN_LINES).join('\n')).filter(Boolean)

function lineOf({ command, args }: CommandValidator): string {
  const line = (shell: 'posix' | 'powershell') => (args ? commandLine([command, ...args], shell) : command)
  // PowerShell on its own turns every failing exit code into 1.
  const keepExitCode = 'if (-not $?) { exit $(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }) }'
  return process.platform === 'win32' ? `${line('powershell')}\n${keepExitCode}` : line('posix')
}

export async function checkCommand(validator: CommandValidator, surroundings: Surroundings): Promise<Verdict> {
  const { runCommand, commandTimeoutMs } = surroundings
  if (!runCommand) {
    return unavailable('COMMANDS_OFF', 'commands run only in the lab composition, with supreme-verifier.allowCommands.')
  }
  const folder = await locate(validator.cwd, surroundings)
  if (isVerdict(folder)) return folder
  const run = await runCommand(lineOf(validator), folder.realPath)
  const withOutput = (summary: string) => [summary, ...lastLines(run)].join('\n')
  if (run.timedOut) {
    return error(
      'COMMAND_TIMEOUT',
      withOutput(`no end within supreme-verifier.commandTimeoutMs (${commandTimeoutMs}).`),
    )
  }
  if (run.exitCode === null) return error('COMMAND_KILLED', withOutput('a signal ended the command.'))
  if (run.exitCode === validator.expectedExit) return pass(`it exited with ${run.exitCode}.`)
  return fail('EXIT_MISMATCH', withOutput(`it exited with ${run.exitCode}, not ${validator.expectedExit}.`))
}
