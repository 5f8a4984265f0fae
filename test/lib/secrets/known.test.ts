import assert from 'node:assert/strict'
import { createHash, generateKeyPairSync } from 'node:crypto'
import { test } from 'node:test'
import fc from 'fast-check'
import { findSensitive, secretDetector } from '../../../lib/secrets/detect.ts'
import { KnownValues } from '../../../lib/secrets/known.ts'
import { placeholderOf, redact } from '../../../lib/secrets/redact.ts'
import { drawer } from '../../../scripts/bench/secrets/env-shapes.ts'

const draw = drawer(11)

/** Redacts with some values known, and shows each placeholder as `§`. */
function knowing(...values: string[]) {
  const known = new KnownValues()
  for (const value of values) known.add({ value, label: 'credential' })
  const detectors = [secretDetector([], known)]
  return (text: string) => redact(text, findSensitive(text, detectors)).replace(/\[REDACTED[^\]]+\]/g, '§')
}

const hexOf = (text: string) => Buffer.from(text).toString('hex')

test('a known value is found at any place in any text', () => {
  const value = fc.stringMatching(/^[A-Z]\d[!-[\]-~]{4,40}$/)
  const around = fc.string({ unit: 'binary', maxLength: 40 })
  // The scanner reads a text in chunks of 32,768 characters.
  const padding = fc.oneof(fc.nat(3), fc.integer({ min: 32_700, max: 32_770 }))
  const isHidden = (secret, before, after, pad) =>
    !knowing(secret)(' '.repeat(pad) + before + secret + after).includes(secret)
  fc.assert(fc.property(value, around, around, padding, isHidden), { seed: 5, numRuns: 500 })
})

