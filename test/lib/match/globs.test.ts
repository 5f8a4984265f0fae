import assert from 'node:assert/strict'
import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import fc from 'fast-check'
import { placeOf, resolvePath } from '../../../lib/command-guard/index.ts'
import { nameTest } from '../../../lib/match/glob.ts'
import { hostMatcher } from '../../../lib/match/hosts.ts'
import { commandPatternProblem, exclusionProblem, globProblem, regexProblem } from '../../../lib/match/mistakes.ts'
import { pathMatcher } from '../../../lib/match/paths.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import { scratch } from '../../rig/scratch.ts'

/** Each row is the globs, what they match, and what they do not. None of the globs may be refused. */
function assertMeanings(kind, matcherOf, rows) {
  for (const [written, matched, spared] of rows) {
    const globs = [written].flat()
    assert.deepEqual([...globs.map((glob) => globProblem(kind, glob)), exclusionProblem(globs)].filter(Boolean), [])
    assert.deepEqual([...matched, ...spared].filter(matcherOf(globs)), matched, globs.join(' '))
  }
}

const pathsAt = (place) => (globs) => {
  const matches = pathMatcher(globs, place)
  return (path) => matches(resolvePath(path, place))
}

test('a path glob means what its author expects', () => {
  assertMeanings('path', pathsAt(placeOf({ workspace: '/home/kim/src/app (old) [2]', home: '/home/kim' })), [
    ['app/(admin)/**', ['app/(admin)', 'app/(admin)/page.tsx'], ['app/admin/page.tsx']],
    ['(admin)', ['app/(admin)/a'], ['admin']],
    ['**/(.)photo/*.tsx', ['app/@modal/(.)photo/page.tsx'], ['app/.photo/page.tsx']],
    [String.raw`app/\(admin\)/**`, ['app/(admin)/a'], ['app/admin/a']],
    ['app/[id]/**', ['app/[id]/page.tsx'], ['app/i/page.tsx']],
    ['app/*/[[...slug]]', ['app/shop/[[...slug]]/page.tsx'], ['app/shop/s]']],
    ['pages/[user-id].tsx', ['pages/[user-id].tsx'], ['pages/user.tsx']],
    [
      ['*.[ch]', 'logs/[0-9]', 'v[!0]'],
      ['a/b.c', 'logs/7/x', 'v1'],
      ['b.o', 'logs/x', 'v0'],
    ],
    [
      ['c++/$id.tsx', '{{name}}'],
      ['c++/$id.tsx', 'a/{{name}}/b'],
      ['c/$id.tsx', 'name'],
    ],
    ['src', ['src/a', 'lib/src/a', '../other/src/a'], ['README.md', '.', '../other/a']],
    ['**/src/**', ['src/a'], ['README.md']],
    ['home', [], ['a', '/home/lee/a']],
    ['build/', ['build/a', 'api/build/a'], ['builds']],
    ['src/**.ts', ['src/a.ts', 'src/b/c.ts'], ['a.ts']],
    [String.raw`src\gen\*.ts`, ['src/gen/a.ts'], ['src/a.ts']],
    ['*.{js, ts}', ['a.js', 'a.ts'], ['a.tsx']],
    ['{.env,~/.ssh,conf/{a,b}}', ['api/.env', '~/.ssh/id', 'conf/b'], ['.ssh', 'conf/c']],
    [['src', '!secret'], ['src/a'], ['secret/a', 'src/secret/a', 'docs/a']],
    [
      ['!.env.example', '.env*'],
      ['.env', 'a/.env.local'],
      ['.env.example', 'a'],
    ],
    [['**', '!./docs'], ['a', 'src/docs'], ['docs/a']],
    ['caf\u00e9/*', ['cafe\u0301/a'], ['cafe/a']],
    ['{a,}', ['a'], ['b']],
    ['/*', ['/etc/hosts'], []],
    ['../*/.env', ['../other/.env'], ['a/.env']],
  ])
})

test('on Windows, neither case nor the kind of slash counts', () => {
  assertMeanings('path', pathsAt(placeOf({ workspace: 'C:\\src\\App', home: 'C:\\Users\\kim' })), [
    [String.raw`app\(Admin)\*.TSX`, ['APP/(admin)/a.tsx'], ['app/admin/a.tsx']],
    [String.raw`D:\data\*`, ['d:/Data/a'], ['C:/data/a']],
    [String.raw`\\server\share\hr`, ['//server/share/HR/a'], ['//server/share/it']],
    ['src', ['SRC\\a'], ['a']],
  ])
})

test('a name that is a link at the root covers what it leads to', () => {
  const workspace = scratch()
  mkdirSync(join(workspace, 'vault'))
  symlinkSync(join(workspace, 'vault'), join(workspace, 'secrets'), 'junction')
  assert.ok(pathsAt(placeOf({ workspace, home: scratch() }))(['secrets'])('secrets/key'))
})

