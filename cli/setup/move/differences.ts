import { join } from 'node:path'
import { settingsFile } from '../../../lib/dsh/boot-rows.ts'
import type { Line } from '../../../lib/dsh/line.ts'
import { DEEPSEEK_ROW, importedSettingsFile, isDeepSeeksOwn } from '../../../lib/dsh/settings.ts'
import { entriesOf } from '../../../lib/paths.ts'
import { lineOf } from '../../../lib/yaml.ts'
import type { Invocation } from '../../command.ts'
import { Failure } from '../../os/failure.ts'
import { valueAt } from '../../profile/keys.ts'
import { listProfiles, speaksProtocol } from '../../profile/locations.ts'
import { fileLineText } from '../../profile/problem.ts'
import { type Profile, readProfile } from '../../profile/read.ts'
import { runningDsh } from '../../profile/running.ts'
import { readCredentials } from './credentials.ts'
import { readMapping } from './files.ts'

/** What a person should know before a home changes its release line. */

/** A setting's value, and the file, line or variable that holds it. */
interface Found {
  value: unknown
  where: string
}

interface HomeContents {
  home: string
  profiles: Profile[]
  /** Wherever a row of the home's patch files sets this key. */
  inRows(id: string, key: string): Found[]
}

/** A sentence, or none where the home is not affected. */
type Difference = (contents: HomeContents) => string | string[]

const inEnvironment = (name: string): Found[] => (process.env[name] ? [{ value: process.env[name], where: name }] : [])

function ifAny(found: Found[], sentence: (where: string) => string): string | [] {
  const distinct = new Set(found.map(({ where }) => where))
  return distinct.size > 0 ? sentence([...distinct].join(', ')) : []
}

/** Every `baseURL` for DeepSeek, but its own address in `settings.yaml`, which the move drops. */
function addresses({ home, inRows }: HomeContents): Found[] {
  const inSettings = [settingsFile(home), importedSettingsFile(home)].flatMap((file) => {
    const value = valueAt(readMapping(file), [DEEPSEEK_ROW, 'baseURL'])
    return value && !isDeepSeeksOwn(value) ? { value, where: file } : []
  })
  return [...inSettings, ...inRows(DEEPSEEK_ROW, 'baseURL'), ...inEnvironment('DEEPSEEK_BASE_URL')]
}

const gateways = (contents: HomeContents) => addresses(contents).filter(({ value }) => !isDeepSeeksOwn(value))

const ownAddress =
  (address: string): Difference =>
  (contents) =>
    ifAny(
      addresses(contents).filter(({ value }) => isDeepSeeksOwn(value) && value !== address),
      (where) => `DeepSeek's API is called at ${address}. Take out the address in ${where}, or every request fails.`,
    )

const toolsMode =
  (from: string, to: string): Difference =>
  ({ inRows }) =>
    ifAny(
      [...inRows('tools', 'mode'), ...inEnvironment('DSH_TOOLS_MODE')].filter(({ value }) => value === from),
      (where) => `The tools mode "${from}" is called "${to}". Change it in ${where}.`,
    )

const TO_NEWER: Difference[] = [
  () =>
    'Your model, providers, gateway and permission are copied into every profile. From then on, a settings page changes only its own profile.',
  () => 'Sessions carry over, but what is said in them on 0.2 cannot be read by 0.1.',
  ({ home }) => {
    const names = Object.keys(readCredentials(home).keys).join(', ')
    if (!names) return []
    return `A stored key (${names}) outranks the same key in the environment. Headless reads the stored keys unless the environment has them all; sdk-minimal never does.`
  },
  (contents) =>
    ifAny(
      gateways(contents),
      (where) =>
        `Your gateway (${where}) gets requests at /v1/messages. If it speaks only chat completions, every turn fails until you add it as a provider under llm-pi-ai.`,
    ),
  ownAddress('https://api.deepseek.com/anthropic'),
  ({ inRows }) =>
    ifAny(
      inRows('system-prompt', 'persona'),
      (where) => `"persona" is ignored. Rename it to "personaPrefix" in ${where}.`,
    ),
  toolsMode('code', 'ptc'),
  ({ home }) => {
    const folder = join(home, '.agent-presets')
    return entriesOf(folder).length > 0 ? `Your own agent presets, in ${folder}, are not loaded.` : []
  },
]

const TO_OLDER: Difference[] = [
  () =>
    'Settings that are still as they came from 0.1 go back into settings.yaml. The others stay as rows of their profiles.',
  () => 'Sessions of 0.2 are kept, but cannot be opened.',
  ({ home }) =>
    readCredentials(home).rest
      ? 'Stored keys are rewritten in the older layout, and the environment outranks them. A signed-in account cannot be used; its sign-in is kept for a move back.'
      : [],
  (contents) =>
    ifAny(
      gateways(contents),
      (where) => `Your gateway (${where}) gets requests at /chat/completions, not /v1/messages.`,
    ),
  ownAddress('https://api.deepseek.com'),
  ({ inRows }) =>
    ifAny(
      [...inRows('system-prompt', 'personaPrefix'), ...inRows('system-prompt', 'personaSuffix')],
      (where) => `"personaPrefix" and "personaSuffix" are ignored. Use "persona" in ${where}.`,
    ),
  toolsMode('ptc', 'code'),
  ({ profiles }) =>
    profiles.flatMap(({ name, app }) =>
      speaksProtocol(app) ? `The profile ${name} is kept, but cannot boot: 0.1 has no ${app} app.` : [],
    ),
]

/** What will differ for this home on `line`, in sentences. They name places and never values, which may be secret. */
export function differencesOn(line: Line, home: string): string[] {
  const profiles = listProfiles(home).map((name) => readProfile(home, name))
  const patchFiles = profiles.flatMap(({ patch, homePatch }) => [patch, homePatch])
  const inRows = (id: string, key: string) =>
    patchFiles.flatMap(({ file, patches }) =>
      patches.flatMap((row) => {
        const value = row.id === id && valueAt(row.config, [key])
        return value ? { value, where: fileLineText({ file, line: lineOf(row.config, [key]) }) } : []
      }),
    )
  return (line === '0.2' ? TO_NEWER : TO_OLDER).flatMap((difference) => difference({ home, profiles, inRows }))
}

export const differencesText = (line: Line, differences: readonly string[]): string =>
  [`On dsh ${line}, this will differ:`, ...differences.map((sentence) => `  - ${sentence}`)].join('\n')

export const movedText = (line: Line, backupDir: string | undefined): string =>
  `The home's settings and keys now hold on dsh ${line}.${backupDir ? ` Backup: ${backupDir}` : ''}`

/** Says what will differ, and returns it. Only `--source` is asked about: someone who brings their own dsh has chosen. */
export async function announceMove(from: Line, to: Line, invocation: Invocation<'setup'>): Promise<string[]> {
  const { home, flags, terminal } = invocation
  const running = (await runningDsh(home)).map(
    ({ pid }) => `dsh (pid ${pid}) is running on this home. Restart it afterwards.`,
  )
  const differences = [...differencesOn(to, home), ...running]
  const text = `This moves ${home} from dsh ${from} to ${to}. ${differencesText(to, differences)}`
  if (!flags.source || flags.yes) {
    terminal.progress(text)
    return differences
  }
  if (await terminal.confirm(`${text}\nGo on?`)) return differences
  throw new Failure('move', `${text}\nNothing was changed.`, 'To go ahead, run this again with --yes.')
}
