import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { Validator } from '@cfworker/json-schema'
import { packageRoot } from '../../lib/store/locations.ts'
import { linkedHome } from '../rig/home.ts'
import { bash } from '../rig/model.ts'

test('the records of a real turn meet the published schemas', async () => {
  const dsh = linkedHome({ composition: 'supreme' })
  await dsh.turn([bash('echo hi'), bash('git reset --hard')])
  for (const [name, folder] of Object.entries({ audit: 'audit', spend: 'spend', run: 'runs' })) {
    const schema = JSON.parse(readFileSync(join(packageRoot, 'schemas', `${name}.schema.json`), 'utf8'))
    const validator = new Validator(schema, '7')
    const records = dsh.records(folder)
    assert.notEqual(records.length, 0, name)
    for (const record of records) assert.deepEqual(validator.validate(record).errors, [])
    assert.equal(validator.validate({ ...records[0], v: 2 }).valid, false)
  }
})
