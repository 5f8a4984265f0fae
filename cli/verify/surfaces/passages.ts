import { PERSONA_KEYS } from '../../../lib/dsh/boot-rows.ts'
import { commandLine } from '../../../lib/operator/command-line.ts'
import { isRecord } from '../../../lib/values.ts'
import { lineOf, parseYaml } from '../../../lib/yaml.ts'
import type { Passage, Surface } from './rules.ts'

/** A patch file holds several surfaces, so a passage may name its own. */
export type Located = Passage & { surface?: Surface }

const MODE_KEYS = ['mode', 'defaultPreset', 'defaultMode']
const PROSE_KEYS = [...PERSONA_KEYS, 'prompt', 'section', 'text', 'content']
/** Editors allow these in their JSON files. */
const COMMENT_LINE = /^[ \t]*\/\/.*/gm

/** Lines, with each `\` continuation joined to the line that it goes on from. */
function lines(text: string, form: Passage['form']): Located[] {
  let next = 1
  const logicalLines = text.replace(/\r\n?/g, '\n').split(/(?<!\\)\n/)
  return logicalLines.map((content) => {
    const pieces = content.split('\\\n')
    const line = next
    next += pieces.length
    return { form, line, text: pieces.join(' ') }
  })
}

/** What one mapping of a config file would run, install or allow. */
function* settingsIn(mapping: Record<string, unknown>): Generator<Located> {
  const at = (...path: string[]) => lineOf(mapping, path)
  const { command, args, dependencies } = mapping
  if (typeof command === 'string') {
    const words = commandLine(Array.isArray(args) ? args.map(String) : [], 'posix')
    const surface = 'serverName' in mapping ? 'surface-mcp' : undefined
    yield { form: 'command', line: at(words ? 'args' : 'command'), text: `${command} ${words}`, surface }
  }
  for (const key of MODE_KEYS) if (key in mapping) yield { form: 'mode', line: at(key), text: String(mapping[key]) }
  for (const key of PROSE_KEYS) {
    const prose = mapping[key]
    if (typeof prose === 'string') yield* lines(prose, 'prose').map((passage) => ({ ...passage, line: at(key) }))
  }
  for (const [name, spec] of Object.entries(isRecord(dependencies) ? dependencies : {})) {
    yield { form: 'dependency', line: at('dependencies', name), text: String(spec) }
  }
}

function* settingsUnder(value: unknown): Generator<Located> {
  if (typeof value !== 'object' || value === null) return
  if (isRecord(value)) yield* settingsIn(value)
  for (const child of Object.values(value)) yield* settingsUnder(child)
}

/** Cuts a file into what the rules judge. A config file that does not parse is read as prose. */
export function passagesOf(file: string, text: string): Located[] {
  const whole: Located = { form: 'text', text }
  if (/\.(?:(?:ba|z)?sh|ps1)$/i.test(file)) return [whole, ...lines(text, 'command')]
  try {
    if (/\.(?:json|ya?ml)$/i.test(file)) {
      return [{ form: 'config', text }, ...settingsUnder(parseYaml(text.replace(COMMENT_LINE, '')))]
    }
  } catch {
    return [{ form: 'config', text }, ...lines(text.replace(/["']/g, '`'), 'prose')]
  }
  return [whole, ...lines(text, 'prose')]
}
