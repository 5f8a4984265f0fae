/** Whether dsh has a provider for a route, and a key for that provider. */
import { join } from 'node:path'
import { CREDENTIALS_MODULE, credentialsFile } from '../../lib/dsh/boot-rows.ts'
import { type Route, routeName } from '../../lib/dsh/model.ts'
import {
  DEEPSEEK_ADDRESS,
  DEEPSEEK_KEY,
  isUsableKey,
  PROVIDERS_ROW,
  placeOfProvider,
  providerOf,
  removedKeyIn,
  SIGN_IN_RECORD,
} from '../../lib/dsh/providers.ts'
import { ACCOUNT_PROVIDER, KEY_PROVIDER } from '../../lib/dsh/routes.ts'
import { isRecord } from '../../lib/values.ts'
import { tidy } from '../probe/boot-errors.ts'
import { valueAt } from '../profile/keys.ts'
import { disabledBy, enabledRowsOf, rowsOf, textAt } from '../profile/layers.ts'
import { speaksProtocol } from '../profile/locations.ts'
import type { Profile } from '../profile/read.ts'
import { readDocument } from '../profile/read-file.ts'
import { type Answer, fail, pass, stopping, warn } from '../terminal/findings.ts'
import type { TurnSubject } from './check.ts'
import { envValues } from './env-files.ts'
import { foreignRows } from './owners.ts'
import { settingsOf } from './settings.ts'

/** Undefined where no row of dsh's serves the provider. */
export function providerSettings(profile: Profile, provider: string): unknown {
  const { row, path } = placeOfProvider(provider)
  return valueAt(settingsOf(profile, row)?.config, path)
}

/** A fault in one provider's settings costs all those of its row. */
function whyRowIsDown({ profile, probe }: TurnSubject, row: string): Answer | undefined {
  const settings = settingsOf(profile, row)
  const [provider, key] = (row === PROVIDERS_ROW && removedKeyIn(valueAt(settings?.config, ['providers']))) || []
  const reason =
    probe?.home?.refusedSettings.find((refused) => refused.row === row)?.reason ??
    probe?.inactive.find(({ id }) => id === row)?.reason
  if (provider && key) {
    const cause = reason ? tidy(reason) : `the provider "${provider}" sets "${key}", which dsh no longer takes`
    return fail(cause, `Take "${key}" out of ${provider}, at ${settings?.sourceOf('providers', provider, key)}.`)
  }
  return reason ? fail(tidy(reason), `Correct that in the settings of ${row}.`) : undefined
}

export const isBadAddress = (text = ''): boolean => text !== '' && !(/^\s*https?:/i.test(text) && URL.canParse(text))

/** dsh mostly takes any text for an address, and fails only as it sends a request. */
function whyNoAddress(profile: Profile, route: Route): Answer | undefined {
  const { row, path } = placeOfProvider(route.provider)
  const settings = settingsOf(profile, row)
  const written = valueAt(settings?.config, [...path, 'baseURL'])
  const address = written ?? (route.provider === KEY_PROVIDER ? process.env[DEEPSEEK_ADDRESS] : undefined)
  if (typeof address !== 'string' || !isBadAddress(address)) return undefined
  const place = written ? `its baseURL, at ${settings?.sourceOf(...path, 'baseURL')},` : DEEPSEEK_ADDRESS
  const detail = `Every turn on ${routeName(route)} fails, because ${place} is not a web address.`
  return stopping(fail(detail, 'Write it in full, starting with https:// or http://.'))
}

