import { supremeCommand } from '../../../lib/command-line.ts'
import type { Localized } from '../../../lib/language.ts'

export const slashCommand = (...words: string[]): string => ['/supreme', ...words].join(' ')

/** The two ways to give an `allow` command. The web UI joins lines, so the dash shows where the first one ends. */
export function howToAllow(home: string, words: string[]): Localized {
  const [command, slash] = [supremeCommand(home, ...words), slashCommand(...words)]
  return {
    en: `run this in a terminal:\n  ${command}\n— or send this in a dsh chat:\n  ${slash}`,
    'zh-CN': `在终端运行：\n  ${command}\n——或在 dsh 对话中发送：\n  ${slash}`,
  }
}
