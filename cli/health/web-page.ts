import { existsSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { isWithin } from '../../lib/paths.ts'
import { tidy } from '../probe/boot-errors.ts'
import type { HomeEvidence } from '../probe/evidence.ts'
import type { Row } from '../profile/layers.ts'
import { type Answer, fail, orPass, stopping, warn } from '../terminal/findings.ts'
import type { Check, TurnSubject } from './check.ts'
import { foreignRows, isStockPackage, sourceOfRow } from './owners.ts'
import { tryBundle } from './page-bundle.ts'

type PageBundle = HomeEvidence['pageBundles'][number]

/** The page itself has the modules of dsh's scope, and the server provides a service for each of its remote APIs. */
const isAlwaysThere = (name: string) => isStockPackage(name) || name.startsWith('remote.')

/** Whatever provides a module or a service, or takes it from the page, has its name in its own script. */
function unprovided(needs: string[], bundle: PageBundle, all: PageBundle[]): string[] {
  let missing = needs.filter((name) => !isAlwaysThere(name) && !all.some(({ id }) => name.startsWith(id)))
  for (const { file } of all.filter((other) => other !== bundle)) {
    // The scripts inside pip's executable cannot be read from here, and may provide anything.
    if (missing.length === 0 || !existsSync(file)) return []
    const text = readFileSync(file, 'latin1')
    missing = missing.filter((name) => !text.includes(`"${name}"`) && !text.includes(`'${name}'`))
  }
  return missing
}

/** The row that brings a package's script into the page. */
function rowOfBundle({ profile }: TurnSubject, { id, file }: PageBundle): Row | undefined {
  return foreignRows(profile).find((row) => {
    const source = sourceOfRow(row, profile)
    return 'file' in source ? isWithin(source.file, dirname(file)) : source.packageName === id
  })
}

/** `turnOff` makes the repair that turns a row off. Only doctor has one. */
export function judgePage(subject: TurnSubject, turnOff?: (row: Row) => Answer['repair']): Answer[] {
  const all = subject.probe?.home?.pageBundles ?? []
  const answers = all
    .filter(({ id }) => !isStockPackage(id))
    .flatMap((bundle): Answer | [] => {
      const { id, file } = bundle
      const { fault, thrown, needs } = tryBundle(id, readFileSync(file, 'utf8'))
      const row = rowOfBundle(subject, bundle)
      const off = `- { id: ${row?.id ?? id}, disabled: true }`
      const fix = `Update ${id}. Or turn it off, by adding to ${subject.profile.patch.file}: ${off}`
      if (fault) {
        const detail = `The web page shows only an error screen, because the plugin ${id} has a broken script, ${file}: ${fault}.`
        return stopping(fail(detail, fix, row && turnOff?.(row)))
      }
      const doubt = `The web page probably shows only an error screen, because the script of the plugin ${id}, ${file},`
      if (thrown) return warn(`${doubt} throws as it starts: ${tidy(thrown)}`, fix)
      const missing = unprovided(needs, bundle, all)
      return missing.length > 0 ? warn(`${doubt} needs ${missing.join(', ')}, which nothing provides.`, fix) : []
    })
  return all.length > 0 ? orPass(answers, "No plugin's script breaks the web page.") : []
}

export const webPage: Check<TurnSubject> = {
  id: 'web-page',
  proves: "No plugin's script breaks the web page",
  run: (subject) => judgePage(subject),
}
