import assert from 'node:assert/strict'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { parseCommandLine } from '../cli/arguments.ts'
import { VERIFY_CHECKS } from '../cli/verify/verify.ts'
import { packageRoot } from '../lib/store/locations.ts'

const inDocs = readdirSync(join(packageRoot, 'docs'), { recursive: true }).map((name) => join('docs', name))
const pages = ['README.md', 'README.zh-CN.md', ...inDocs.filter((name) => name.endsWith('.md'))].map((name) =>
  join(packageRoot, name),
)
const read = (page) => readFileSync(page, 'utf8')
const anchorsOf = (page) =>
  read(page)
    .match(/(?<=^#+ ).+/gm)
    .map((title) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )

test('every link between pages leads somewhere', () => {
  for (const page of pages) {
    for (const [link, path, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)) {
      const target = path ? join(dirname(page), path) : page
      assert.ok(existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)), `${page}: ${link}`)
    }
  }
})

test('every command that a page shows is one that parses', () => {
  const shown = pages.flatMap((page) => read(page).match(/(?<=^(?:npx )?supreme )[^#|\n]+/gm) ?? [])
  assert.ok(shown.length > 20)
  for (const line of shown) assert.doesNotThrow(() => parseCommandLine(line.match(/(?:'[^']*'|"[^"]*"|\S)+/g)), line)
})

test('every gate that the README cites exists', () => {
  const table = /\| Guarantee .*?\n\n/s.exec(read(pages[0]))[0]
  const cited = table.match(/(?<=`)[\w-]+(?=`)/g).slice(1)
  assert.deepEqual(
    cited.filter((id) => !VERIFY_CHECKS.some((gate) => gate.id === id)),
    [],
  )
})
