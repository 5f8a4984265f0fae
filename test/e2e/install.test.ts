import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { appendFileSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { findOnPath } from '../../cli/os/search-path.ts'
import { readLock } from '../../cli/runtime/lock.ts'
import { packedTarball, sourceRepository } from '../rig/distribution.ts'
import { homeAt } from '../rig/home.ts'
import { HEADLESS } from '../rig/installation.ts'
import { bash, scriptedModel } from '../rig/model.ts'
import { ONLINE, run } from '../rig/process.ts'
import { cold } from '../rig/programs.ts'
import { scratch } from '../rig/scratch.ts'

const posixOnly = { skip: process.platform === 'win32' }
const timeout = 900_000

/** With the bundle alone nothing is granted, and the refusal's own next step must be enough. */
async function assertRefusedUntilGranted(dsh: ReturnType<typeof homeAt>) {
  const refused = await dsh.turn()
  assert.deepEqual([refused.code, refused.requests], [1, []], refused.output)
  const nextStep = refused.output.match(/\/\S*node\S* \S*supreme\.cjs .* --daily-usd \d+/)?.[0]
  assert.ok(nextStep, refused.output)
  assert.equal((await run('sh', ['-c', nextStep])).code, 0)
  assert.equal((await dsh.turn()).code, 0)
}

test('dsh plugin add of the packed tarball governs a profile without the CLI', posixOnly, async () => {
  const dsh = homeAt(scratch())
  const added = await dsh.startDsh(['plugin', ...HEADLESS, 'add', packedTarball(scratch())]).done
  assert.equal(added.code, 0, added.output)
  const installed = readdirSync(join(dsh.home, 'profiles/headless/node_modules'))
  assert.deepEqual(
    installed.filter((name) => !name.startsWith('.')),
    ['dsh-supreme'],
  )
  await assertRefusedUntilGranted(dsh)
})

test('dsh plugin add of a git URL needs one allowBuilds line', cold, async () => {
  const dsh = homeAt(scratch())
  const url = `git+${pathToFileURL(sourceRepository(scratch()))}`
  const add = () => dsh.startDsh(['plugin', ...HEADLESS, 'add', url], { timeout, env: ONLINE }).done
  const refused = await add()
  assert.match(refused.output, /GIT_DEP_PREPARE_NOT_ALLOWED/)
  const line = refused.output.match(/^ +dsh-supreme\S*: true$/m)?.[0]
  assert.ok(line, refused.output)
  appendFileSync(join(dsh.home, 'profiles/headless/pnpm-workspace.yaml'), `allowBuilds:\n${line}\n`)
  const added = await add()
  assert.equal(added.code, 0, added.output)
  await assertRefusedUntilGranted(dsh)
})

const NOBODY = 65534

/** A shell for someone who is not root, with an empty home, and with Node, npm and git but no pnpm or dsh. */
function newcomer(t, prepare: (home: string) => void, tools: string[] = []) {
  const home = mkdtempSync(join(tmpdir(), 'newcomer 测试 '))
  t.after(() => rmSync(home, { recursive: true, force: true }))
  prepare(home)
  for (const name of ['node', 'npm', 'npx', ...tools]) {
    for (const program of findOnPath(name).slice(0, 1)) symlinkSync(program, join(home, name))
  }
  const isRoot = process.getuid?.() === 0
  if (isRoot) execFileSync('chown', ['-Rh', `${NOBODY}:${NOBODY}`, home])
  const [command, ...args] = [
    ...(isRoot ? ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'] : []),
    'sh',
  ]
  const ours = Object.keys(process.env).filter((name) =>
    /^(npm_(?!config_registry)|XDG_|NVM_|MAMBA_|CONDA_)/.test(name),
  )
  const unset = [...ours, 'DSH_HOME', 'SUPREME_RUNTIME_DIR', 'NODE_COMPILE_CACHE'].map((name) => [name, undefined])
  const env = { ...Object.fromEntries(unset), ...ONLINE, HOME: home, PATH: `${home}:/usr/bin:/bin` }
  return async (script: string, more = {}) => {
    const result = await run(command, [...args, '-ec', script], { cwd: home, env: { ...env, ...more }, timeout })
    assert.equal(result.code, 0, result.output)
    return result
  }
}

async function assertGovernedTurn(shell, supreme: string) {
  const model = await scriptedModel([bash('echo $((6 * 7))')])
  await shell(`${supreme} dsh --profile headless task`, model.env)
  assert.match(model.requests[1].results[0], /42/)
  assert.match((await shell('cat .dsh/supreme/audit/*.jsonl')).stdout, /"tool_call"/)
}

test('from a fresh clone, on a machine with nothing', cold, async (t) => {
  const shell = newcomer(t, (home) => sourceRepository(join(home, 'clone')), ['micromamba'])
  const { stdout } = await shell('cd clone; npx supreme setup --composition standard')
  assert.match(stdout, /SUPREME READY\n$/)
  assert.ok(stdout.includes(`${readLock().version}, the pin`), stdout)
  assert.match((await shell('cd clone; npx supreme verify --strict --profile headless')).stdout, /VERDICT COMPLETE/)
  await assertGovernedTurn(shell, 'cd clone; npx supreme')
})

test('through an npx cache that is then deleted', cold, async (t) => {
  const specs: Record<string, string> = {}
  const shell = newcomer(t, (home) => {
    specs['a tarball'] = packedTarball(home)
    specs['a git URL'] = `git+${pathToFileURL(sourceRepository(join(home, 'repository')))}`
  })
  // Each has a new dsh home. The second finds the dsh that the first installed.
  for (const [kind, SPEC] of Object.entries(specs)) {
    await t.test(`from ${kind}`, async () => {
      const { stdout } = await shell('npx --yes --allow-git=root -p "$SPEC" supreme setup --profile headless', { SPEC })
      assert.match(stdout, /SUPREME READY\n$/)
      assert.equal((await shell('ls .npm/_npx/*/node_modules; rm -r .npm')).stdout, 'dsh-supreme\n')
      await assertGovernedTurn(shell, '.dsh/supreme/bin/supreme')
      await shell('mv .dsh "$USED"', { USED: `home from ${kind}` })
    })
  }
})
