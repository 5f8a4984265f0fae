// Run by `npm test` when `.cache/dsh-npm.json` names no dsh: installs the pinned one the way `setup` does.
import { writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { provisionDsh } from '../../cli/upstream/provision/dsh.ts'
import { packageRoot } from '../../plugins/shared/locations.ts'

const cache = join(packageRoot, '.cache')
process.env.SUPREME_RUNTIME_DIR = join(cache, 'runtime')

const { dsh, pnpm } = await provisionDsh({ home: cache, source: 'npm', mayInstall: true, progress: console.error })
const runtime = { node: dsh.node, entry: dsh.entry, path: [dirname(dsh.node), dirname(pnpm.path)] }
writeFileSync(join(cache, 'dsh-npm.json'), JSON.stringify(runtime))
