import assert from 'node:assert/strict'
import { test } from 'node:test'
import { findSensitive } from '../../../lib/secrets/detect.ts'
import { redact } from '../../../lib/secrets/redact.ts'
import { drawer } from '../../../scripts/bench/secrets/env-shapes.ts'
import { KEY_LINES } from '../../plugins/policy/tools/samples.ts'

// Every case is model-labelled, and every value is made up.
const draw = drawer(31)
const hex = (length) => draw(length, '0123456789abcdef')
const lower = (length) => draw(length, 'abcdefghijklmnopqrstuvwxyz0123456789')
const upper = (length) => draw(length, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567')
const hide = (text) => redact(text).replace(/\[REDACTED[^\]]+\]/g, '§')

/** Keys that start with a sign of their own, and so are found with a letter touching them too. */
const PREFIXED = {
  'github-token': () => `ghp_${draw(36)}`,
  'gitlab-token': () => `glagent-${draw(50)}`,
  'aws-access-key': () => `AKIA${upper(16)}`,
  'google-api-key': () => `AIza${draw(35)}`,
  'anthropic-key': () => `sk-ant-api03-${draw(93)}AA`,
  'model-api-key': () => `sk-${hex(32)}`,
  'stripe-key': () => `rk_live_${draw(24)}`,
  'slack-token': () => `xoxb-${draw(12, '123456789')}-${draw(24)}`,
  'databricks-token': () => `dapi${hex(32)}`,
  'doppler-token': () => `dp.st.prd.${lower(43)}`,
  'flyio-token': () => `fm2_${draw(120)}==`,
  'openshift-token': () => `sha256~${draw(43)}`,
  'airtable-token': () => `pat${draw(14)}.${hex(64)}`,
  'brevo-key': () => `xkeysib-${hex(64)}-${draw(16)}`,
  '1password-key': () => `A3-${[6, 11, 5, 5, 5].map(upper).join('-')}`,
  jwt: () => `eyJ${draw(30)}.eyJ${draw(50)}.${draw(43)}`,
}

const UNPREFIXED = {
  'azure-secret': () => `${draw(3)}8Q~${draw(34)}`,
  'terraform-token': () => `${draw(14)}.atlasv1.${draw(67)}`,
  'maxmind-key': () => `${draw(6)}_${draw(29)}_mmk`,
  'mailchimp-key': () => `${hex(32)}-us14`,
  'twilio-key': () => `SK${hex(32)}`,
  'facebook-token': () => `${draw(15, '123456789')}|${draw(27)}`,
}

test("a vendor's key is found with no name beside it, and called by its vendor", () => {
  for (const [label, make] of Object.entries({ ...PREFIXED, ...UNPREFIXED })) {
    const key = make()
    assert.equal(hide(`Created: ${key}.`), 'Created: §.', label)
    assert.equal(findSensitive(key)[0].label, label)
  }
})

test('a key is found with a word touching it, and at the end of a line that was cut', () => {
  for (const [label, make] of Object.entries(PREFIXED)) {
    assert.equal(hide(`mykey${make()}`), 'mykey§', label)
    assert.equal(hide(`a ${make().slice(0, 19)}... (line truncated to 2000 chars)`).slice(0, 6), 'a §...', label)
  }
})

test('an assignment is read as each common language writes it', () => {
  for (const line of [
    'var authToken string = "§"',
    'authToken := `§`',
    'API_TOKEN ?= §',
    'API_TOKEN ::= "§"',
    '$apiToken .= "§";',
    "$config['api_key'] ??= '§';",
    'const API_KEY: &\'static str = "§";',
    'let token = String::from("§");',
    'val clientSecret: String? = "§"',
    'Dim ApiKey As String = "§"',
    'static const char api_key[] = "§";',
    '#define API_KEY "§"',
    'NSString *apiKey = @"§";',
    'api_key <- "§"',
    '{:api-key "§"}',
    ":api_key => '§'",
    'SECRET_KEY = b"§"',
    "const accessToken =\n  '§'",
    '<apiToken>\n    §\n</apiToken>',
    'api_token: >-\n  §\n',
    'ENV API_TOKEN §',
    '$env:API_TOKEN = "§"',
    'DB_PASSWORD_PROD=§',
    'API_KEYS=§',
    'apiKeyStaging: "§"',
    '"key": "a", token=§',
    'datadog: "§"',
  ])
    assert.equal(hide(line.replace('§', `${lower(38)}7k`)), line)
})

