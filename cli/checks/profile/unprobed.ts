import { existsSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { isRecord } from '../../../lib/values.ts'
import { valueAt } from '../../profile/keys.ts'
import { disabledBy } from '../../profile/layers.ts'
import { placeText } from '../../profile/problem.ts'
import { isExpression } from '../../profile/yaml.ts'
import { entriesOf } from '../../system/folders.ts'
import { blocker, type Examination, fail, pass, warn } from '../finding.ts'
import { unwritable } from '../home/folder.ts'
import { isTestedRelease, type ProfileSurvey } from '../survey.ts'

/** A probe runs no task, and boots on scratch stores and a free port. What it stands in for is judged here. */

const isText = (value: unknown) => typeof value === 'string' && value !== ''
const isPort = (value: unknown) => Number.isInteger(value) && Number(value) >= 0 && Number(value) <= 65_535

const REQUIRED_KEYS: [row: string, key: string, expected: string, accepts: (value: unknown) => boolean][] = [
  ['webserver', 'host', '127.0.0.1 or 0.0.0.0', (value) => value === '127.0.0.1' || value === '0.0.0.0'],
  ['webserver', 'port', 'a port number', isPort],
  ['session-persistence-jsonl', 'root', 'a folder', isText],
  ['storage-json', 'root', 'a folder', isText],
  ['headless-runner', 'task', 'the task', isText],
]

export const appRows: Examination<ProfileSurvey> = {
  id: 'app',
  run(survey) {
    const { byId } = survey.profile
    if (!isTestedRelease(survey)) return []
    const invalid = REQUIRED_KEYS.flatMap(([id, key, expected, accepts]) => {
      const row = byId.get(id)
      if (!row?.origins.config || disabledBy(row) || isExpression(row.entry.config)) return []
      const value = valueAt(row.entry.config, [key])
      if (isExpression(value) || accepts(value)) return []
      const detail = `${placeText(row.origins.config)}: row ${id} needs "${key}" (${expected}), and dsh does not boot without it.`
      return blocker(detail, `Give "${key}" there: this config replaces the whole stock one.`)
    })
    const idle = ['headless-startup', 'headless-runner'].flatMap((id) => {
      const row = byId.get(id)
      const off = row && disabledBy(row)
      if (!off || off.bundle) return []
      return fail(
        `${placeText(off)}: row ${id} is disabled, so the profile runs no task.`,
        'Take "disabled" out of that row.',
      )
    })
    return [...invalid, ...idle]
  },
}

function holdsUnit(file: string): boolean {
  try {
    const { unit, tables } = JSON.parse(readFileSync(file, 'utf8'))
    return unit.name === basename(file, '.json') && isRecord(tables)
  } catch {
    return false
  }
}

export const storage: Examination<ProfileSurvey> = {
  id: 'storage',
  run(survey) {
    const { profile, home } = survey
    const moved = ['storage-json', 'session-persistence-jsonl'].flatMap((id) => {
      const root = valueAt(profile.byId.get(id)?.entry.config, ['root'])
      return typeof root === 'string' ? unwritable(root) : []
    })
    const row = profile.byId.get('storage-json')
    if (!row || disabledBy(row) || row.origins.config?.layer !== 'bundle' || !isTestedRelease(survey)) return moved
    const folder = join(home, 'storages')
    // The other stores grow with the sessions, and a boot does not read them.
    const damaged = entriesOf(folder)
      .flatMap(({ name }) => (name === 'workspace.json' ? join(folder, name) : []))
      .filter((file) => !holdsUnit(file))
      .map((file) =>
        fail(
          `${file} is damaged, and dsh cannot boot on it.`,
          'Move it aside. dsh rebuilds its workspace list from your sessions.',
        ),
      )
    return [...moved, ...(existsSync(folder) ? unwritable(folder) : []), ...damaged]
  },
}

const STOCK_PORT = 3080

async function listenError(port: number): Promise<string | undefined> {
  const { createServer } = await import('node:net')
  return new Promise((resolve) => {
    const server = createServer().on('error', (error: NodeJS.ErrnoException) => resolve(error.code))
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(undefined)))
  })
}

export const port: Examination<ProfileSurvey> = {
  id: 'port',
  async run({ profile, quick, command, running }) {
    const row = profile.byId.get('webserver')
    if (quick || !row || disabledBy(row) || !row.origins.config) return []
    const isStock = row.origins.config.layer === 'bundle'
    const chosen = isStock ? STOCK_PORT : valueAt(row.entry.config, ['port'])
    if (typeof chosen !== 'number' || chosen === 0 || !isPort(chosen)) return []
    const error = await listenError(chosen)
    if (!error) return pass(`Port ${chosen} is free.`)
    const holder = (await running()).find((each) => each.profile === profile.name)
    if (holder) return pass(`Port ${chosen} is in use, and this profile is running (process ${holder.pid}).`)
    const elsewhere = isStock
      ? `start on a free port: ${command('dsh', '--profile', profile.name, '--port', '0')}`
      : `change the port at ${placeText(row.origins.config)}.`
    return warn(`dsh cannot listen on port ${chosen} (${error}).`, `Stop the program that holds it, or ${elsewhere}`)
  },
}
