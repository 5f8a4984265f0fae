import satisfies from 'semver/functions/satisfies.js'
import type { Check } from '../../health/check.ts'
import { runChild } from '../../os/child.ts'
import { realPath } from '../../os/folders.ts'
import { findOnPath } from '../../os/search-path.ts'
import { nodeRange } from '../../runtime/dsh.ts'
import { nodeVersion } from '../../runtime/node.ts'
import { readRemembered } from '../../runtime/remembered.ts'
import { type Answer, blocker, fail, pass, warn } from '../../terminal/findings.ts'
import type { DoctorContext, MachineContext } from '../context.ts'

/** A build can have the right version and still lack these, as one without zstd does. */
const FEATURES = ['zlib.createZstdDecompress', 'Promise.withResolvers', "require('module').stripTypeScriptTypes"]
const LIST_FEATURES = `JSON.stringify([${FEATURES.map((feature) => `typeof ${feature}`)}])`

const withVersion = (path: string) => `${path} (${nodeVersion(path) ?? 'does not run'})`

function copiesOnPath(): string[] {
  const paths = findOnPath('node')
  const real = paths.map(realPath)
  return paths.filter((path, index) => real.indexOf(realPath(path)) === index)
}

async function missingFeatures(node: string): Promise<string[]> {
  const { stdout } = await runChild(node, ['-p', LIST_FEATURES], { deadlineMs: 20_000 })
  const types = stdout.match(/function|undefined/g) ?? []
  return FEATURES.filter((_, index) => types[index] !== 'function')
}

/** Typed by its name, the user's own dsh runs on the first Node on PATH, whichever one we would pick. */
function wrongNodeFirst({ install, home, command }: DoctorContext, [first]: string[]): Answer | undefined {
  const range = nodeRange(install)
  if (install?.source !== 'path' || !first || satisfies(nodeVersion(first) ?? '', range)) return undefined
  const report = readRemembered(home) ? warn : fail
  return report(
    `${install.location} starts on the first Node on PATH, ${withVersion(first)}, but dsh needs ${range}.`,
    `Put a newer Node first on PATH, or start dsh with: ${command('dsh', 'web')}`,
  )
}

export const node: Check<MachineContext> = {
  id: 'node',
  async run(context) {
    const { node, install, quick, proven, command } = context
    if (install?.executable) return pass("pip's dsh holds a Node of its own.")
    const copies = copiesOnPath()
    const provision = `Install a current Node 24, or have a private one installed: ${command('setup')}`
    if (!node) {
      const seen = (copies.length > 0 ? copies : [process.execPath]).map(withVersion).join(', ')
      return blocker(`dsh needs Node ${nodeRange(install)}. Found only ${seen}.`, provision)
    }
    const chosen = `Node ${node.version} at ${node.path}`
    const missing = quick || proven ? [] : await missingFeatures(node.path)
    if (missing.length > 0) return blocker(`${chosen} lacks ${missing.join(', ')}, which dsh needs.`, provision)
    const others = copies.filter((path) => realPath(path) !== realPath(node.path))
    const competing =
      others.length > 0 ? ` Also on PATH: ${(quick ? others : others.map(withVersion)).join(', ')}.` : ''
    return wrongNodeFirst(context, copies) ?? pass(`${chosen}.${competing}`)
  },
}
