import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { customDetector, findSensitive, PII, SECRETS } from '../../../lib/secrets/detect.ts'
import { hasPlaceholder, redact } from '../../../lib/secrets/redact.ts'

// Every case is model-labelled, and every value is made up or a published test number.
const ALL = [...SECRETS, ...PII]
const kindsIn = (text) => findSensitive(text, ALL).map(({ kind }) => kind)

const [BASE62, HEX, UPPER] = [
  'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789',
  '0123456789abcdef',
  'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567',
]
let state = 7
function random(length, alphabet = BASE62) {
  return Array.from({ length }, () => {
    state = (state * 48271) % 2147483647
    return alphabet[state % alphabet.length]
  }).join('')
}

const SECRET_SHAPES = [
  ['git clone ', () => `ghp_${random(36)}`, ''],
  ['"', () => `glpat-${random(20)}`, '"'],
  ['id\\n', () => `AKIA${random(16, UPPER)}`, ''],
  ['?key=', () => `AIza${random(35)}`, '&v=3'],
  ['密钥是', () => `sk-${random(32, HEX)}`, '。'],
  ['x-api-key ', () => `sk-ant-api03-${random(90, `${BASE62}-_`)}AA`, ''],
  ['login(', () => `hf_${random(34, BASE62.slice(0, 52))}`, ')'],
  ['cookie ', () => `eyJ${random(30)}.eyJ${random(50)}.${random(43)}`, ';'],
  ['redis://:', () => random(18), '@cache.acme.io:6379'],
  ['mongodb+srv://ops:', () => `${random(6)}%40${random(6)}`, '@cluster0.acme.net/db'],
  ['curl -H "Authorization: Bearer ', () => random(32), '"'],
  ['curl -u deploy:', () => random(20), ' https://acme.io'],
  ['Authorization: Basic ', () => btoa(`ops:${random(14)}`), ''],
  ['export AWS_SECRET_ACCESS_KEY=', () => random(40, `${BASE62}+/`), '\n'],
  ['{"client_secret": "', () => random(32), '"}'],
  ['{\\"apiKey\\":\\"', () => random(32, HEX), '\\"}'],
  ["const accessToken = '", () => random(28), "'"],
  ['  password: ', () => `${random(7)}4${random(8)}`, '\n'],
  ['SMTP_PASS=', () => `${random(5)}#7${random(5)}$${random(4)}`, ''],
  ['Server=db;User Id=sa;Password=', () => `${random(9)}!3${random(4)}`, ';'],
  ['DefaultEndpointsProtocol=https;AccountKey=', () => `${random(86, `${BASE62}+/`)}==`, ';'],
  ['<password>', () => `${random(12)}9`, '</password>'],
  ['deploy --token ', () => random(40, HEX), ' --yes'],
  ['const signingKey: string = "', () => random(32), '"'],
  ["putenv('API_TOKEN', '", () => random(32), "')"],
  ["env.SESSION_SECRET || '", () => random(32), "'"],
  ['ADMIN_PASSWORD=', () => `${random(2)}&${random(4)}5${random(9)}`, '\n'],
  ['?sp=r&sig=', () => random(43), '&se=1'],
  ['- name: SMTP_PASSWORD\n    value: ', () => `${random(14)}5`, '\n'],
  ['<add key="ClientSecret" value="', () => random(32), '"/>'],
  ["ALTER ROLE ops PASSWORD '", () => `${random(10)}5`, "';"],
  ["CREATE USER ops IDENTIFIED BY '", () => `${random(10)}5`, "';"],
  ['mysqldump -u ops -p', () => `${random(6)}5${random(9)}`, ' shop'],
  ["sshpass -p '", () => `${random(10)}5`, "' ssh build"],
  ['ConvertTo-SecureString "', () => `${random(10)}5`, '" -AsPlainText'],
  ['https://', () => random(40, HEX), '@git.acme.io/app.git'],
  ['/bot', () => `${random(10, '123456789')}:AA${random(33)}`, '/getMe'],
  ['"A=1\\nVENDOR_KEY=', () => random(32), '\\n"'],
  ['\x1b[1;32m', () => `ghp_${random(36)}`, '\x1b[0m ok'],
  ['DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=', () => `${random(14)}5`, '\x1b[m\n'],
  ['machine acme.io login ops password ', () => `${random(14)}2`, ''],
]

test('each shape of secret is redacted whole, for at least 95 of 100 values', () => {
  for (const [before, make, after] of SECRET_SHAPES) {
    const whole = Array.from({ length: 100 }, () => redact(before + make() + after)).filter(
      (text) => text.replace(/\[REDACTED-BY-SUPREME:[\w-]+\]/, '') === before + after,
    )
    assert.ok(whole.length >= 95, `${before}: ${whole.length}`)
  }
})

test('a private key is redacted line by line, whole or cut short at either end', () => {
  const lines = [['-----BEGIN OPENSSH PRIVATE', 'KEY-----'].join(' '), random(70), random(70), random(11)]
  const footer = '-----END OPENSSH PRIVATE KEY-----'
  assert.deepEqual(
    redact(['before', ...lines, footer, 'after'].join('\r\n'))
      .split('\r\n')
      .map(hasPlaceholder),
    [false, true, true, true, true, true, false],
  )
  assert.deepEqual(
    redact([...lines.slice(0, 3), 'after'].join('\n'))
      .split('\n')
      .map(hasPlaceholder),
    [true, true, true, false],
  )
  assert.deepEqual(
    redact(['before', ...lines.slice(1), footer, 'after'].join('\n'))
      .split('\n')
      .map(hasPlaceholder),
    [false, true, true, true, true, false],
  )
})

