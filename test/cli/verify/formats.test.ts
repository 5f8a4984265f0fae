import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createTerminal } from '../../../cli/terminal/terminal.ts'
import { annotations } from '../../../cli/verify/formats/github.ts'
import { junitReport } from '../../../cli/verify/formats/junit.ts'
import { markdownReport, textReport } from '../../../cli/verify/formats/text.ts'
import type { VerifyReport } from '../../../cli/verify/report.ts'
import { withoutWorkflowCommands } from '../../../lib/text.ts'

const MARKUP = '<b>"a" & [b](c) | 100%\n::error::x\x1b[0m\ud800'

const report: VerifyReport = {
  verdict: 'FAILED',
  generatedAt: '2027-01-02T00:00:00.000Z',
  ms: 1500,
  strict: false,
  versions: { supreme: '1.0.0', platform: 'linux' },
  pin: { version: '1', tag: 't', commit: 'c', treeSha256: 's' },
  profiles: [{ name: 'a,b:c', configHash: 'h' }],
  summary: { pass: 1, warn: 0, fail: 1, skip: 1 },
  mechanismOnly: 0,
  checks: [
    { id: 'upstream', status: 'pass', detail: 'Fine.', ms: 1 },
    { id: 'boot', status: 'fail', detail: MARKUP, fix: 'Correct it.', profile: 'a,b:c', ms: 1200 },
    { id: 'shell', status: 'skip', detail: 'Not run.', profile: 'a,b:c', ms: 0 },
  ],
  findings: [],
}

test('the text report folds gates that were skipped for one reason, and ends in the verdict', () => {
  const checks = [...report.checks, { ...report.checks[2], id: 'dispose' }]
  const text = textReport({ ...report, checks }, createTerminal({ plain: true, verbose: true }))
  assert.match(text, /^ {2}SKIP {2}a,b:c: shell +Not run\.\n +Likewise: dispose\.$/m)
  assert.match(text, /\nVERDICT FAILED: 1 passed, 1 failed, .*$/)
})

test('a row counts a gate once over the profiles, and neither a mechanism nor a protection that is off as proven', () => {
  const inBoth = (check) => ['web', 'headless'].map((profile) => ({ detail: 'Seen.', profile, ...check }))
  const checks = [
    ...inBoth({ id: 'changed-folder', status: 'pass' }),
    ...inBoth({ id: 'tool-denied', status: 'pass', mechanismOnly: true }),
    ...inBoth({ id: 'command-guard', status: 'skip', detail: 'commandGuard is off.', turnedOff: true }),
    ...inBoth({ id: 'route-choice', status: 'skip' }),
  ]
  const text = textReport({ ...report, checks }, createTerminal({ plain: true }))
  assert.match(
    text,
    /^PASS +Destructive.* 1 proven, 1 mechanism only\n +Not in force: commandGuard is off\.\nSKIP.*not tested\n/,
  )
  assert.doesNotMatch(text, /Seen/)
})

test('JUnit counts each outcome and keeps text as text', () => {
  const xml = junitReport(report)
  assert.match(xml, /<testsuites name="supreme verify" tests="3" failures="1" errors="0" skipped="1" time="1\.500">/)
  assert.match(xml, /<failure message="&#60;b&#62;&#34;a&#34; &#38; .*Fix: Correct it\.<\/failure>/)
  assert.match(xml, /<skipped message="Not run\."\/>/)
  assert.ok(xml.isWellFormed() && !xml.includes('\x1b'))
})

test('Markdown puts the failure first, in one row, with no live markup', () => {
  const rows = markdownReport(report).split('\n').slice(6)
  assert.equal(rows.length, 3)
  assert.ok(rows[0].startsWith('| **FAIL** | a,b:c | boot | &lt;b>"a" &amp; \\[b\\](c) \\| 100%<br>'), rows[0])
})

test('an annotation is one line, and output cannot issue its own', () => {
  assert.match(annotations(report), /^::error title=boot in a%2Cb%3Ac::.*100%25%0A::error::x.*\n$/)
  assert.equal(withoutWorkflowCommands('a\n   ::error::x ##[group]'), 'a\n   : :error::x ## [group]')
})
