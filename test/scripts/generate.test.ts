import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { Validator } from '@cfworker/json-schema'
import { readComposition } from '../../cli/profile/compositions.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { COMPOSITIONS } from '../../lib/vocabulary.ts'
import { generatedFiles } from '../../scripts/generate/files.ts'
import { publishedSchemas } from '../../scripts/generate/schemas.ts'

test('the config reference and the schemas match the code', () => {
  const files = generatedFiles()
  for (const [path, text] of files) {
    assert.ok(readFileSync(join(packageRoot, path), 'utf8') === text, `${path} is stale. Run: npm run generate`)
  }
  assert.equal(readdirSync(join(packageRoot, 'schemas')).length, files.length - 1)
})

test('the editor schema passes the compositions and catches a wrong key or value', () => {
  const accepts = (rows) => new Validator(publishedSchemas().patch, '7').validate(rows).valid
  for (const name of [...COMPOSITIONS, 'bundle']) assert.ok(accepts(readComposition(name).patches), name)
  assert.ok(accepts([{ id: 'other', config: { anything: 1 } }]))
  assert.ok(!accepts([{ id: 'supreme-policy', config: { budget: { dailyUds: 1 } } }]))
  assert.ok(!accepts([{ id: 'supreme-policy', config: { budget: { dailyUsd: -1 } } }]))
  assert.ok(!accepts([{ id: 'supreme-verifier', config: { validators: [{ id: 'a', type: 'regex' }] } }]))
})