test('the output of `env` is redacted with no file to learn from', () => {
  const lines = [
    'DB_PW=x9Kq2mTz',
    'DB_PASSWORD=r;T"7<m`Q,2&x\\9',
    'EMAIL_HOST_PASSWORD="qzkv hxwp jmtb rfgc"',
    'PORT=80',
  ]
  assert.equal(hide(lines.join('\n')), 'DB_PW=§\nDB_PASSWORD=§\nEMAIL_HOST_PASSWORD="§"\nPORT=80')
  assert.equal(hide([...`A=1\r\nAPI_TOKEN=${draw(30)}\r\n`].join('\0')).replaceAll('\0', ''), 'A=1\r\nAPI_TOKEN=§\r\n')
})

test('what base64 holds is scanned, and so is every value of a Kubernetes Secret', () => {
  const data = { 'tls.key': KEY_LINES.join('\n'), smtp: draw(9), username: 'harbour', mode: 'primary' }
  const entries = Object.entries(data).map(([name, value]) => `  ${name}: ${btoa(value)}\n`)
  const shown = ['  tls.key: §\n', '  smtp: §\n', ...entries.slice(2)].join('')
  const manifest = (kind, lines) => `apiVersion: v1\ndata:\n${lines}kind: ${kind}\n---\n`
  const configMap = manifest('ConfigMap', entries[1])
  assert.equal(hide(configMap + manifest('Secret', entries.join(''))), configMap + manifest('Secret', shown))
  assert.equal(hide(`url: ${btoa(`postgres://app:${draw(14)}@db/shop`)}`), 'url: §')
})

test("a key's private numbers are hidden as openssl prints them, and its public ones are not", () => {
  const row = () => `    ${hex(30).replace(/../g, '$&:')}\n`
  const shown = `pub:\n${row()}    3f:c3\nASN1 OID: prime256v1`
  assert.equal(
    hide(`Private-Key: (256 bit)\npriv:\n${row()}${row()}    f3:b2\n${shown}`),
    `Private-Key: (256 bit)\npriv:\n    §\n§\n§\n${shown}`,
  )
})

test('test output, lock files, code, public keys and fixtures are left alone', () => {
  const anonymous = `eyJ${draw(30)}.${Buffer.from('{"iss":"supabase","role":"anon"}').toString('base64url')}.${draw(43)}`
  for (const text of [
    '=== RUN   TestUTF8Reader\n--- PASS: TestUTF8Reader (0.01s)\n    --- PASS: TestSHA256/x86_64_k3 (0.00s)',
    'PASS: test_v2_login.sh\nPass: case42_rollback\n[PASS] auth: refresh2_token',
    'mscorlib, Version=4.0.0.0, PublicKeyToken=31bf3856ad364e35',
    `"@octokit/auth-token": "npm:^5.1.1"\n  js-tokens: 4.0.0\n  integrity: sha512-${draw(86)}==`,
    "      '@aws-sdk/client-secrets': 3.600.0(@smithy/core@2.2.1)",
    'secret := base64.StdEncoding.EncodeToString(sha256.Sum256(in))',
    'password = bcrypt.hashpw(raw2, salt)',
    '#define GL_STENCIL_PASS_DEPTH_PASS 0x0B96',
    `#define FIPS_KEY_STRING "${hex(64)}"`,
    'throw Error("Bad token: "+String(y2))}if(i.b!=3&&h>=0&&["a"',
    `Next page token: ${draw(25)}`,
    'const STORAGE_KEY = "shop.cart.v2"',
    'see https://user:s3cret@example.org/path and http://kim:smith@acme.io',
    `apikey: ${anonymous}`,
    `STRIPE_KEY="pk_test_${draw(40)}"`,
    `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${draw(43)} deploy`,
    `AWS_KMS_KEY_ID=${hex(32)} task-${hex(32)} commit 4b1d${hex(38)}`,
    "login({ password: 'test-password-123!' }); password: 'SecurePass123!', password: 'wrong-Horse-42'",
    'Authorization: Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==',
    '"resetToken": "x7Kp2Q_resetToken"',
  ])
    assert.equal(hide(text), text)
})