test('personal data is found by kind', () => {
  for (const [kind, ...texts] of [
    [
      'email',
      'cc: a.b+c@post.acme-mail.de;',
      '邮箱：li_wei@mail.acme.cn，谢谢',
      'jörg@grünwald-bau.de',
      'mailto:KIM@ACME-MAIL.COM',
      'https://acme.io/?to=kim@acme-mail.com',
    ],
    [
      'card',
      '4111 1111 1111 1111',
      'cc=5555-5555-5555-4444',
      '3782 822463 10005,',
      '卡号4012888888881881',
      '"a\\n4111111111111111"',
      '6759649826438453',
    ],
    [
      'iban',
      'GB82 WEST 1234 5698 7654 32',
      'iban=FR1420041010050500013M02606',
      'BE68 5390 0754 7034 EUR',
      'BE68\xa05390\xa00754\xa07034',
      '"a\\nBE68539007547034"',
    ],
    ['cn-id', '证件 11010519491231002X'],
    ['us-ssn', 'taxpayer 078-05-1120.', 'social_security_number: 078051120'],
    [
      'phone',
      '+49 30 901820 55',
      '+1 (202) 555-0143',
      '(202) 555-0143',
      'call 202-555-0143',
      '手机13912345678',
      '+81-3-5555-0123',
      '+61 2 5550 1234',
      '+91 98765 43210',
      'Phone: 020 7946 0958',
    ],
  ]) {
    for (const text of texts) assert.deepEqual(kindsIn(text), [kind], text)
  }
})

test('code, identifiers, placeholders and ordinary numbers are left alone', () => {
  for (const text of [
    'const token = await refreshAccessToken(session)',
    'password = os.environ["DB_PASSWORD"]',
    'password: hashedPassword,',
    'secret: config.auth.jwtSecret2',
    'apiKey: this.options?.apiKey ?? undefined',
    'TOKEN=$(cat token.txt)',
    'GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}',
    'POSTGRES_PASSWORD=postgres',
    'businessName 412078391, phone added 2027-01-02 10, login(password=salt+pepper)',
    'signing_key: ed448.Ed448PrivateKey, SERVER_AUTH = "1.3.6.1.5.5.7.3.1"',
    'mysql -h db -p shop2024; docker run -p 127.0.0.1:8080:80 app; the password is required',
    "const HEADER = '-----BEGIN PRIVATE KEY-----'; createPrivateKeyFromEncodedString(pem, '-----END PRIVATE KEY-----')",
    'PWD=/srv/app2/current',
    "password: 'Password must have 8 characters'",
    'private_key: ./certs/server2048.pem',
    'tokenizer = "cl100k_base"',
    `nextPageToken: "${random(32)}"`,
    `PUBLIC_KEY=${random(44)}`,
    'API_KEY=<your-key-here>',
    `ghp_${'x'.repeat(36)}`,
    'AKIAIOSFODNN7EXAMPLE',
    'mysql://root:${MYSQL_PWD}@db/app',
    'https://user:password@host.acme.io',
    'sk-learn-model-selection-cross-validation-guide',
    "pem.startsWith('-----BEGIN PRIVATE KEY-----') && pem.endsWith('-----END PRIVATE KEY-----')",
    'Bearer authentication-scheme is required',
    'someone@example.com, icon@3x.webp, lodash@4.17.21',
    'ssh -p 22 deploy@build.acme.io; scp a ops@files.acme.io:/srv',
    '4111111111111112 0.4111111111111111 1773480413589 110105194912310021',
    '192.168.100.200 10.20.30.40:8080 2027-01-02 10:00:00 +0800 000-12-3456',
    'GB82WEST12345698765433',
    '+1234567890\n+2027-01-02 10',
  ]) {
    assert.deepEqual(kindsIn(text), [], text)
  }
})

test('custom patterns add kinds', () => {
  assert.deepEqual(findSensitive('see EMP-1234', [customDetector('employee', 'employee', 'EMP-\\d+|z*')]), [
    { kind: 'employee', label: 'employee', start: 4, end: 12 },
  ])
})

test('redaction keeps the line count and changes nothing a second time', () => {
  const secret = fc.constantFrom(...SECRET_SHAPES).map(([before, make, after]) => ` ${before}${make()}${after} `)
  const stable = (pieces) => {
    const once = redact(pieces.join(''))
    assert.equal(once.split('\n').length, pieces.join('').split('\n').length)
    assert.equal(redact(once), once)
  }
  fc.assert(fc.property(fc.array(fc.oneof(secret, fc.string({ unit: 'binary' }), fc.constant('\n'))), stable), {
    seed: 3,
    numRuns: 300,
  })
})

test('megabytes of near-misses finish', { timeout: 120_000 }, () => {
  for (const unit of [
    'a',
    '1',
    '1 ',
    '@a.',
    'a@',
    'eyJ',
    'eyJaaaaaaaaaaa.',
    'sk-',
    '://a:',
    'token=',
    'key="',
    'token',
    'AB12 ',
    '+1',
    '-----BEGIN PRIVATE KEY-----',
    '\\neyJ',
    '-----END PRIVATE KEY-----',
    '\x1b[1m',
    'mysql -p',
    'key>',
    'token ',
  ]) {
    assert.deepEqual(kindsIn(unit.repeat(1e6 / unit.length)), [], unit)
  }
})
