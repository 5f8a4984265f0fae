import { printable } from '../../../lib/text.ts'
import { type Finding, summarize } from '../../terminal/findings.ts'
import type { VerifyReport } from '../report.ts'

/** XML 1.0 can hold neither control characters nor these two, even as references. */
const xml = (value: unknown) =>
  printable(String(value).toWellFormed())
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[&<>"\n]/g, (character) => `&#${character.charCodeAt(0)};`)

function element(name: string, attributes: Record<string, unknown>, content: string | string[] = []): string {
  const open = [name, ...Object.entries(attributes).map(([key, value]) => `${key}="${xml(value)}"`)].join(' ')
  if (typeof content === 'string') return `<${open}>${xml(content)}</${name}>`
  if (content.length === 0) return `<${open}/>`
  return `<${open}>\n${content.join('\n').replace(/^/gm, '  ')}\n</${name}>`
}

const seconds = (ms = 0) => (ms / 1000).toFixed(3)

function totals(checks: readonly Finding[]) {
  const { fail, skip } = summarize(checks)
  return { tests: checks.length, failures: fail, errors: 0, skipped: skip }
}

/** JUnit has no warnings, so one passes with its text as output. */
function testCase({ id, status, detail, fix, ms }: Finding, suite: string): string {
  const text = fix ? `${detail}\nFix: ${fix}` : detail
  const outcome = {
    pass: element('system-out', {}, text),
    warn: element('system-out', {}, `Warning: ${text}`),
    fail: element('failure', { message: detail.split('\n')[0] }, text),
    skip: element('skipped', { message: detail }),
  }
  return element('testcase', { name: id, classname: suite, time: seconds(ms) }, [outcome[status]])
}

export function junitReport({ checks, versions, pin, profiles, generatedAt, ms }: VerifyReport): string {
  const suites = [...new Set(checks.map(({ profile }) => profile))].map((profile) => {
    const name = profile === undefined ? 'supreme' : `supreme.${profile}`
    const own = checks.filter((check) => check.profile === profile)
    const facts = {
      ...versions,
      pin: pin.commit,
      configHash: profiles.find((each) => each.name === profile)?.configHash,
    }
    const properties = Object.entries(facts).flatMap(([key, value]) =>
      value ? element('property', { name: key, value }) : [],
    )
    const time = seconds(Math.max(...own.map((check) => check.ms ?? 0)))
    return element('testsuite', { name, ...totals(own), time, timestamp: generatedAt }, [
      element('properties', {}, properties),
      ...own.map((check) => testCase(check, name)),
    ])
  })
  const root = element('testsuites', { name: 'supreme verify', ...totals(checks), time: seconds(ms) }, suites)
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root}`
}
