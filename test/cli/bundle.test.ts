import assert from 'node:assert/strict'
import { posix } from 'node:path'
import { test } from 'node:test'
import { gunzipSync } from 'node:zlib'
import { parseTar } from 'nanotar'
import { shellSafe } from '../../cli/profile/bundle/install.ts'
import { readPack, tarballOf } from '../../cli/profile/bundle/pack.ts'

test('the tarball holds every file of the package, and installs and builds nothing else', () => {
  const pack = readPack()
  const entries = parseTar(gunzipSync(tarballOf(pack)))
  assert.deepEqual(
    entries.map(({ name }) => name),
    [...pack.files.keys()].map((path) => `package/${path}`),
  )
  const { scripts, dependencies, peerDependencies, exports } = JSON.parse(entries[0].text)
  assert.deepEqual([scripts, dependencies, peerDependencies], [undefined, undefined, undefined])
  const isPacked = (pattern) => [...pack.files.keys()].some((path) => posix.matchesGlob(path, pattern.slice(2)))
  for (const path of Object.values<string>(exports)) assert.ok(isPacked(path), path)
})

test('an archive that fills its last record still has an end marker', () => {
  const archive = gunzipSync(tarballOf({ id: 'round', files: new Map([['a', Buffer.alloc(10_240 - 512, 1)]]) }))
  assert.deepEqual(archive.subarray(-1024), Buffer.alloc(1024))
})

test('an argument is quoted only for a dsh that hands it to a Windows shell unescaped', () => {
  const spaced = 'dsh-supreme@file:../a b/x.tgz'
  assert.equal(shellSafe(spaced, '0.1.0-rc.8', 'win32'), `"${spaced}"`)
  assert.equal(shellSafe(spaced, '0.1.6-alpha.2', 'win32'), spaced)
  assert.equal(shellSafe(spaced, '0.1.0-rc.8', 'linux'), spaced)
  assert.equal(shellSafe('dsh-supreme@file:../x.tgz', '0.1.0-rc.8', 'win32'), 'dsh-supreme@file:../x.tgz')
})
