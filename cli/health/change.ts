import { POLICY_ROW } from '../../lib/vocabulary.ts'
import { type Probe, probeProfile } from '../probe/probe.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import type { Dsh } from '../runtime/dsh.ts'
import { type Answer, type Finding, fail, hasFailure, pass, skip } from '../terminal/findings.ts'
import type { Booted, Configured } from './boot.ts'
import { answerIfOff, booted, configured, judgeBoot, judgeShell, judgeToolCall, services } from './boot.ts'
import { type Check, profileSubject, regrade, runChecks, runFor } from './check.ts'
import { preset } from './settings.ts'
import { settingsAct } from './settings-act.ts'

/** What `setup` and `compose` ask of a profile before they keep a change to it. */

type Probed = Configured & { probe: Probe }

const boot: Check<Probed> = {
  id: 'boot',
  run(subject) {
    const { profile, probe } = subject
    // 0.2 boots without a row that fails. If our block set that row, the change is at fault.
    const origins = probe.inactive.flatMap(({ id = '' }) => Object.values(profile.byId.get(id)?.origins ?? {}))
    const answer = judgeBoot(subject)
    return origins.some(({ layer }) => layer === 'supreme') ? regrade(answer, 'warn', 'fail') : answer
  },
}

function judgeRefusal(subject: Booted): Answer {
  const { modelCalls = 0, refusal } = subject.evidence.ungranted ?? {}
  if (modelCalls > 0) return fail('A model that has no grant was called all the same.', runFor(subject, 'doctor'))
  if (!refusal) return fail('The policy did not refuse a model that has no grant.', runFor(subject, 'doctor'))
  return pass('A model that has no grant was refused before any request to it.')
}

function judgeAudit(subject: Booted): Answer {
  if (answerIfOff(subject, 'supreme-observability')) return skip('supreme-observability is off.')
  const { length } = subject.probe.audit.records
  if (length === 0) return fail('No record reached the audit log.', runFor(subject, 'doctor'))
  return pass(`${length} records reached the audit log.`)
}

const AFTER_BOOT: Check<Booted>[] = [
  services,
  { id: 'tool-call', run: judgeToolCall },
  // A machine whose sandbox refuses every command is still governed.
  { id: 'shell', run: (subject) => regrade(judgeShell(subject), 'fail', 'warn') },
  { id: 'route-refused', run: (subject) => answerIfOff(subject, POLICY_ROW) ?? judgeRefusal(subject) },
  { id: 'audit-record', run: judgeAudit },
  settingsAct,
]

/** Boots a profile that has just been written. `subject` is there for further checks, unless the boot failed. */
export async function checkChange(
  dsh: Dsh,
  { home, name }: Profile,
): Promise<{ findings: Finding[]; subject?: Booted }> {
  const profile = readProfile(home, name, { dshEntry: dsh.entry })
  const probe = await probeProfile(dsh, profile)
  const files = configured(profileSubject(profile))
  const findings = await runChecks([boot], { ...files, probe })
  const subject = booted(files, probe)
  if (!subject || hasFailure(findings)) return { findings }
  // Without its preset no agent starts, so no other check could show anything.
  const noChat = await runChecks([preset], subject)
  if (hasFailure(noChat)) return { findings: [...findings, ...noChat] }
  return { findings: [...findings, ...(await runChecks(AFTER_BOOT, subject))], subject }
}