/** `source` is where the route was chosen. Undefined if the route is served, or if only a boot could tell. */
export function whyUnserved(subject: TurnSubject, route: Route, source: string): Answer | undefined {
  const { profile, probe } = subject
  const noAddress = whyNoAddress(profile, route)
  if (noAddress) return noAddress
  const name = routeName(route)
  const seen = probe?.evidence?.route?.name === name ? probe.evidence.route : undefined
  const settings = providerSettings(profile, route.provider)
  const { row } = placeOfProvider(route.provider)
  const down = settings === undefined || seen?.served ? undefined : whyRowIsDown(subject, row)
  if (down)
    return stopping(
      fail(`Every turn on ${name} fails, because dsh refuses the settings of ${row}: ${down.detail}`, down.fix),
    )

  const isServed = seen?.served ?? (settings !== undefined || !profile.complete || foreignRows(profile).length > 0)
  if (!isServed) {
    const detail = `This dsh has no provider for ${name} (from ${source}), so every turn fails.`
    return stopping(fail(detail, 'Correct the provider there, or choose another model.'))
  }
  // DeepSeek's own providers take any model's name.
  const { models } = providerOf(route.provider, row === PROVIDERS_ROW ? settings : undefined)
  const isListed = models.length === 0 || models.includes(route.model)
  const unlisted = isListed ? undefined : `${route.provider} does not list the model ${route.model}.`
  const refusal = seen ? probe?.home?.modelRefusal : unlisted
  if (!refusal) return undefined
  return stopping(
    fail(
      `Every turn on ${name} (from ${source}) fails: ${tidy(refusal)}`,
      'Correct that there, or choose another model.',
    ),
  )
}

/** What the profile's store of keys holds. On 0.2, `headless` and `sdk-minimal` have none. */
function storedKeys(profile: Profile): { file: string; values: Record<string, unknown>; isRead: boolean } {
  const [row] = enabledRowsOf(profile, CREDENTIALS_MODULE)
  const file = (row && textAt(row, 'path')) ?? credentialsFile(profile.home)
  return { file, values: readDocument(file).values, isRead: row !== undefined }
}

/** Someone who turned dsh's store off may have another in its place. */
const hasOwnStore = (profile: Profile) =>
  foreignRows(profile).length > 0 &&
  rowsOf(profile, CREDENTIALS_MODULE).some((row) => disabledBy(row)?.layer !== 'bundle' && disabledBy(row))

function judgeSignIn(profile: Profile): Answer {
  const { values, isRead } = storedKeys(profile)
  if (isRead && valueAt(values, SIGN_IN_RECORD)) return pass('A DeepSeek account is signed in.')
  return stopping(
    warn(
      'No DeepSeek account is signed in here, so every turn on it fails.',
      'Sign in on the web page, or choose a model that takes an API key.',
    ),
  )
}

/** Gives no answer for a provider that needs no key, or in a profile whose client brings the key with it. */
export function judgeKey({ home, profile, probe }: TurnSubject, route: Route, reference?: string): Answer | undefined {
  if (!profile.line || speaksProtocol(profile.app)) return undefined
  if (route.provider === ACCOUNT_PROVIDER) return judgeSignIn(profile)
  const settings = providerSettings(profile, route.provider)
  const usual = route.provider === KEY_PROVIDER && settings ? DEEPSEEK_KEY : undefined
  const name = reference ?? valueAt(settings, ['apiKeyEnv']) ?? usual
  if (typeof name !== 'string') return undefined

  const { file, values, isRead } = storedKeys(profile)
  const stored = (isRecord(values.refs) ? values.refs : values)[name]
  const inStore = isRead ? stored : undefined
  const inFiles = envValues(home)
    .toReversed()
    .map((variables) => variables[name])
  const places = profile.line === '0.2' ? [inStore, process.env[name]] : [process.env[name], inStore]
  const key = [...places, ...inFiles].find(Boolean)
  if (key && !isUsableKey(String(key))) {
    const detail = `${name} is blank, or holds a space or a letter that no key has, so every turn fails.`
    return stopping(warn(detail, 'Set it again, to the key alone.'))
  }
  const wasFound = probe?.home?.hasKey && probe.evidence?.route?.name === routeName(route)
  if (key || wasFound) return pass(`${name} is set.`)
  if (!probe && hasOwnStore(profile)) return undefined
  const fix = `Set ${name} in your shell, or in ${join(home, '.env')}.`
  if (stored)
    return stopping(warn(`${name} is only in ${file}, which this profile does not read, so every turn fails.`, fix))
  return stopping(warn(`There is no API key for ${route.provider}, so every turn fails.`, fix))
}
