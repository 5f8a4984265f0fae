import { existsSync } from 'node:fs'
import { dirname, isAbsolute, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Check } from '../../health/check.ts'
import { realPath } from '../../os/folders.ts'
import type { Row } from '../../profile/layers.ts'
import { fileLineText } from '../../profile/problem.ts'
import { findPackage } from '../../runtime/packages.ts'
import { blocker } from '../../terminal/findings.ts'
import { type ProfileContext, pluginCommand } from '../context.ts'
import { disableRow, isAddedRow, isStockPackage } from '../repair/repair.ts'

function moduleFault(
  context: ProfileContext,
  { entry: { name }, origin }: Row,
): [cause: string, fix: string] | undefined {
  const { profile, install, line } = context
  if (typeof name !== 'string' || !name) return ['has no "name"', 'Give it the name of a plugin.']
  // 0.2 looks from the file that holds the row, and 0.1 from the profile.
  const folder = line === '0.2' ? dirname(origin.file) : profile.dir
  if (name.startsWith('file:') || name.startsWith('.') || isAbsolute(name)) {
    const file = name.startsWith('file:') ? fileURLToPath(name) : resolve(folder, name)
    return existsSync(file) ? undefined : [`loads ${file}, which does not exist`, 'Correct its "name".']
  }
  const [needed = name] = name.match(/^(?:@[^/]+\/)?[^/]*/) ?? []
  const onlyBootKnows = /^#|^\w+:/.test(name) || isStockPackage(name) || needed === profile.manifest.json.name
  const anchors = [profile.manifest.file, install?.entry, line === '0.2' && origin.bundle && realPath(origin.file)]
  if (onlyBootKnows || anchors.some((from) => from && findPackage(needed, from))) return undefined
  const fix = `Correct its "name", or run: ${pluginCommand(context, 'add', needed)}`
  return [`loads ${name}, which is not installed`, fix]
}

export const modules: Check<ProfileContext> = {
  id: 'modules',
  run(context) {
    if (!context.line) return []
    // Whether a `!!js` condition holds only a boot can tell.
    const rows = context.profile.rows.filter((row) => isAddedRow(row) && !row.entry.disabled && !row.parent)
    return rows.flatMap((row) => {
      const [cause, fix] = moduleFault(context, row) ?? []
      const detail = `${fileLineText(row.origin)}: row ${row.id ?? '(no id)'} ${cause}.`
      return fix ? blocker(detail, fix, disableRow(context, row)) : []
    })
  },
}
