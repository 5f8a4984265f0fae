import { stockModule } from '../../lib/dsh/boot-rows.ts'
import { valueAt } from './keys.ts'
import { type Composed, disabledBy, type Row } from './layers.ts'

/** A profile's rows that load one of dsh's modules. Its bundles give the same module different ids. */
export const rowsOf = ({ rows }: Pick<Composed, 'rows'>, module: string): Row[] =>
  rows.filter(({ id, entry }) => id && entry.name === stockModule(module))

export const enabledRowsOf = (profile: Pick<Composed, 'rows'>, module: string): Row[] =>
  rowsOf(profile, module).filter((row) => !disabledBy(row))

/** The value of a key of the row's config, if it is written as plain text. */
export function textAt({ entry }: Row, key: string): string | undefined {
  const value = valueAt(entry.config, [key])
  return typeof value === 'string' ? value : undefined
}
