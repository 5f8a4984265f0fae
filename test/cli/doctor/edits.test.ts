import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  withBundles,
  withEmptyList,
  withInsertAsOverride,
  withListsJoined,
  withRowDisabled,
} from '../../../cli/doctor/repair/edits.ts'
import { edit } from '../../../cli/doctor/repair/repairs.ts'
import { recode } from '../../../cli/health/repairs.ts'
import { parsePatchFile } from '../../../cli/profile/patch-file.ts'

const FILE = 'cordis.patch.yml'
const SAVED_AS = {
  plain: (text) => text,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  BOM: (text) => `\uFEFF${text}`,
}

const CASES = {
  'rows after []': [(text) => withListsJoined(FILE, text), '# a\n[]\n# b\n- id: x # c\n', '# a\n# b\n- id: x # c\n'],
  'rows after [] and a comment': [(text) => withListsJoined(FILE, text), '[ ] # a\n- id: x\n', '# a\n- id: x\n'],
  'indented rows after []': [(text) => withListsJoined(FILE, text), '[]\n  - id: x\n    a: 1\n', '- id: x\n  a: 1\n'],
  'rows after a list that is not empty': [
    (text) => withListsJoined(FILE, text),
    '# a\n[\n  # b\n  { id: x, disabled: !!js "1 > 2" }\n]\n- id: y\n',
    '# a\n# b\n- { id: x, disabled: !!js "1 > 2" }\n- id: y\n',
  ],
  'rows after a document marker and []': [
    (text) => withListsJoined(FILE, text),
    '# a\n--- []\n- id: x\n',
    '# a\n---\n- id: x\n',
  ],
  'an empty file': [withEmptyList, '# a\n', '# a\n[]\n'],
  'a lone insert': [
    (text) => withInsertAsOverride(FILE, text, 'x'),
    '# a\n- insert:\n    # b\n    - id: x # c\n      name: p\n      config:\n        k: !!js process.cwd()\n',
    '# a\n# b\n- id: x # c\n  name: p\n  config:\n    k: !!js process.cwd()\n',
  ],
  'an insert among others': [
    (text) => withInsertAsOverride(FILE, text, 'x'),
    '- insert:\n    - { id: x, name: p }\n    - { id: y, name: q }\n- id: z\n',
    '- insert:\n    - { id: y, name: q }\n- { id: x, name: p }\n- id: z\n',
  ],
} as const

for (const [name, [repair, broken, repaired]] of Object.entries(CASES)) {
  test(`${name}: comments, !!js values and line ends survive the repair`, () => {
    for (const saved of Object.values(SAVED_AS)) assert.equal(repair(saved(broken)), saved(repaired))
  })
}

test('a row is disabled in a list of any style, after the rows that are there', () => {
  for (const text of ['', '# a\n[]\n', '[{ id: a }]', '  - id: a', '- id: a\r\n']) {
    const expected = [...parsePatchFile(FILE, text).patches, { id: 'x', disabled: true }]
    assert.deepEqual(parsePatchFile(FILE, withRowDisabled(FILE, text, 'x')).patches, expected)
  }
})

test('a manifest keeps its indentation, line ends and other keys', () => {
  const saved = (bundles) =>
    `${JSON.stringify({ mine: 1, dsh: { profile: { bundles } } }, null, '\t')}\n`.replaceAll('\n', '\r\n')
  assert.equal(
    withBundles(saved(['a', 'b']), (names) => names.slice(1)),
    saved(['b']),
  )
})

test('UTF-16 of either byte order is recoded, and bytes that cannot be decoded are refused', async () => {
  const { rewrite } = recode(FILE) as any
  const littleEndian = () => Buffer.from('\uFEFF# 测试\n[]', 'utf16le')
  for (const bytes of [littleEndian(), littleEndian().swap16()]) assert.equal(await rewrite(bytes), '# 测试\n[]')
  await assert.rejects(rewrite(littleEndian().subarray(2)), /no byte order mark/)
  await assert.rejects(
    (edit('', FILE, (_, text) => text) as any).rewrite(Buffer.from('# caf\xe9', 'latin1')),
    /not valid/,
  )
})