test('a known value is found in the usual encodings', () => {
  const value = `k7 "R&d/é${draw(6)}'(+`
  const hide = knowing(value)
  for (const encoded of [
    encodeURIComponent(value),
    new URLSearchParams({ q: value }).toString().slice(2),
    JSON.stringify(value).slice(1, -1),
    value.replace(/[&<>]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`),
    value.replace('&', '&amp;'),
    value.replace(/[ "&'(]/g, '\\$&'),
    hexOf(value),
    hexOf(value)
      .toUpperCase()
      .replace(/..(?!$)/g, '$& '),
    [...value].join('\0'),
    `${value.slice(0, 5)}\x1b[01;31m${value.slice(5, 9)}\x1b[m${value.slice(9)}`,
  ])
    assert.equal(hide(`<${encoded}>`), '<§>', encoded)
  for (const lead of ['', 'a', 'ab'])
    for (const encoding of ['base64', 'base64url'] as const)
      assert.match(hide(Buffer.from(`${lead}${value}\n`).toString(encoding)), /^.{0,3}§.{0,5}$/)
})

test('a short value is found in base64 that wraps in the middle of it, in UTF-16 or not', () => {
  const hide = knowing('t7Qw2x')
  for (const encoding of ['utf8', 'utf16le'] as const)
    for (let lead = 45; lead < 60; lead++) {
      const wrapped = Buffer.from(`${'#'.repeat(lead)}t7Qw2x\n`, encoding)
        .toString('base64')
        .replace(/.{76}/g, '$&\n')
      assert.match(hide(wrapped), /§/, `${encoding} ${lead}`)
    }
})

test('every row of a hex dump that shows part of a value is hidden', () => {
  const value = draw(12)
  const rows = `PORT=8080\nMODE=production\nA=${value}\nREGION=eu-central-1\n`.match(/.{1,16}/gs)
  const offset = (index) => (index * 16).toString(16).padStart(8, '0')
  const layouts = [
    (row, index) => `${offset(index)}: ${hexOf(row).replace(/.{4}/g, '$& ').padEnd(40)} ${row.replaceAll('\n', '.')}`,
    (row, index) =>
      `${offset(index)}  ${hexOf(row).replace(/../g, '$& ').replace(/.{24}/, '$& ')} |${row.replaceAll('\n', '.')}|`,
    (row, index) => `${offset(index).slice(1)} ${hexOf(row).replace(/..(?!$)/g, '$& ')}`,
    (row, index) =>
      offset(index).slice(1) + hexOf(row).replace(/(..)(..)?/g, (_, low, high = '00') => ` ${high}${low}`),
    (row, index) => offset(index).slice(1) + row.replace(/./gs, (byte) => (byte === '\n' ? '  \\n' : `   ${byte}`)),
  ]
  for (const layout of layouts) {
    const dump = rows.map(layout)
    assert.deepEqual(knowing(value)(dump.join('\n')).split('\n'), dump.with(1, '§').with(2, '§'))
  }
})

test('a part is hidden where it was cut, but not where another value shares it', () => {
  const [account, secret, other] = [draw(16), draw(40), draw(40)]
  const hide = knowing(`sk_test_${account}${secret}`, `acme-live-${other}`)
  assert.equal(hide(`a ${secret.slice(0, 8)}…\n${secret.slice(-9)}\n${secret.slice(9, 30)}`), 'a §…\n§\n§')
  for (const text of [`pk_test_${account}${draw(40)}`, 'keys start with acme-live-', `ends in ${secret.slice(-4)}`])
    assert.equal(hide(text), text)
})

test('a few characters that ordinary text shares with a value are left alone', () => {
  const hide = knowing('candle-candle-tiger-meadow', `${draw(12)}e10445de${draw(12)}`)
  for (const text of ['v8-handle-callback', '@param handle - caller', 'LETTER THEE\n\n10445\nDESERET'])
    assert.equal(hide(text), text)
})

test("a private key's lines are hidden, and its public key is not", () => {
  const pem = {
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
    publicKeyEncoding: { type: 'spki', format: 'pem' },
  }
  for (const [type, options] of [
    ['rsa', { modulusLength: 2048 }],
    ['ec', { namedCurve: 'P-256' }],
    ['ed25519', {}],
  ]) {
    const { privateKey, publicKey } = generateKeyPairSync(type, { ...options, ...pem })
    const hide = knowing(privateKey)
    const lines = privateKey.split('\n').filter((line) => line.length === 64)
    assert.deepEqual(
      lines.map((line, index) => hide(`key.pem:${index}:${line}`).replace(/.*:/, '')),
      lines.map(() => '§'),
    )
    for (const text of [publicKey, "startsWith('-----BEGIN PRIVATE KEY-----')"]) assert.equal(hide(text), text)
  }
})

test('a password that is a word or a number is hidden only as it was written', () => {
  assert.equal(
    knowing('harbour', '482913')('harbour, harbours, Harbour, har bour, 482913, 14829130'),
    '§, harbours, Harbour, har bour, §, 14829130',
  )
})

test('a placeholder follows the value and the key, and is no plain hash', () => {
  const tagged = (value, key) => placeholderOf(value, 'credential', () => key)
  assert.equal(
    tagged('hunter2', 'a'),
    placeholderOf('hunter2', 'url-password', () => 'a'),
  )
  assert.equal(new Set([tagged('hunter2', 'a'), tagged('hunter3', 'a'), tagged('hunter2', 'b')]).size, 3)
  assert.ok(!tagged('hunter2', 'a').includes(createHash('sha256').update('hunter2').digest('hex').slice(0, 8)))
})

test('megabytes of near-misses of known values finish', { timeout: 120_000 }, () => {
  const long = draw(3000)
  const hide = knowing(`${'ab'.repeat(100)}Z9`, long, ...Array.from({ length: 500 }, () => `shared-prefix-${draw(20)}`))
  for (const unit of ['abababx', 'shared-prefix-', `0000${long.slice(100, 1100)}0000`, '00000000: 6162 '])
    assert.doesNotThrow(() => hide(unit.repeat(1e6 / unit.length)))
})
