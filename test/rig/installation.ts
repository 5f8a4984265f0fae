import assert from 'node:assert/strict'
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { readPack } from '../../cli/profile/bundle/pack.ts'
import { sha256 } from '../../lib/values.ts'
import { homeAt } from './home.ts'
import { CLI, type RunOptions, start } from './process.ts'
import { runtimeEnv } from './runtime.ts'
import { scratch, writeFiles } from './scratch.ts'

export const HEADLESS = ['--profile', 'headless']
export const PATCH = 'profiles/headless/cordis.patch.yml'
export const USER_ROWS = '# Mine: ключ\r\n- id: tool-web # no searching\r\n  disabled: true\r\n'

/** A headless profile as dsh makes it, with a row of the user's. */
export const USED_PROFILE = {
  [PATCH]: USER_ROWS,
  'profiles/headless/pnpm-workspace.yaml': 'packages:\n  - .\n\nnodeLinker: hoisted\nautoInstallPeers: false\n',
  'profiles/headless/package.json': JSON.stringify({
    name: 'dsh-profile-headless',
    dsh: { profile: { bundles: ['@deepseek-ai/dsh-base', '@deepseek-ai/dsh-headless'] } },
  }),
}

/** A home for the real `setup` to act on. Its name is one that shells get wrong. */
export function realHome(files: Record<string, string> = {}) {
  const home = join(scratch(), "d's home 测试 & $x")
  writeFiles(home, files)
  const begin = (args: string[], { cli = CLI, env, ...options }: RunOptions & { cli?: string } = {}) =>
    start(process.execPath, [cli, ...args], { ...options, env: { DSH_HOME: home, ...runtimeEnv(), ...env } })
  const supreme: (...given: Parameters<typeof begin>) => ReturnType<typeof begin>['done'] = (...given) =>
    begin(...given).done
  return {
    ...homeAt(home),
    begin,
    supreme,
    read: (path: string) => readFileSync(join(home, path), 'utf8'),
    async succeed(...given: Parameters<typeof begin>) {
      const result = await supreme(...given)
      assert.equal(result.code, 0, result.output)
      return result
    },
    async json(args: string[], options?: Parameters<typeof begin>[1]) {
      const result = await supreme([...args, '--json'], options)
      const json = JSON.parse(result.stdout)
      return { ...result, json, check: (id: string) => json.checks.find((check) => check.id === id) }
    },
  }
}

export function copyOfHome({ home }: { home: string }) {
  const copy = realHome()
  cpSync(home, copy.home, { recursive: true, verbatimSymlinks: true })
  return copy
}

/** This package as another release of it. Returns its folder and its CLI. */
export function anotherRelease(version: string, files: Record<string, string> = {}) {
  const folder = scratch({ ...Object.fromEntries(readPack().files), ...files })
  const manifest = join(folder, 'package.json')
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest, 'utf8')), version }))
  return { folder, cli: join(folder, 'scripts/supreme.cjs') }
}

/** The hash of every file in a folder, but for the one that dsh generates at each boot. */
export const contentsOf = (folder: string) =>
  Object.fromEntries(
    readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name)
      if (entry.isDirectory())
        return Object.entries(contentsOf(path)).map(([inner, hash]) => [`${entry.name}/${inner}`, hash])
      return entry.isFile() && entry.name !== 'cordis.yml' ? [[entry.name, sha256(readFileSync(path))]] : []
    }),
  )
