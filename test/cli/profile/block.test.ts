import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { BLOCK_END, BLOCK_START } from '../../../cli/profile/block.ts'
import { withBlock, withoutName, withoutRows, withRowsAppended } from '../../../cli/profile/patch-editor.ts'
import { parsePatchFile } from '../../../cli/profile/patch-file.ts'
import { patchLayers } from '../../../cli/profile/read.ts'

const parse = (text) => parsePatchFile('cordis.patch.yml', text)
const OURS = [
  { id: 'supreme-policy', config: { reason: 'a # b\n\n# c\n', root: { __jsExpr: 'a ? {b: 1} : [2, 3]' } } },
  { id: 'supreme-router', disabled: true },
]
const OTHER = [{ id: 'supreme-policy', config: { executionClass: 'CORE' } }]

const SAVED = {
  "dsh's template": '# Your patch layer\n[]\n',
  'a block list': '# about a\n- id: a # why\n  disabled: true\n\n# the end\n',
  'a header': '# header\n\n# about a\n- id: a\n',
  'an editor modeline': '# yaml-language-server: $schema=x.json\n- id: a\n',
  'no final newline': '- id: a',
  'a flow list': '[{id: a, disabled: true}, {id: b}] # tail\n',
  'a flow list over lines': '# top\n[\n  # about a\n  {id: a},\n  {id: b}\n]\n',
  'brackets around a comment': '[\n  # nothing yet\n]\n',
  JSON: '[\n\t{\n\t\t"id": "a"\n\t}\n]',
  '!!js and anchors': '- id: a\n  config: &shared\n    root: !!js dshHomePath("x")\n- {id: b, config: *shared}\n',
  'document markers': '%YAML 1.2\n---\n- id: a\n...\n',
  'a marker with a flow list': '--- [{id: a}]\n',
  'lines indented too little': '- id: a\n  config:\n    x: [1,\n    2]\n    y: "a\nb"\n- id: b\n',
  'a tagged list': '!!seq\n- id: a\n',
  'an indented list': '    -   id: a\n        config:\n              b: 1\n',
  'a dash on its own line': '-\n  id: a\n',
  'a block scalar': '- id: a\n  config:\n    text: |+\n      # not a comment\n      - id: z\n\n',
  'Chinese text': '# 我的配置\n- id: a\n  config: {名: 值}\n',
}
const SAVINGS = {
  plain: (text) => text,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  CR: (text) => text.replaceAll('\n', '\r'),
  'a BOM': (text) => `\uFEFF${text}`,
}

for (const [style, clean] of Object.entries(SAVED)) {
  test(`our block goes into and out of ${style} without a trace`, () => {
    for (const save of Object.values(SAVINGS)) {
      const original = parse(save(clean))
      const added = withBlock(original, OURS, [])
      const byLayer = (layer) => patchLayers(added).flatMap((each) => (each.layer === layer ? each.patches : []))
      assert.deepEqual(added.patches, [...OURS, ...original.patches])
      assert.deepEqual([byLayer('supreme'), byLayer('profile')], [OURS, original.patches])
      assert.equal(withBlock(added, OURS, OURS), added)
      if (original.text.includes('\r')) assert.doesNotMatch(added.text, /[^\r]\n/)
      const replaced = withBlock(added, OTHER, OURS)
      assert.equal(replaced.text, withBlock(original, OTHER, []).text)
      assert.equal(withBlock(replaced, [], OTHER).text, original.text)
      assert.deepEqual(withRowsAppended(added, OTHER).patches, [...added.patches, ...OTHER])
    }
  })
}

test('a row that was appended loses its name, and then goes, whatever the rows above it look like', () => {
  for (const text of Object.values(SAVED)) {
    const original = parse(text)
    const appended = withRowsAppended(original, [{ id: 'z', name: 'm', config: {} }])
    const nameless = withoutName(appended, appended.patches.at(-1))
    assert.deepEqual(nameless.patches, [...original.patches, { id: 'z', config: {} }])
    assert.deepEqual(withoutRows(nameless, ({ id }) => id === 'z').patches, original.patches)
  }
})

test('files with no rows keep their comments', () => {
  for (const text of ['', '# only this', '---\n# only this\n', '[] # only this\n', '--- []\n# only this', '  [ ]']) {
    const added = withBlock(parse(text), OURS, [])
    assert.deepEqual(added.patches, OURS)
    const removed = withBlock(added, [], OURS)
    assert.equal(removed.problem, undefined)
    assert.equal(removed.text.includes('# only this'), text.includes('# only this'))
  }
})

test('the block sits between a header and the comment on the first row', () => {
  for (const save of Object.values(SAVINGS)) {
    const { text } = withBlock(parse(save(SAVED['a header'])), OTHER, [])
    assert.match(text, /# header\s+# >>>[^<]*<<< dsh-supreme\s+# about a/)
  }
})

test('rows and comments put inside the block are moved below it', () => {
  const edited = withBlock(parse('[]\n'), OURS, [])
    .text.replace('- id: supreme-router', '# mine\n- id: a\n  disabled: true # off\n- id: supreme-router # hm')
    .replace(BLOCK_END, `- {id: supreme-router, disabled: false}\n${BLOCK_END}`)
  assert.equal(
    withBlock(parse(edited), OTHER, OURS).text.split(`${BLOCK_END}\n`)[1],
    '# mine\n- id: a\n  disabled: true # off\n# hm\n- {id: supreme-router, disabled: false}\n',
  )
})

test('a row written above the block ends up after it, and so wins', () => {
  const text = `- id: a\n${withBlock(parse('[]\n'), OURS, []).text}`
  assert.deepEqual(withBlock(parse(text), OURS, OURS).patches, [...OURS, { id: 'a' }])
})

test('what cannot be edited for certain is refused', () => {
  assert.throws(() => withBlock(parse(`${BLOCK_START}\n- id: a\n`), OURS, []), /yml:1: our block .* has no end/)
  const anchored = `${BLOCK_START}\n- id: supreme-router\n  disabled: &off true\n${BLOCK_END}\n- {id: a, disabled: *off}\n`
  assert.throws(() => withBlock(parse(anchored), OURS, OURS), /cannot be edited safely/)
})

test('any value survives being written, in either style of list', () => {
  const value = fc.jsonValue({ maxDepth: 2, stringUnit: 'grapheme' }).map((each) => JSON.parse(JSON.stringify(each)))
  const awkward = fc.string({ unit: fc.constantFrom('\n', ' ', '#', '- ', ': ', '"', ']', 'a', BLOCK_END) })
  fc.assert(
    fc.property(fc.oneof(value, awkward), fc.constantFrom(...Object.values(SAVED)), (config, text) => {
      const rows = [{ id: 'x', config }]
      const added = withBlock(parse(text), rows, [])
      assert.deepEqual(added.patches[0], rows[0])
      assert.equal(withBlock(added, [], rows).text, text)
    }),
    { seed: 1, numRuns: 500 },
  )
})
