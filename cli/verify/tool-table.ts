/** Compares where the policy looks for a command or a path with the arguments that the booted dsh's tools take. */
import {
  filePathsOf,
  hidesItsPaths,
  isMcpTool,
  lacksItsArgument,
  shellCommandOf,
  toolKind,
} from '../../lib/dsh/tool-catalog.ts'
import type { ToolParameters } from '../../lib/dsh/tool-pipeline.ts'
import { counted } from '../../lib/text.ts'
import { POLICY_ROW } from '../../lib/vocabulary.ts'
import type { PolicyConfig } from '../../plugins/policy/public.ts'
import type { Booted } from '../health/boot.ts'
import { type Check, runFor } from '../health/check.ts'
import { ExampleCalls, exampleWorkspace } from '../health/examples/calls.ts'
import { type Answer, fail, orPass, skip, warn } from '../terminal/findings.ts'

/** Such as `cmd`, `target_file`, `outputDir` and `paths`. */
const COMMAND_OR_PATH = /(?:^|_)(?:command|cmd|path|file|filename|dir|directory|folder|cwd|workdir)s?$/

const inSnakeCase = (name: string) => name.replace(/(?<=[a-z])[A-Z]/g, '_$&').toLowerCase()

const JUDGED_KINDS = [undefined, 'shell', 'code', 'read', 'write']

function judgeTool(
  name: string,
  { properties = {} }: ToolParameters,
  examples: ExampleCalls,
  subject: Booted,
): Answer[] {
  const bare = { name, arguments: {} }
  if (isMcpTool(bare) || !JUDGED_KINDS.includes(toolKind(bare))) return []
  const keys = Object.keys(properties)
  const { commands, paths } = examples.slotsOf(name)
  const full = { name, arguments: Object.fromEntries(keys.map((key) => [key, key])) }
  const needsPath = hidesItsPaths(bare) || filePathsOf(bare).length > 0
  const upgrade = `Upgrade dsh-supreme, or go back to the pinned dsh. ${runFor(subject, 'setup', '--pinned')}`
  if (lacksItsArgument(full) || (needsPath && paths.size === 0)) {
    return [fail(`This dsh's ${name} takes ${keys.join(', ')}, and the policy can read none of them.`, upgrade)]
  }
  const isRead = (key: string) => commands.has(key) || paths.has(key) || shellCommandOf(full)?.workdir === key
  const holdsText = (key: string) => !properties[key]?.enum && /string|array/.test(String(properties[key]?.type))
  const unread = keys.filter((key) => COMMAND_OR_PATH.test(inSnakeCase(key)) && holdsText(key) && !isRead(key))
  if (unread.length === 0) return []
  const fix = toolKind(bare) ? upgrade : `Add it to ${POLICY_ROW}.pathArgs or commandArgs.`
  return [warn(`The tool ${name} takes ${unread.join(', ')}, which neither the guard nor your rules judge.`, fix)]
}

export const toolTable: Check<Booted> = {
  id: 'tool-table',
  proves: "The policy reads each command and path that this dsh's tools take",
  row: POLICY_ROW,
  run(subject) {
    const { configs, parameters, tools } = subject.evidence
    if (tools.length === 0) return skip('Not run, because no agent could start.')
    const where = { workspace: exampleWorkspace(), dshHome: subject.home }
    const examples = new ExampleCalls(configs[POLICY_ROW] as unknown as PolicyConfig, parameters, where)
    const faults = Object.entries(parameters).flatMap(([name, schema]) => judgeTool(name, schema, examples, subject))
    return orPass(faults, `The policy reads the commands and paths of this dsh's ${counted(tools.length, 'tool')}.`)
  },
}
