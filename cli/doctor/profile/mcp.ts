import { existsSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { isExpression } from '../../../lib/yaml.ts'
import type { Check } from '../../health/check.ts'
import { findOnPath, isProgram } from '../../os/search-path.ts'
import { valueAt } from '../../profile/keys.ts'
import { enabledRowsOf, keyOrigin, type Row, textAt } from '../../profile/layers.ts'
import { fileLineText } from '../../profile/problem.ts'
import { dshEnvironment } from '../../runtime/dsh.ts'
import { type Answer, orPass, warn } from '../../terminal/findings.ts'
import type { BootedContext, ProfileContext } from '../context.ts'

function whyNoServer(row: Row, { dsh, home }: ProfileContext): Answer | undefined {
  const [command, cwd] = [textAt(row, 'command'), textAt(row, 'cwd')]
  const fault = (key: string, cause: string, fix: string) =>
    warn(
      `${fileLineText(keyOrigin(row, [key]) ?? row.origin)}: the MCP server of row ${row.id} gives no tools, because ${cause}.`,
      fix,
    )
  if (cwd && isAbsolute(cwd) && !existsSync(cwd))
    return fault('cwd', `its folder ${cwd} does not exist`, 'Correct "cwd".')
  // A relative path starts wherever dsh is started.
  if (!command || (/[\\/]/.test(command) && !isAbsolute(command))) return undefined
  const ownPath = valueAt(row.entry.config, ['env', 'PATH'])
  const env = {
    ...(dsh ? dshEnvironment(dsh, home, []) : process.env),
    ...(typeof ownPath === 'string' && { PATH: ownPath }),
  }
  // Windows adds the extension, unless the name has one.
  const name = process.platform === 'win32' ? command.replace(/\.(?:exe|cmd|bat|com)$/i, '') : command
  const isFound = isAbsolute(command)
    ? ['', '.exe', '.cmd'].some((ending) => isProgram(command + ending))
    : findOnPath(name, env).length > 0
  if (isFound) return undefined
  // Whatever follows the program's name may be a key.
  const [program, ...words] = isAbsolute(command) && !/ -/.test(command) ? [command] : command.split(' ')
  if (words.length > 0)
    return fault('command', `"command" holds more than the program ${program}`, 'Move the rest to "args".')
  return fault('command', `there is no program ${program}`, 'Install it, or give its full path.')
}

/** The trial boot runs in an empty folder, where a server that is named by a relative path cannot start. */
function needsWorkspace(row: Row): boolean {
  const words = [textAt(row, 'command'), textAt(row, 'cwd'), valueAt(row.entry.config, ['args'])].flat()
  const isRelativePath = (word: string) => !isAbsolute(word) && (word.startsWith('.') || existsSync(word))
  return words.some((word) => typeof word === 'string' && isRelativePath(word))
}

function whyNoTools(row: Row, tools: readonly string[]): Answer | undefined {
  const name = textAt(row, 'serverName')
  const isJudged = name && tools.length > 0 && !isExpression(row.entry.disabled) && !needsWorkspace(row)
  if (!isJudged || tools.some((tool) => tool.startsWith(`mcp__${name}__`))) return undefined
  return warn(
    `${fileLineText(row.origin)}: the MCP server of row ${row.id} gave no tools when dsh booted.`,
    'Run its command, or open its address, to see why. With "failOnStartupError: true" in its config, dsh reports it.',
  )
}

/** dsh says nothing of a server that does not start. */
export const mcp: Check<BootedContext> = {
  id: 'mcp',
  run(context) {
    const rows = enabledRowsOf(context.profile, 'dsh-mcp-client')
    const tools = context.probe?.evidence?.tools ?? []
    const faults = rows.flatMap((row) => whyNoServer(row, context) ?? whyNoTools(row, tools) ?? [])
    return rows.length > 0 ? orPass(faults, 'No MCP server is known to be missing.') : []
  },
}
