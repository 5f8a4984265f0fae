/** The diagnosis that boots each profile. */
import { availableParallelism } from 'node:os'
import { answerOfError, runChecks } from '../health/check.ts'
import { limiter } from '../os/limiter.ts'
import { skip } from '../terminal/findings.ts'
import { checkBoot } from './boot/index.ts'
import type { DoctorRequest } from './context.ts'
import { type Boot, bootFinding, type Diagnosis, runAll } from './diagnose.ts'
import { judgeRules } from './profile/rules.ts'

const bootUnlessBlocked: Boot = async (subject, known) => {
  const blockers = new Set(known.flatMap(({ id, blocksBoot }) => (blocksBoot ? id : [])))
  if (!subject.dsh) return bootFinding(subject, skip('Not booted: there is no dsh, or no Node to run it.'))
  if (blockers.size > 0) return bootFinding(subject, skip(`Not booted: first fix ${[...blockers].join(', ')}.`))
  try {
    const { findings, probe } = await checkBoot(subject, subject.dsh)
    const evidence = subject.profile.governed ? probe.evidence : undefined
    const rules = await runChecks(
      [{ id: 'rules', run: () => (evidence ? judgeRules(subject, evidence) : []) }],
      subject,
    )
    return { findings: [...findings, ...rules], probe }
  } catch (error) {
    return bootFinding(subject, answerOfError(error))
  }
}

export function diagnose(request: DoctorRequest): Promise<Diagnosis> {
  // Too many boots at once would starve one another, and look hung.
  const limited = limiter(Math.max(2, availableParallelism()))
  return runAll(request, (subject, known) => limited(() => bootUnlessBlocked(subject, known)))
}
