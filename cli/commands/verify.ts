import { suggest } from '../../lib/text.ts'
import type { Invocation, Outcome } from '../command.ts'
import { Failure } from '../os/failure.ts'
import { profilesToProve } from '../profile/locations.ts'
import type { Finding } from '../terminal/findings.ts'
import { renderTable } from '../terminal/table.ts'
import { annotations, appendStepSummary } from '../verify/formats/github.ts'
import { junitReport } from '../verify/formats/junit.ts'
import { markdownReport, textReport } from '../verify/formats/text.ts'
import { VERIFY_CHECKS, verify } from '../verify/verify.ts'

const FORMATS = { text: textReport, junit: junitReport, markdown: markdownReport }

function chooseGates(named: readonly string[], quick: boolean | undefined) {
  const known = VERIFY_CHECKS.map(({ id }) => id)
  for (const id of named) {
    const gate = VERIFY_CHECKS.find((each) => each.id === id)
    if (!gate) throw new Failure('usage', `There is no gate "${id}". ${suggest(id, known)}`, 'Add --list to see them.')
    if (quick && gate.needsBoot) throw new Failure('usage', `The gate ${id} needs a boot.`, 'Leave out --quick.')
  }
  return VERIFY_CHECKS.filter(({ id, needsBoot }) => (named.length > 0 ? named.includes(id) : !(quick && needsBoot)))
}

export async function run({ operands, flags, home, terminal }: Invocation<'verify'>): Promise<Outcome> {
  const { format = 'text', strict = false } = flags
  if (flags.json && format !== 'text') {
    throw new Failure('usage', `--json and --format ${format} ask for different reports.`, 'Leave one out.')
  }
  const gates = chooseGates(operands, flags.quick)
  if (flags.list) {
    const rows = gates.map(({ id, needsBoot, proves }) => [id, needsBoot ? 'yes' : 'no', proves])
    return { exitCode: 0, text: renderTable(['GATE', 'BOOT', 'PROVES'], rows, terminal), json: { checks: [], gates } }
  }

  const profiles = profilesToProve(home, flags.profile)
  terminal.working(`Verifying ${profiles.join(', ')}...`)
  const report = await verify({ home, profiles, dsh: flags.dsh, gates: new Set(gates.map(({ id }) => id)), strict })
  terminal.working()
  function render(checks: Finding[]): string {
    const shown = { ...report, checks }
    // Whoever names gates wants to see them.
    const text = FORMATS[format](shown, { ...terminal, verbose: terminal.verbose || operands.length > 0 })
    if (process.env.GITHUB_ACTIONS !== 'true') return text
    // The runner reads both streams, and stdout may have to stay one document.
    const isStdoutFree = flags.output || (format === 'text' && !flags.json)
    process[isStdoutFree ? 'stdout' : 'stderr'].write(annotations(shown))
    appendStepSummary(markdownReport(shown), terminal)
    return text
  }
  const { checks: findings, ...json } = report
  return { exitCode: report.verdict === 'FAILED' ? 1 : 0, findings, quotesDsh: !flags.quick, text: render, json }
}
