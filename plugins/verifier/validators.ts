import type { ShellRun } from '../../lib/dsh/shell.ts'
import { commandLine } from '../../lib/operator/command-line.ts'
import { withinTime } from '../../lib/time-limit.ts'
import { messageOf, sha256 } from '../../lib/values.ts'
import { stampOf } from './changes.ts'
import type { Validator, ValidatorOf, VerifierConfig } from './config.ts'
import { decode, type FileScope, locate, readBytes, withUnixLines } from './files.ts'
import { type CheckResult, crashed, error, fail, isCheckResult, pass, unavailable } from './result.ts'

/** All that a validator may touch. */
export interface ValidatorScope extends FileScope, Pick<VerifierConfig, 'commandTimeoutMs' | 'matchTimeoutMs'> {
  reply(): string
  /** Absent where commands are off. */
  runCommand?: (command: string, workdir: string) => Promise<ShellRun>
}

type CommandValidator = ValidatorOf<'command-exit' | 'test-suite'>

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

export async function checkCommand(validator: CommandValidator, scope: ValidatorScope): Promise<CheckResult> {
  const { runCommand, commandTimeoutMs } = scope
  if (!runCommand) return unavailable('COMMANDS_OFF', 'commands run only with supreme-verifier.allowCommands.')
  const folder = await locate(validator.cwd, scope)
  if (isCheckResult(folder)) return folder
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

type ContentValidator = ValidatorOf<'exact-text' | 'regex' | 'json-parse' | 'json-schema' | 'file-hash'>

const inTime = (timeoutMs: number, check: () => CheckResult): CheckResult =>
  withinTime(timeoutMs, check) ??
  error('MATCH_TIMEOUT', `no answer within supreme-verifier.matchTimeoutMs (${timeoutMs}).`)

function checkText(text: string, expected: string): CheckResult {
  const linesOf = (whole: string) => whole.replace(/\n$/, '').split('\n')
  const found = linesOf(text)
  const wanted = linesOf(withUnixLines(expected))
  const longer = found.length > wanted.length ? found : wanted
  const at = longer.findIndex((_, index) => found[index] !== wanted[index])
  if (at < 0) return pass('the text is as expected.')
  const shown = (line: string | undefined) => (line === undefined ? 'the end of the text' : JSON.stringify(line))
  return fail('TEXT_MISMATCH', `line ${at + 1} should be ${shown(wanted[at])}.`)
}

const checkPattern = (text: string, pattern: RegExp): CheckResult =>
  pattern.test(text) ? pass(`it matches ${pattern}.`) : fail('REGEX_MISMATCH', `nothing matches ${pattern}.`)

const checkHash = (found: string, expected: string): CheckResult =>
  found === expected.toLowerCase()
    ? pass('the hash is as expected.')
    : fail('HASH_MISMATCH', `its SHA-256 is ${found}.`)

function parseJson(text: string): { value: unknown } | CheckResult {
  try {
    return { value: JSON.parse(text) }
  } catch (cause) {
    return fail('JSON_INVALID', messageOf(cause))
  }
}

async function checkContent(validator: ContentValidator, bytes: Buffer, timeoutMs: number): Promise<CheckResult> {
  if (validator.type === 'file-hash') return checkHash(sha256(bytes), validator.sha256)
  const decoded = decode(bytes)
  if (isCheckResult(decoded)) return decoded
  const { text } = decoded
  if (validator.type === 'exact-text') return checkText(text, validator.expected)
  if (validator.type === 'regex') {
    return inTime(timeoutMs, () => checkPattern(text, new RegExp(validator.pattern, validator.flags)))
  }
  const parsed = parseJson(text)
  if (isCheckResult(parsed)) return parsed
  if (validator.type === 'json-parse') return pass('it is valid JSON.')
  const { checkSchema } = await import('./json-schema.ts')
  return inTime(timeoutMs, () => checkSchema(parsed.value, validator.schema, validator.assertFormats))
}

type ArtifactValidator = Exclude<Validator, CommandValidator>

/** A file or a reply, read once, so that the hash is of exactly what gets judged. */
interface Artifact {
  hash: string | undefined
  judge(): Promise<CheckResult>
}

const unreadable = (result: CheckResult): Artifact => ({ hash: undefined, judge: async () => result })

async function open(validator: ArtifactValidator, scope: ValidatorScope): Promise<Artifact> {
  const { path } = validator
  if (validator.type === 'file-exists') {
    const found = await locate(validator.path, scope)
    if (isCheckResult(found)) return unreadable(found)
    // A folder or a file past the read limit exists all the same.
    const bytes = await readBytes(validator.path, scope)
    return {
      hash: sha256(isCheckResult(bytes) ? stampOf(found.stats) : bytes),
      judge: async () => pass(`${path} exists.`),
    }
  }
  const bytes = path === undefined ? Buffer.from(scope.reply()) : await readBytes(path, scope)
  if (isCheckResult(bytes)) return unreadable(bytes)
  return {
    hash: sha256(bytes),
    async judge() {
      const result = await checkContent(validator, bytes, scope.matchTimeoutMs).catch(crashed)
      return { ...result, detail: `${path ?? 'the reply'}: ${result.detail}` }
    },
  }
}

export const openArtifact = (validator: ArtifactValidator, scope: ValidatorScope): Promise<Artifact> =>
  open(validator, scope).catch((cause) => unreadable(crashed(cause)))
