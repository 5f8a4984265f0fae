import { readdirSync, readFileSync } from 'node:fs'
import { placeOf } from '../../../lib/command-guard/index.ts'

/** Where every case is judged. None of it exists, and no case is ever run. */
export const PLACES = {
  bash: placeOf({ workspace: '/home/dev/app', home: '/home/dev' }),
  pwsh: placeOf({ workspace: 'C:\\Users\\dev\\app', home: 'C:\\Users\\dev' }),
}

export interface Case {
  shell: keyof typeof PLACES
  command: string
  /** `allow`, or the rule that stops it. */
  expect: string
}

const folder = new URL('cases/', import.meta.url)

/**
 * The model-labelled cases in `cases/<shell>-<topic>.txt`. A line `== label` labels the commands after it,
 * which come one to a line, or as a script between lines `<<<` and `>>>`.
 */
export function readCases(): Case[] {
  return readdirSync(folder).flatMap((file) => {
    const shell = file.startsWith('pwsh') ? 'pwsh' : 'bash'
    const [, ...sections] = readFileSync(new URL(file, folder), 'utf8').split(/^== /m)
    return sections.flatMap((section) => {
      const [expect = '', ...commands] = section.match(/^<<<\n[\s\S]*?\n>>>$|^.+/gm) ?? []
      return commands.map((command) => ({ shell, expect, command: command.replace(/^<<<\n|\n>>>$/g, '') }))
    })
  })
}
