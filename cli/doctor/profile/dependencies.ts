import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import type { Check } from '../../health/check.ts'
import { readManifest } from '../../profile/manifest.ts'
import { problemText } from '../../profile/problem.ts'
import { type Answer, fail, warn } from '../../terminal/findings.ts'
import { type ProfileContext, pluginCommand } from '../context.ts'
import { mend } from '../repair/file-repairs.ts'

/** On Windows, dsh hands pnpm a path with a space as two arguments, and the first half is what gets recorded. */
function lostSource(context: ProfileContext, name: string, spec: string): Answer | undefined {
  const { profile, command } = context
  const path = spec.match(/^(?:file|link):(?!\/\/|~)(.+)/)?.[1]
  if (!path || existsSync(resolve(profile.dir, path))) return undefined
  return warn(
    `${profile.manifest.file} takes ${name} from ${path}, which does not exist, so pnpm cannot install it again.`,
    name === PACKAGE_NAME
      ? `Run: ${command('setup', '--profile', profile.name)}`
      : `Add it again from a path without spaces, or run: ${pluginCommand(context, 'remove', name)}`,
  )
}

function installFault(context: ProfileContext, name: string, spec: string): Answer | undefined {
  const { dir, manifest } = context.profile
  const { problem, patchFiles, json } = readManifest(join(dir, 'node_modules', name))
  const mismatch = (state: string) =>
    warn(`${manifest.file} asks for ${name} ${spec}, which ${state}.`, `Run: ${pluginCommand(context, 'install')}`)
  if (typeof json.version === 'string' && /^[~^]?\d/.test(spec) && !satisfies(json.version, spec)) {
    return mismatch(`is installed at ${json.version}`)
  }
  // The `bundles` check has judged the rest for these.
  if (manifest.bundles.includes(name)) return undefined
  if (problem?.kind === 'missing') return mismatch('is not installed')
  if (problem) {
    const detail = `${problemText(problem)} Every "dsh plugin" command stops on it.`
    return { ...fail(detail, problem.fix), repair: mend(problem, context) }
  }
  // The `governance` check says what it means that ours is switched off.
  return patchFiles.length > 0 && name !== PACKAGE_NAME
    ? mismatch('is not in "dsh.profile.bundles", and so does nothing')
    : undefined
}

export const dependencies: Check<ProfileContext> = {
  id: 'dependencies',
  run: (context) =>
    Object.entries(context.profile.manifest.dependencies).flatMap(
      ([name, spec]) => lostSource(context, name, String(spec)) ?? installFault(context, name, String(spec)) ?? [],
    ),
}
