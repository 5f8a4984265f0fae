import { isDeepStrictEqual } from 'node:util'
import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import { composeLayers, type Origin, type Row } from '../../profile/layers.ts'
import type { Profile } from '../../profile/read.ts'
import { isExpression } from '../../profile/yaml.ts'
import { isAddedRow, isOwnRow, isStockPackage, isStockRow } from '../repair/repair.ts'

/** One way in which a profile differs from a stock one. */
export interface Suspect {
  row: Row
  /** Set for a row of dsh's or ours: the field that somebody changed, and where. */
  change?: { field: string; origin: Origin }
  /** The patch row that takes the difference away for one boot. */
  undo: object
}

/** The rest of our own rows is judged from the files, before any boot. */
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
      return { row, change: { field, origin }, undo: { id: row.id, [field]: was ?? (field === 'config' ? {} : null) } }
    }),
  )
  const added = rows
    .filter((row) => row.id && isAddedRow(row))
    .map((row) => ({ row, undo: { id: row.id, disabled: true } }))
  return [...changed, ...added]
}

/**
 * The suspect that brings a symptom on, in about log2(n) + 2 boots: it is the last of the shortest run of suspects,
 * from the first on, that still shows it. Undefined if the symptom stays with all of them undone, or does not come back.
 */
export async function bisect(
  suspects: readonly Suspect[],
  showsSymptom: (undoRows: object[]) => Promise<boolean>,
): Promise<Suspect | undefined> {
  const showsWithFirst = (count: number) => showsSymptom(suspects.slice(count).map(({ undo }) => undo))
  if (suspects.length === 0 || (await showsWithFirst(0))) return undefined
  let [clear, guilty] = [0, suspects.length]
  while (guilty - clear > 1) {
    const middle = (clear + guilty) >> 1
    if (await showsWithFirst(middle)) guilty = middle
    else clear = middle
  }
  // A symptom that came once by chance would otherwise be pinned on the last suspect.
  return guilty < suspects.length || (await showsWithFirst(guilty)) ? suspects[guilty - 1] : undefined
}
