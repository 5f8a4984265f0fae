import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import valid from 'semver/functions/valid.js'
import { Failure } from '../../os/failure.ts'
import { peekJson } from '../../os/files.ts'
import { findOnPath } from '../../os/search-path.ts'
import { type Pin, type Release, readLock } from '../lock.ts'
import { gitEnvironment } from '../receipt.ts'
import type { GitChoice } from '../remembered.ts'
import { runStep, type ShowProgress } from './step.ts'

const fix = 'Check --upstream-url and --upstream-ref, or leave out --source git.'
const refusal = (problem: string) => new Failure('clone', problem, fix)

function exactVersion(clone: string, folder: string): [name: string, version: string] {
  const { name, version } = peekJson(join(clone, folder, 'package.json')) ?? {}
  if (typeof name === 'string' && typeof version === 'string' && valid(version)) return [name, version]
  throw refusal(`The clone is not of dsh: ${folder}/package.json names no package and version.`)
}

function releaseIn(clone: string): Release {
  const [, version] = exactVersion(clone, 'apps/cli')
  const vendored = existsSync(join(clone, 'vendor')) ? readdirSync(join(clone, 'vendor')) : []
  const packages = vendored
    .map((name) => `vendor/${name}`)
    .filter((path) => existsSync(join(clone, path, 'package.json')))
  return { version, framework: Object.fromEntries(packages.map((path) => exactVersion(clone, path))) }
}

/** Clones one tag and reads its release. Without a tag of the user's choosing, only the pinned commit will do. */
export async function cloneRelease(folder: string, choice: GitChoice, pin: Pin, progress: ShowProgress) {
  const { url = readLock().repository, ref: tag = pin.tag } = choice
  const [program] = findOnPath('git')
  if (!program) throw new Failure('clone', 'git is not on PATH.', 'Install git, or leave out --source git.')
  const git = (...args: string[]) =>
    runStep(program, args, { id: 'clone', name: 'git', fix, progress, env: gitEnvironment() })

  progress(`Cloning ${tag}`)
  const settings = ['--config=core.longpaths=true', '--config=core.autocrlf=false']
  await git('clone', '--quiet', '--depth=1', ...settings, `--branch=${tag}`, '--', url, folder)
  const tags = await git('-C', folder, 'tag', '--points-at', 'HEAD')
  if (!tags.split('\n').includes(tag)) throw refusal(`${tag} is a branch, and only a tag can be pinned.`)
  const commit = (await git('-C', folder, 'rev-parse', 'HEAD')).trim()
  if (!choice.ref && commit !== pin.commit) {
    throw refusal(`Commit mismatch: ${tag} is ${commit} in that repository, but the pin is ${pin.commit}.`)
  }
  const release = releaseIn(folder)
  if (tag.startsWith('dsh-v') && tag !== `dsh-v${release.version}`) {
    throw refusal(`Version mismatch: the tag ${tag} holds dsh ${release.version}.`)
  }
  return { commit, release }
}
