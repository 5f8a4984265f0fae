import { APP_MODULES, isPort, REQUIRED_KEYS } from '../../../lib/dsh/boot-rows.ts'
import { isExpression } from '../../../lib/yaml.ts'
import type { Check } from '../../health/check.ts'
import { valueAt } from '../../profile/keys.ts'
import { disabledBy, enabledRowsOf, rowsOf } from '../../profile/layers.ts'
import { fileLineText } from '../../profile/problem.ts'
import { type Answer, blocker, pass, warn } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'

/** A trial boot runs no task, and takes a free port. These check the real app and port. */

function invalidKeys({ profile, line }: ProfileContext): Answer[] {
  return REQUIRED_KEYS.filter((each) => (each.line ?? line) === line).flatMap(({ module, key, expected, accepts }) =>
    enabledRowsOf(profile, module).flatMap(({ id, entry, origins }) => {
      const value = valueAt(entry.config, [key])
      if (!origins.config || isExpression(entry.config) || isExpression(value) || accepts(value)) return []
      const detail = `${fileLineText(origins.config)}: row ${id} needs "${key}" (${expected}), and does not work without it.`
      return blocker(detail, `Give "${key}" there: this config replaces the whole stock one.`)
    }),
  )
}

const idleApps = ({ profile }: ProfileContext): Answer[] =>
  APP_MODULES.flatMap((module) => rowsOf(profile, module)).flatMap((row) => {
    const off = disabledBy(row)
    if (!off || off.bundle) return []
    const detail = `${fileLineText(off)}: row ${row.id} is disabled, so the profile runs no task.`
    return blocker(detail, 'Take "disabled" out of that row.')
  })

export const appRows: Check<ProfileContext> = {
  id: 'app',
  run: (context) => (context.line ? [...invalidKeys(context), ...idleApps(context)] : []),
}

const STOCK_PORT = 3080

async function listenError(port: number): Promise<string | undefined> {
  const { createServer } = await import('node:net')
  return new Promise((resolve) => {
    const server = createServer().on('error', (error: NodeJS.ErrnoException) => resolve(error.code))
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(undefined)))
  })
}

export const port: Check<ProfileContext> = {
  id: 'port',
  async run({ profile, quick, command, running }) {
    const row = profile.byId.get('webserver')
    if (quick || !row || disabledBy(row) || !row.origins.config) return []
    const isStock = row.origins.config.layer === 'bundle'
    const chosen = isStock ? STOCK_PORT : valueAt(row.entry.config, ['port'])
    if (chosen === 0 || !isPort(chosen)) return []
    const error = await listenError(chosen)
    if (!error) return pass(`Port ${chosen} is free.`)
    const holder = (await running()).find((each) => each.profile === profile.name)
    if (holder) return pass(`Port ${chosen} is in use, and this profile is running (process ${holder.pid}).`)
    const fix = isStock
      ? `Stop the program that holds it, or start on a free port: ${command('dsh', '--profile', profile.name, '--port', '0')}`
      : `Stop the program that holds it, or change the port at ${fileLineText(row.origins.config)}.`
    return warn(`dsh cannot listen on port ${chosen} (${error}).`, fix)
  },
}
