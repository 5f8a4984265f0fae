import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { test } from 'node:test'
import { packageRoot } from '../lib/store/locations.ts'

// The linter finds circles of files. Two folders can import each other with no file in a circle.

function importsIn(folder) {
  const names = readdirSync(join(packageRoot, folder), { recursive: true }).filter((name) => /\.tsx?$/.test(name))
  return names.flatMap((name) => {
    const file = `${folder}/${name.replaceAll('\\', '/')}`
    const targets = readFileSync(join(packageRoot, file), 'utf8').match(/(?<=(?:from |import[ (])')\.[^']+/g) ?? []
    return targets.map((target) => [file, posix.join(file, '..', target)])
  })
}

/** The sibling folders that an import leads from and to, if it does. */
function foldersOf([file, target]) {
  const [from, to] = [file, target].map((path) => path.split('/').slice(0, -1))
  const depth = from.findIndex((name, at) => name !== to[at]) + 1
  if (depth === 0 || depth > to.length) return []
  return [{ from: from.slice(0, depth).join('/'), to: to.slice(0, depth).join('/'), text: `${file} -> ${target}` }]
}

/** The imports that are part of a circle between sibling folders. */
function circular(imports) {
  const edges = imports.flatMap(foldersOf)
  const leadsBack = ({ from, to }) => {
    const reached = new Set([to])
    for (const folder of reached) for (const edge of edges) if (edge.from === folder) reached.add(edge.to)
    return reached.has(from)
  }
  return edges.filter(leadsBack).map(({ text }) => text)
}

test('a circle is found through a third folder and through subfolders', () => {
  const circle = [
    ['x/a/1.ts', 'x/b/deep/1.ts'],
    ['x/b/2.ts', 'x/c/1.ts'],
    ['x/c/2.ts', 'x/a/2.ts'],
  ]
  assert.equal(circular([...circle, ['x/a/1.ts', 'x/d/1.ts'], ['x/d/1.ts', 'x/loose.ts']]).length, 3)
  assert.deepEqual(circular(circle.slice(1)), [])
})

test('no folders import each other in a circle', () => {
  const imports = ['browser', 'cli', 'plugins', 'lib'].flatMap(importsIn)
  assert.ok(imports.length > 500)
  assert.deepEqual(circular(imports), [])
})
