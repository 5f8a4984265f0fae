import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { test } from 'node:test'
import fc from 'fast-check'
import { commandLine } from '../../lib/operator/command-line.ts'
import { printable } from '../../lib/text.ts'

test('words survive a real shell', { skip: process.platform === 'win32' }, () => {
  const words = fc.sample(fc.string({ unit: fc.constantFrom(...' \'"\\$`*~#!=\n中a') }), { seed: 4, numRuns: 300 })
  assert.deepEqual(
    execFileSync('sh', ['-c', commandLine(['printf', '%s\\0', ...words], 'posix')], { encoding: 'utf8' })
      .split('\0')
      .slice(0, -1),
    words,
  )
})

test('Windows shells get their own quoting', () => {
  const words = ["C:\\Users\\测试 o'k\\supreme.cmd", 'allow', '--daily-usd', '$5']
  assert.equal(commandLine(words, 'powershell'), "& 'C:\\Users\\测试 o''k\\supreme.cmd' allow --daily-usd '$5'")
  assert.equal(commandLine(words, 'cmd'), '"C:\\Users\\测试 o\'k\\supreme.cmd" allow --daily-usd "$5"')
})

test('terminal controls become visible', () => {
  assert.equal(printable('a\x1b[2J\u202eb\r\n\t好'), 'a\\u001b[2J\\u202eb\n\t好')
})
