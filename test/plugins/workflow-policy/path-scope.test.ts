import assert from 'node:assert/strict'
import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { placeOf, resolvePath } from '../../../lib/command-guard/index.ts'
import { pathMatcher } from '../../../lib/match/paths.ts'
import { pathScope } from '../../../plugins/workflow-policy/path-scope.ts'
import { scratch } from '../../rig/scratch.ts'

const place = placeOf({ workspace: '/项目/app (old) [2]', home: '/home/kim' })
const resolve = (path) => resolvePath(path, place)
const scope = (lists, at = place) => pathScope({ allowedPaths: [], blockedPaths: [], ...lists }, at)

// `elsewhere` is outside the workspace: a rule and blockedPaths cover it, and allowedPaths does not.
for (const [glob, covered, spared, elsewhere = []] of [
  ['src', ['src', 'src/a/.b', 'lib/src'], ['src2/a'], ['/usr/src/a']],
  ['.env', ['.env', 'api/.env'], ['.env.example'], ['../other/.env']],
  ['./src/**', ['src', 'src/a/b'], ['src2', 'lib/src']],
  ['**/*.pem', ['a.pem', '.keys/a.pem'], ['a.pem.txt'], ['../a.pem']],
  ['packages/*/secrets/', ['packages/a/secrets/key'], ['packages/a/src']],
  ['{docs,test}/**', ['docs/a', 'test'], ['src/a']],
  ['**', ['a', '.'], [], ['../a']],
  ['/etc/**', ['/etc/hosts'], ['etc/hosts']],
]) {
  test(`what ${glob} covers`, () => {
    const those = (test) => [...covered, ...spared, ...elsewhere].filter((path) => test(resolve(path)))
    const allowed = scope({ allowedPaths: [glob] })
    assert.deepEqual(those(pathMatcher([glob], place)), [...covered, ...elsewhere])
    assert.deepEqual(those(scope({ blockedPaths: [glob] })), [...covered, ...elsewhere])
    assert.deepEqual(
      those((path) => !allowed(path)),
      covered,
    )
  })
}

test('a name of a folder that the workspace lies in neither blocks nor allows all of it', () => {
  assert.equal(scope({ blockedPaths: ['项目'] })(resolve('a')), undefined)
  assert.equal(scope({ allowedPaths: ['项目'] })(resolve('a')), 'allowedPaths')
})

test('a blocked name that is a link blocks what it leads to', () => {
  const workspace = scratch()
  mkdirSync(join(workspace, 'vault'))
  symlinkSync(join(workspace, 'vault'), join(workspace, 'secrets'), 'junction')
  const linked = placeOf({ workspace, home: scratch() })
  assert.equal(scope({ blockedPaths: ['secrets'] }, linked)(resolvePath('secrets/key', linked)), 'blockedPaths')
})