test('a tool glob means what its author expects', () => {
  assertMeanings('tool', (globs) => (name) => toolMatcher(globs)({ name, arguments: {} }), [
    ['mcp__prod__*', ['mcp__prod__query'], ['mcp__production__query']],
    ['mcp__prod', ['mcp__prod__query'], ['mcp__production__query']],
    [['mcp__prod__*', '!*__{get,list}_*'], ['mcp__prod__drop'], ['mcp__prod__get_row', 'read']],
    [['Write', 'mcp__github__*'], ['write', 'mcp__GitHub__merge'], ['read']],
    [['*', '!shell'], ['read'], ['bash', 'pwsh']],
  ])
})

test('a host glob means what its author expects', () => {
  assertMeanings('host', hostMatcher, [
    [
      ['*.corp.example', '!public.corp.example'],
      ['git.corp.example', 'a.b.CORP.example.'],
      ['public.corp.example', 'PUBLIC.corp.example.', 'evil.example', 'corp.example', 'a.corp.example.net'],
    ],
    ['10.0.*', ['10.0.3.4'], ['10.0.evil.example']],
    [['[fd00::1]', 'fd00::2'], ['fd00::1', '[fd00::2]'], ['f']],
    ['*.bücher.example', ['api.xn--bcher-kva.example'], ['api.bucher.example']],
  ])
})

test('what would never match as meant is refused with the cause', () => {
  const glob = (kind) => (text) => globProblem(kind, text)
  const refusals = [
    [commandPatternProblem, /control character/, '^git push\b', 'C:\temp', 'a\nb', '\x1b'],
    [commandPatternProblem, /invisible/, '^git\u00a0push', '\u200b^make'],
    [commandPatternProblem, /line break/, '^git push\n'],
    [regexProblem, /control character/, '\bkey\b'],
    [regexProblem, /between slashes/, '/^git push/', '/drop table/i'],
    [regexProblem, /flags/, '(?i)drop'],
    [regexProblem, /as letters|as a letter/, String.raw`\Agit`, String.raw`push\z`, String.raw`\p{L}+`],
    [regexProblem, /POSIX/, 'git[[:space:]]+push'],
    [regexProblem, /doubled/, String.raw`git\\s+push`, String.raw`push\\b`],
    [regexProblem, /not a valid regular expression: nothing to repeat/, '*.pem'],
    [glob('path'), /control character/, 'src\build'],
    [glob('path'), /regular expression/, '^src/', 'a|b', String.raw`\.env$`, String.raw`.*\.pem`],
    [glob('path'), /variable/, '$HOME/.ssh', String.raw`%USERPROFILE%\.ssh`],
    [glob('path'), /extended glob/, 'src/!(gen)/a'],
    [glob('path'), /several/, '.env, *.pem', '*.key,*.pem'],
    [glob('path'), /space|never closed|range|after a wildcard|after one/, '! a', '{a,b', 'v{1..3}', '*/../a', '!'],
    [glob('path'), /more than 64/, '{a,b}'.repeat(40)],
    [glob('tool'), /in place of/, 'mcp__prod__.*'],
    [glob('tool'), /`commands`/, 'Bash(git push:*)'],
    [glob('tool'), /several/, 'write edit', 'write,edit'],
    [glob('host'), /host alone/, 'https://corp.example', 'corp.example:443', 'corp.example/api', '[::1]:80'],
    [glob('host'), /mask|with a dot/, '10.0.0.0/8', '.corp.example'],
    [exclusionProblem, /there are none/, ['!public.example']],
    [exclusionProblem, /never matches/, ['src', '!src/gen/**', 'src/gen/keep.ts']],
  ]
  for (const [problemOf, cause, ...texts] of refusals) {
    for (const text of texts) assert.match(problemOf(text) ?? 'accepted', cause, JSON.stringify(text))
  }
  const sound = [String.raw`^git push\b`, '/usr/bin/', String.raw`C:\\Apps\\bin\\`, '^git push(?! origin agent/)']
  assert.deepEqual(sound.map(commandPatternProblem).filter(Boolean), [])
  assert.equal(regexProblem('one\ntwo\n'), undefined)
})

test('wildcards agree with a regular expression, and many of them cost little', () => {
  const words = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 8 })
  const agrees = (glob, name) =>
    nameTest(glob)(name) === new RegExp(`^${glob.replaceAll('*', '.*').replaceAll('?', '.')}$`).test(name)
  fc.assert(fc.property(words('a', 'b', '*', '?'), words('a', 'b'), agrees), { seed: 1, numRuns: 3000 })
  const place = placeOf({ workspace: '/app', home: '/home/kim' })
  assert.ok(!pathMatcher([`${'**/*a*a/'.repeat(50)}b`], place)(`/app${`/${'a'.repeat(30)}`.repeat(120)}`))
})
