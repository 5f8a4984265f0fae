// `provision.ts SOURCE…`, run by `npm test` for each dsh that `.cache/` lacks. Ours are installed as `setup` does it.
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isFailure } from '../../cli/os/failure.ts'
import { LOCK_FILE, PLATFORM, readLock } from '../../cli/runtime/lock.ts'
import { provisionDsh } from '../../cli/runtime/provision/dsh.ts'
import { runStep } from '../../cli/runtime/provision/step.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { sha256 } from '../../lib/values.ts'
import { PIP } from './programs.ts'
import { runtime, runtimeFile } from './runtime.ts'

const cache = join(packageRoot, '.cache')
const progress = console.error
process.env.SUPREME_RUNTIME_DIR = join(cache, 'runtime')

async function ours(source: 'wheel' | 'npm') {
  const { dsh, pnpm } = await provisionDsh({ home: cache, source, mayInstall: true, progress })
  return { node: dsh.node, entry: dsh.entry, path: [dirname(dsh.node), dirname(pnpm.path)] }
}

/** DeepSeek's Python SDK, which brings the executable. */
async function byPip() {
  const sdk = `deepseek-harness-sdk==${readLock().wheels[PLATFORM].name.split('-')[1]}`
  const step = { id: 'pip', fix: 'It needs Python 3.10 or later, with venv.', progress }
  progress(`Installing ${sdk} with pip`)
  await runStep('python3', ['-m', 'venv', '--clear', PIP.venv], { ...step, name: 'python3 -m venv' })
  await runStep(PIP.python, ['-m', 'pip', 'install', '--only-binary=:all:', sdk], { ...step, name: 'pip install' })
  return { ...runtime('wheel'), entry: PIP.script }
}

for (const source of process.argv.slice(2)) {
  rmSync(runtimeFile(source), { force: true })
  try {
    const made = await (source === 'wheel' || source === 'npm' ? ours(source) : byPip())
    writeFileSync(runtimeFile(source), JSON.stringify({ ...made, lock: sha256(readFileSync(LOCK_FILE)) }))
  } catch (error) {
    if (!isFailure(error)) throw error
    progress(`${error.message}\n${error.fix}`)
    if (error.step !== 'pip' || process.env.SUPREME_TEST_ALL) process.exit(2)
    progress("The tests on pip's executable and the Python SDK are skipped.")
  }
}
