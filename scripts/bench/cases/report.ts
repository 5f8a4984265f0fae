import { join } from 'node:path'
import { supremeDir } from '../../../lib/store/locations.ts'
import { homeAt } from '../../../test/rig/home.ts'
import { run } from '../../../test/rig/process.ts'
import { scratch } from '../../../test/rig/scratch.ts'
import { type Measure, race, ratio, succeeding } from '../harness.ts'
import { writeHistory } from '../records.ts'

const READ_AND_PARSE = `
for (const folder of process.argv.slice(1))
  for (const file of fs.readdirSync(folder))
    for (const line of fs.readFileSync(path.join(folder, file), 'utf8').split('\\n')) if (line) JSON.parse(line)`

const PRINT_PEAK = join(
  scratch({ 'peak.cjs': "process.on('exit', () => console.error(process.resourceUsage().maxRSS / 1024))" }),
  'peak.cjs',
)

export const measure: Measure = async function* () {
  for (const [size, days] of [
    ['100,000', 33],
    ['a million', 330],
  ] as const) {
    const { home, supreme } = homeAt(scratch())
    writeHistory(supremeDir(home), days, 1000)
    const parse = (...folders: string[]) =>
      succeeding(run(process.execPath, ['-e', READ_AND_PARSE, ...folders.map((name) => join(supremeDir(home), name))]))
    const times = await race(
      {
        report: () => succeeding(supreme(['report', '--html', 'report.html'])),
        records: () => parse('audit', 'spend'),
        evaluate: () => succeeding(supreme(['eval', 'report'])),
        runs: () => parse('runs'),
      },
      3,
    )
    yield ratio(`\`report --html\` on ${size} records, against reading and parsing them`, times.report, times.records, {
      atMost: 5,
    })
    const { stderr } = await succeeding(
      supreme(['report'], { env: { NODE_OPTIONS: `--require ${JSON.stringify(PRINT_PEAK)}` } }),
    )
    yield { name: `Peak memory of \`report\` on ${size} records`, value: Number(stderr), unit: 'MB' }
    yield ratio(`\`eval report\` on ${days * 50} runs, against reading and parsing them`, times.evaluate, times.runs)
  }
}
