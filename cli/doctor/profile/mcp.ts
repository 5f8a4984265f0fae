import { existsSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import type { Check } from '../../health/check.ts'
import { findOnPath, isProgram } from '../../os/search-path.ts'
import { valueAt } from '../../profile/keys.ts'
import { enabledRowsOf, keyOrigin, type Row, textAt } from '../../profile/layers.ts'
import { fileLineText } from '../../profile/problem.ts'
import { dshEnvironment } from '../../runtime/dsh.ts'
import { type Answer, orPass, warn } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'

function whyNoServer(row: Row, { dsh, home }: ProfileContext): Answer | [] {
  const [command, cwd] = [textAt(row, 'command'), textAt(row, 'cwd')]
  const fault = (key: string, cause: string, fix: string) =>
    warn(
      `${fileLineText(keyOrigin(row, [key]) ?? row.origin)}: the MCP server of row ${row.id} gives no tools, because ${cause}.`,
      fix,
    )
  if (cwd && isAbsolute(cwd) && !existsSync(cwd))
    return fault('cwd', `its folder ${cwd} does not exist`, 'Correct "cwd".')
  // A relative path starts wherever dsh is started.
  if (!command || (/[\\/]/.test(command) && !isAbsolute(command))) return []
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
  if (isFound) return []
  // Whatever follows the program's name may be a key.
  const [program, ...words] = isAbsolute(command) && !/ -/.test(command) ? [command] : command.split(' ')
  if (words.length > 0)
    return fault('command', `"command" holds more than the program ${program}`, 'Move the rest to "args".')
  return fault('command', `there is no program ${program}`, 'Install it, or give its full path.')
}

/** dsh says nothing of a server that does not start. */
export const mcp: Check<ProfileContext> = {
  id: 'mcp',
  run(context) {
    const rows = enabledRowsOf(context.profile, 'dsh-mcp-client').filter((row) => textAt(row, 'transport') === 'stdio')
    const faults = rows.flatMap((row) => whyNoServer(row, context))
    return rows.length > 0 ? orPass(faults, 'The program of each MCP server is there.') : []
  },
}
