import { join } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import { stockModule } from '../../../lib/dsh/boot-rows.ts'
import { SESSIONS_MODULE } from '../../../lib/dsh/stored-sessions.ts'
import { packageRoot } from '../../../lib/store/locations.ts'
import type { Check } from '../../health/check.ts'
import { runChild } from '../../os/child.ts'
import { entriesOf } from '../../os/folders.ts'
import { gist } from '../../probe/boot-errors.ts'
import { nodeRange } from '../../runtime/dsh.ts'
import { BASE_BUNDLE } from '../../runtime/lock.ts'
import { findPackage } from '../../runtime/packages.ts'
import { fail, orPass, skip, warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'
import type { SessionScan } from '../session-scan.ts'

const SCANNER = join(packageRoot, 'dist', 'plugins', 'session-scan.js')
const MAX_LISTED = 5

function listed(lines: string[]): string {
  const more = lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : []
  return [...lines.slice(0, MAX_LISTED), ...more].join('\n')
}

function judge({ read, total, old, foreign, damaged }: SessionScan, { profiles, install, command }: DoctorContext) {
  const findings = []
  if (foreign.length > 0) {
    findings.push(
      warn(
        `${foreign.length} stored session(s) will not open, because a plugin logged an event type that dsh does not know:\n${listed(foreign.map(({ file, type }) => `${file} (${type})`))}`,
        'Update or remove the plugin that writes those events. The logs are whole, and doctor leaves them as they are.',
      ),
    )
  }
  if (damaged.length > 0) {
    const report = profiles.some(({ app }) => app === 'web') ? fail : warn
    const detail = `${damaged.length} session log(s) are damaged, and the web app stops on one as it lists them:\n${listed(damaged)}`
    findings.push(report(detail, 'Move their folders out of the sessions folder.'))
  }
  if (install?.executable && old > 0) {
    findings.push(
      warn(
        `pip's dsh cannot resume the ${old} session(s) that dsh 0.1 wrote.`,
        `The same release can, unpacked: ${command('setup', '--source', 'wheel')}`,
      ),
    )
  }
  return orPass(
    findings,
    `dsh can open ${read === total ? `all ${total}` : `the newest ${read} of ${total}`} stored session(s).`,
  )
}

/** The logs are compressed with zstd, which Node 20 cannot read, so dsh's Node reads them. */
export const sessions: Check<DoctorContext> = {
  id: 'sessions',
  async run(context) {
    const { dsh, home, line, quick } = context
    const root = join(home, 'sessions')
    if (quick || !dsh || entriesOf(root).length === 0) return []
    const library = findPackage(stockModule(SESSIONS_MODULE), findPackage(BASE_BUNDLE, dsh.entry) ?? dsh.entry)
    if (!library || !line) return skip("This dsh's session format is not one we know.")
    // pip's executable holds its own Node, and runs no script of ours.
    if (!satisfies(dsh.nodeVersion, nodeRange(dsh))) return skip(`Reading the logs takes Node ${nodeRange(dsh)}.`)
    // pip's executable cannot migrate an old log, and its outline lacks the code for that.
    const args = [SCANNER, root, line, library, ...(dsh.executable ? ['--no-old'] : [])]
    const { code, stdout, stderr, ending } = await runChild(dsh.node, args, {
      deadlineMs: 20_000,
    })
    if (code !== 0) throw new Error(`the reader of ${root} ${ending}. ${gist(stderr)}`)
    return judge(JSON.parse(stdout), context)
  },
}
