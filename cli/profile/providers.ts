import { settingsFile } from '../../lib/dsh/boot-rows.ts'
import { type Provider, providersIn } from '../../lib/dsh/providers.ts'
import { merge, valueAt } from './keys.ts'
import { chosenProfiles } from './policy.ts'
import { readDocument } from './read-file.ts'

/** The providers that these profiles and the home's `settings.yaml` set up, and the routes that they start on. */
export function servedIn(
  home: string,
  named: readonly string[] | undefined,
): { providers: Provider[]; routesInUse: string[] } {
  const saved = readDocument(settingsFile(home)).values
  const profiles = chosenProfiles(home, named)
  // A home with no profile yet still has its settings.
  const readers = (profiles.length > 0 ? profiles : [undefined]).map(
    (profile) => (row: string, key: string) =>
      valueAt(merge(profile?.byId.get(row)?.entry.config, saved[row] ?? {}), [key]),
  )
  const defaultRoutes = readers.map((read) => ['provider', 'model'].map((key) => read('agent-default-model', key)))
  return {
    providers: readers.flatMap(providersIn),
    routesInUse: defaultRoutes.filter((parts) => parts.every(Boolean)).map((parts) => parts.join('/')),
  }
}
