import assert from 'node:assert/strict'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { linkedHome } from '../../rig/home.ts'
import { writeFiles } from '../../rig/scratch.ts'
import { installCopy } from '../../rig/verify.ts'
import { assertOnly, doctor, manifest, PATCH } from './homes.ts'

const LOSSES = {
  missing: [(bundle) => rmSync(bundle, { recursive: true }), 'bundles', /listed but not installed/],
  unreadable: [
    (bundle) => writeFiles(bundle, { 'compositions/bundle.patch.yml': '- {' }),
    'bundles',
    /bundle\.patch\.yml:\d+: it is not valid YAML/,
  ],
  'switched off': [
    (bundle) => writeFiles(join(bundle, '../..'), { 'package.json': manifest([], ['dsh-supreme']) }),
    'governance',
    /switched off or removed.*cordis\.patch\.yml:\d+/,
  ],
} as const

for (const [name, [lose, id, cause]] of Object.entries(LOSSES)) {
  test(`with the bundle ${name}, doctor says why no agent runs and gives both ways on`, async () => {
    const dsh = linkedHome({ profiles: ['headless'] })
    lose(installCopy(dsh))
    const turn = await dsh.turn()
    assert.deepEqual([turn.code, turn.requests], [1, []])
    const waysOn = /setup --profile headless\nTo go on without governance, run: .* remove --profile headless/
    assertOnly((await doctor(dsh.home)).failures(), id, cause, /No agent runs/, waysOn)
  })
}

test('a profile without the row that outlives the bundle is warned of, and 0.2 then runs it unchecked', async () => {
  const dsh = linkedHome({ profiles: ['headless'], source: 'wheel' })
  const bundle = installCopy(dsh)
  writeFiles(dsh.home, { [`profiles/headless/${PATCH}`]: '[]' })
  const runDoctor = () => doctor(dsh.home, ['--quick'], { source: 'wheel' })
  assertOnly((await runDoctor()).warnings(), 'governance', /unchecked if the bundle were lost/, /setup --profile/)
  rmSync(bundle, { recursive: true })
  assert.equal((await dsh.turn()).code, 0)
  assertOnly((await runDoctor()).failures(), 'bundles', /spend and act unchecked/)
})
