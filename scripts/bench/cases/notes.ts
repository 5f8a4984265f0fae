import { parseConfig } from '../../../lib/config.ts'
import { Config } from '../../../plugins/memory-policy/config.ts'
import { NoteLedger } from '../../../plugins/memory-policy/notes/ledger.ts'
import { indexNotes, NoteIndex, render, select } from '../../../plugins/memory-policy/notes/selection.ts'
import { scratch } from '../../../test/rig/scratch.ts'
import { type Measure, race, ratio } from '../harness.ts'
import { callMs, driveToolCalls } from '../tool-call-timing.ts'

const NOTES = 500
const BATCH = 500
const SUBJECTS = [
  'database migration',
  'release tag',
  'login form',
  'cache header',
  '数据库迁移',
  '登录页面',
  '发布流程',
]

const TASKS = {
  English: 'Add a database migration for the login form of service 42, run the tests and prepare the release tag.',
  Chinese: '请为登录页面添加一次数据库迁移，运行全部测试，然后按照发布流程准备新版本。',
}

export const measure: Measure = async function* () {
  const config = parseConfig(Config, { ledgerDir: scratch() })
  const workspace = scratch()
  const ledger = new NoteLedger(workspace, config)
  for (let number = 0; number < NOTES; number++) {
    const text = `In service ${number}, run the tests before you touch the ${SUBJECTS[number % SUBJECTS.length]}.`
    ledger.add({ text, tags: [], priority: number % 100, confidence: 0.9 })
  }
  const knowledge = new NoteIndex([])
  const notes = indexNotes(ledger.read(), config.minConfidence)
  const bareCall = callMs([await driveToolCalls()])
  for (const [language, task] of Object.entries(TASKS)) {
    const { selection } = await race({
      selection() {
        for (let round = 0; round < BATCH; round++) {
          // Each task also looks on disk for notes from other processes.
          new NoteLedger(workspace, config).version()
          render(select(knowledge, notes, task, config))
        }
      },
    })
    const name = `Note selection over ${NOTES} notes (${language} task), against a bare tool call`
    yield ratio(name, selection / BATCH, bareCall, { atMost: 1 })
  }
}
