import { isDeepStrictEqual } from 'node:util'
import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import { composeLayers, type Origin, type Row } from '../../profile/layers.ts'
import type { Profile } from '../../profile/read.ts'
import { isExpression } from '../../profile/yaml.ts'
import { isAddedRow, isOwnRow, isStockPackage, isStockRow } from '../repair/repairs.ts'

/** One way in which a profile differs from a stock one. */
export interface Suspect {
  row: Row
  /** Set for a row of dsh's or ours: the field that somebody changed, and where. */
  change?: { field: string; origin: Origin }
  /** The patch row that takes the difference away for one boot. */
  undo: object
}

/** The other fields of our own rows are checked in the files, before any boot. */
function fieldsToWatch(row: Row): string[] {
  if (isStockRow(row)) return ['disabled', 'config', 'inject']
  return isOwnRow(row) ? ['inject', ...(isExpression(row.entry.disabled) ? ['disabled'] : [])] : []
}

export function suspectsIn({ rows, layers }: Profile): Suspect[] {
  const isShipped = (bundle = '') => isStockPackage(bundle) || bundle === PACKAGE_NAME
  const stock = composeLayers(layers.filter(({ bundle }) => isShipped(bundle))).byId
  const changed = rows.flatMap((row) =>
    fieldsToWatch(row).flatMap((field) => {
      const origin = row.origins[field]
      const was = stock.get(row.id ?? '')?.entry[field]
      if (!origin || isShipped(origin.bundle) || isDeepStrictEqual(was, row.entry[field])) return []
      const unset = field === 'config' ? {} : null
      return { row, change: { field, origin }, undo: { id: row.id, [field]: was ?? unset } }
    }),
  )
  const added = rows
    .filter((row) => row.id && isAddedRow(row))
    .map((row) => ({ row, undo: { id: row.id, disabled: true } }))
  return [...changed, ...added]
}

/**
 * Finds the suspect that causes a symptom, in about log2(n) + 2 boots. Each boot keeps the first few suspects and undoes
 * the rest; the cause is the one whose addition brings the symptom on. Undefined if no such one is found.
 */
export async function bisect(
  suspects: readonly Suspect[],
  showsSymptom: (undoRows: object[]) => Promise<boolean>,
): Promise<Suspect | undefined> {
  const showsWithFirst = (count: number) => showsSymptom(suspects.slice(count).map(({ undo }) => undo))
  if (suspects.length === 0 || (await showsWithFirst(0))) return undefined
  let good = 0
  let bad = suspects.length
  while (bad - good > 1) {
    const middle = Math.floor((good + bad) / 2)
    if (await showsWithFirst(middle)) bad = middle
    else good = middle
  }
  // A symptom that came once by chance would otherwise be put down to the last suspect.
  const isConfirmed = bad < suspects.length || (await showsWithFirst(bad))
  return isConfirmed ? suspects[bad - 1] : undefined
}
