import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { nodeProgram } from '../dsh/line.ts'
import type { Localized } from '../stop-message.ts'
import { launcherPath, packageRoot } from '../store/locations.ts'

export type UserShell = 'posix' | 'powershell' | 'cmd'

/** Of the Windows shells, Git Bash sets MSYSTEM and cmd alone sets PROMPT. */
function userShell(env = process.env, platform = process.platform): UserShell {
  if (platform !== 'win32' || env.MSYSTEM) return 'posix'
  return env.PROMPT ? 'cmd' : 'powershell'
}

const QUOTING: Record<UserShell, { plain: RegExp; quote(word: string): string }> = {
  posix: { plain: /^[\w@%+=:,./-]+$/, quote: (word) => `'${word.replaceAll("'", "'\\''")}'` },
  // PowerShell takes typographic quotes for plain ones, and splits `-a.b`.
  powershell: {
    plain: /^(?:--?[\w-]+|[\w\\/][\w+=:.\\/-]*)$/,
    quote: (word) => `'${word.replace(/['‘-‛]/g, '$&$&')}'`,
  },
  cmd: {
    plain: /^[\w@+:.\\/-]+$/,
    quote: (word) => `"${word.replaceAll('"', '""').replaceAll('%', '"^%"').replace(/\\+$/, '$&$&')}"`,
  },
}

/** One command line that works when pasted into `shell`. */
export function commandLine(words: readonly string[], shell = userShell()): string {
  const { plain, quote } = QUOTING[shell]
  const line = words.map((word) => (plain.test(word) ? word : quote(word))).join(' ')
  return shell === 'powershell' && line.startsWith("'") ? `& ${line}` : line
}

/** A `supreme` command for this home that works from any folder, even where `setup` never ran. */
export function supremeCommand(home: string, ...args: string[]): string {
  const launcher = launcherPath(home)
  if (existsSync(launcher)) return commandLine([launcher, ...args])
  return commandLine([nodeProgram(), join(packageRoot, 'scripts', 'supreme.cjs'), '--home', home, ...args])
}

export const slashCommand = (...words: string[]): string => ['/supreme', ...words].join(' ')

/** Where a person reads a message. */
export type Surface = 'terminal' | 'chat'

/** The two ways to give an `allow` command, the nearer first. The web UI joins lines, so a dash parts them. */
export function howToAllow(home: string, words: string[], surface: Surface = 'terminal'): Localized {
  const [command, slash] = [supremeCommand(home, ...words), slashCommand(...words)]
  if (surface === 'chat')
    return {
      en: `send this in the chat:\n  ${slash}\n— or run this in a terminal:\n  ${command}`,
      'zh-CN': `在对话中发送：\n  ${slash}\n——或在终端运行：\n  ${command}`,
    }
  return {
    en: `run this in a terminal:\n  ${command}\n— or send this in a dsh chat:\n  ${slash}`,
    'zh-CN': `在终端运行：\n  ${command}\n——或在 dsh 对话中发送：\n  ${slash}`,
  }
}
