import { join } from 'node:path'
import type { Check } from '../../health/check.ts'
import { entriesOf } from '../../os/folders.ts'
import { findPackage } from '../../runtime/packages.ts'
import { blocker } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'
import { moveAside } from '../repair/repair.ts'

/** The names of the packages in a `node_modules` that are not links. */
function unlinked(modules: string, scope = ''): string[] {
  return entriesOf(join(modules, scope)).flatMap((entry) => {
    if (entry.isSymbolicLink() || entry.name.startsWith('.')) return []
    return !scope && entry.name.startsWith('@') ? unlinked(modules, `${entry.name}/`) : scope + entry.name
  })
}

/** A copy or a restore that follows links turns these into real folders. Only 0.1 keeps them. */
export const sharedLinks: Check<DoctorContext> = {
  id: 'shared-links',
  run({ home, install, line }) {
    if (!install || line !== '0.1') return []
    const modules = join(home, 'profiles', 'node_modules')
    const copies = unlinked(modules).filter((name) => findPackage(name, install.entry))
    const paths = copies.map((name) => join(modules, name))
    if (paths.length === 0) return []
    const others = paths.length > 1 ? ` Nor are ${paths.length - 1} more beside it.` : ''
    return blocker(
      `${paths[0]} is not a link, and dsh refuses to replace it with one.${others}`,
      `Move ${paths.length > 1 ? modules : 'it'} aside. dsh makes its links again as it boots.`,
      moveAside(home, paths),
    )
  },
}
