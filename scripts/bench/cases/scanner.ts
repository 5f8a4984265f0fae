import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { findSensitive, PII } from '../../../lib/secrets/detect.ts'
import { packageRoot } from '../../../lib/store/locations.ts'
import { importPeer, type Measure, race, ratio } from '../harness.ts'
import { knowingDetector } from '../secrets/env-shapes.ts'

const PEER = ['@secretlint/core@13.1', '@secretlint/secretlint-rule-preset-recommend@13.1']

/** Real code and prose that the detectors were not written against: Node's type declarations. */
function corpus(): string {
  const folder = join(packageRoot, 'node_modules', '@types', 'node')
  return readdirSync(folder)
    .filter((name) => name.endsWith('.d.ts'))
    .map((name) => readFileSync(join(folder, name), 'utf8'))
    .join('')
}

export const measure: Measure = async function* () {
  const { lintSource } = await importPeer<{ lintSource(input: object): Promise<unknown> }>(PEER, '@secretlint/core')
  const { creator } = await importPeer<{ creator: object }>(PEER, '@secretlint/secretlint-rule-preset-recommend')
  const config = { rules: [{ id: '@secretlint/secretlint-rule-preset-recommend', rule: creator }] }
  const text = corpus()
  const secrets = [knowingDetector()]
  const all = [...secrets, ...PII]

  for (const [size, content] of [
    ['10 kB of source', text.slice(0, 1e4)],
    ['2 MB of source', text.slice(0, 2e6)],
    ['a lock file', readFileSync(join(packageRoot, 'runtime', 'pnpm-lock.yaml'), 'utf8')],
  ] as const) {
    const source = { content, filePath: 'input.txt', ext: '.txt', contentType: 'text' }
    const times = await race(
      {
        peer: () => lintSource({ source, options: { config } }),
        secrets: () => findSensitive(content, secrets),
        all: () => findSensitive(content, all),
      },
      21,
    )
    yield ratio(
      `Secret scan of ${size}, with 200 known values: times faster than \`secretlint\``,
      times.peer,
      times.secrets,
      { atLeast: 2 },
    )
    yield ratio('The same with personal data too, which `secretlint` does not look for', times.peer, times.all, {
      atLeast: 2,
    })
  }

  const nearMisses = (times: number) => 'token=key="sk-eyJ://a:@a. +1 AB12 1234 '.repeat(times)
  const [small, large] = [nearMisses(25_000), nearMisses(250_000)]
  const times = await race({ small: () => findSensitive(small, all), large: () => findSensitive(large, all) }, 5)
  yield ratio('Scan of 10 MB of near-misses, against 1 MB', times.large, times.small, { atMost: 12 })
}
