import { settingsFile } from '../../lib/dsh/boot-rows.ts'
import { PROVIDERS_ROW, providersIn } from '../../lib/dsh/providers.ts'
import { merge, valueAt } from './keys.ts'
import { rowsOf } from './layers.ts'
import { chosenProfiles } from './policy.ts'
import type { Profile } from './read.ts'
import { readDocument } from './read-file.ts'

/** From the patches, which need no dsh at hand: without one, its own rows are not composed. */
const configOfRow = (profile: Profile | undefined, id: string): unknown =>
  profile?.layers.flatMap(({ patches }) => patches).findLast((patch) => patch.id === id && patch.config)?.config

/** The providers that these profiles and the home's `settings.yaml` set up, and the routes that they start on. */
export function servedIn(home: string, named: readonly string[] | undefined) {
  const saved = readDocument(settingsFile(home)).values
  const profiles = chosenProfiles(home, named)
  const readerOf = (profile?: Profile) => (row: string, key: string) =>
    valueAt(merge(configOfRow(profile, row), saved[row] ?? {}), [key])
  const readers = profiles.length > 0 ? profiles.map(readerOf) : [readerOf()]
  const inserted = profiles.flatMap((profile) => rowsOf(profile, `dsh-${PROVIDERS_ROW}`))
  const defaults = readers.map((read) => ['provider', 'model'].map((key) => read('agent-default-model', key)))
  return {
    providers: [
      ...readers.flatMap(providersIn),
      ...inserted.flatMap(({ entry }) => providersIn((_row, key) => valueAt(entry.config, [key]))),
    ],
    routesInUse: defaults.filter((parts) => parts.every(Boolean)).map((parts) => parts.join('/')),
  }
}
