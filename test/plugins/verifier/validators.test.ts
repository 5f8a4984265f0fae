import assert from 'node:assert/strict'
import { mkdirSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parseConfig } from '../../../lib/config.ts'
import { sha256 } from '../../../lib/values.ts'
import { hashWorkspace } from '../../../plugins/verifier/changes.ts'
import { Config } from '../../../plugins/verifier/config.ts'
import { openArtifact } from '../../../plugins/verifier/validators.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'

async function judge(workspace, validator, settings = {}) {
  const config = parseConfig(Config, { validators: [{ id: 'check', ...validator }], ...settings })
  const artifact = await openArtifact(config.validators[0], { ...config, workspace, reply: () => 'All done' })
  return artifact.judge()
}

async function outcome(content, validator, settings = {}) {
  const { status, reasonCode } = await judge(scratch({ f: content }), { path: 'f', ...validator }, settings)
  return `${status} ${reasonCode}`
}

const CASES = [
  ['héllo\nworld\n', { type: 'exact-text', expected: 'héllo\nworld' }, 'PASS OK'],
  ['\ufeffhéllo\r\nworld\r\n', { type: 'exact-text', expected: 'héllo\nworld' }, 'PASS OK'],
  ['hello\n\n', { type: 'exact-text', expected: 'hello' }, 'FAIL TEXT_MISMATCH'],
  ['hello ', { type: 'exact-text', expected: 'hello' }, 'FAIL TEXT_MISMATCH'],
  ['a\r\nOK\r\n', { type: 'regex', pattern: '^a\\nok$', flags: 'im' }, 'PASS OK'],
  ['broken', { type: 'regex', pattern: '^ok' }, 'FAIL REGEX_MISMATCH'],
  ['\ufeff{"a": 1}\r\n', { type: 'json-parse' }, 'PASS OK'],
  ['{"a": 1,}', { type: 'json-parse' }, 'FAIL JSON_INVALID'],
  ['', { type: 'json-parse' }, 'FAIL JSON_INVALID'],
  [Buffer.from('\ufeff{}', 'utf16le'), { type: 'json-parse' }, 'FAIL NOT_UTF8'],
  ['{"a": 1}', { type: 'json-schema', schema: { required: ['a'] } }, 'PASS OK'],
  ['{"b": 1}', { type: 'json-schema', schema: { required: ['a'] } }, 'FAIL SCHEMA_MISMATCH'],
  ['bytes', { type: 'file-hash', sha256: sha256('bytes').toUpperCase() }, 'PASS OK'],
  ['bytes\n', { type: 'file-hash', sha256: sha256('bytes') }, 'FAIL HASH_MISMATCH'],
  ['', { type: 'file-exists' }, 'PASS OK'],
  ['', { type: 'file-exists', path: 'f/below' }, 'FAIL FILE_MISSING'],
  ['', { type: 'json-parse', path: '.' }, 'FAIL NOT_A_FILE'],
  ['', { type: 'exact-text', path: undefined, expected: 'All done' }, 'PASS OK'],
]

test('each validator passes right content and fails wrong content', async () => {
  for (const [content, validator, expected] of CASES) {
    assert.equal(await outcome(content, validator), expected, JSON.stringify([content, validator]))
  }
})

test('a file past the limit is not read, but it exists', async () => {
  const limit = { maxFileReadBytes: 4 }
  assert.equal(await outcome('12345', { type: 'json-parse' }, limit), 'UNAVAILABLE FILE_TOO_LARGE')
  assert.equal(await outcome('12345', { type: 'file-exists' }, limit), 'PASS OK')
})

test('files are confined by real path, whether or not they exist', async () => {
  const parent = scratch({ 'app/in.json': '1', 'app/..dots.json': '1', 'app-data/out.json': '1' })
  const workspace = join(parent, 'app')
  symlinkSync(join(parent, 'app-data'), join(workspace, 'link'), 'junction')
  symlinkSync(workspace, join(parent, 'alias'), 'junction')
  const reason = async (path, settings = {}, from = workspace) =>
    (await judge(from, { type: 'file-exists', path }, settings)).reasonCode
  for (const path of ['../app-data/out.json', 'link/out.json', 'link/none.json', join(parent, 'app-data')]) {
    assert.equal(await reason(path), 'OUTSIDE_ALLOWED_ROOTS', path)
  }
  assert.equal(await reason('..dots.json'), 'OK')
  assert.equal(await reason('in.json', {}, join(parent, 'alias')), 'OK')
  assert.equal(await reason('link/out.json', { allowedRoots: ['../app-data'] }), 'OK')
  assert.equal(await reason('in.json', { allowedRoots: [] }), 'OUTSIDE_ALLOWED_ROOTS')
})

test('an exponential pattern or schema is cut off', async () => {
  const soon = { matchTimeoutMs: 50 }
  const text = `${'a'.repeat(60)}!`
  const doubling = Array.from({ length: 60 }, (_, at) => [at, { allOf: Array(2).fill({ $ref: `#/$defs/${at + 1}` }) }])
  const schemas = [{ pattern: '^(a+)+$' }, { $defs: { ...Object.fromEntries(doubling), 60: true }, $ref: '#/$defs/0' }]
  assert.equal(await outcome(text, { type: 'regex', pattern: '^(a+)+$' }, soon), 'ERROR MATCH_TIMEOUT')
  for (const schema of schemas) {
    assert.equal(await outcome(`"${text}"`, { type: 'json-schema', schema }, soon), 'ERROR MATCH_TIMEOUT')
  }
  assert.equal(await outcome('1', { type: 'json-schema', schema: { $ref: '#' } }), 'ERROR CHECK_FAILED')
})

test('a mistake in a validator is named with its place and its fix', () => {
  const problem = (...validators) => Config['~standard'].validate({ validators }).issues?.[0].message
  const exists = { id: 'a', type: 'file-exists', path: 'x' }
  assert.match(problem({ id: 'a', type: 'file-exist' }), /validators\.0\.type: .*Did you mean "file-exists"/)
  assert.match(problem({ ...exists, requierd: true }), /validators\.0\.requierd: .*Did you mean "required"/)
  assert.match(problem({ id: 'a', type: 'regex', pattern: '(' }), /validators\.0\.pattern: not a valid regular/)
  assert.match(problem(exists, exists), /validators\.1\.id: "a" is used twice/)
  assert.match(problem('file-exists'), /validators\.0: expected a mapping/)
  assert.match(problem({ id: 'a' }), /validators\.0\.type: .*Use one of: exact-text/)
  assert.throws(() => parseConfig(Config, { allowNetwork: true }), /allowNetwork: the verifier never fetches/)
})

test("the workspace's hash follows its files, and gives up on too many", async () => {
  const workspace = scratch({ 'src/a.ts': 'one', 'b.ts': '' })
  const before = await hashWorkspace(workspace)
  writeFiles(workspace, { '.git/index': 'x', 'node_modules/x/index.js': 'x' })
  mkdirSync(join(workspace, 'empty'))
  assert.equal(await hashWorkspace(workspace), before)
  writeFileSync(join(workspace, 'src/a.ts'), 'three')
  utimesSync(join(workspace, 'src/a.ts'), 0, 0)
  assert.notEqual(await hashWorkspace(workspace), before)
  assert.equal(await hashWorkspace(workspace, 2), undefined)
})
