import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout } from 'node:timers/promises'
import { byTurns, LIMITS } from '../../../lib/secrets/folders.ts'
import { Knowledge } from '../../../lib/secrets/knowledge.ts'
import { redact } from '../../../lib/secrets/redact.ts'
import { placeholderKey } from '../../../lib/store/placeholder-key.ts'
import { drawer, ENV_SHAPES, lineOf, shows } from '../../../scripts/bench/secrets/env-shapes.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'

const draw = drawer(23)

function knowledgeOf(workspace: string, environment = {}) {
  const never = () => false
  return new Knowledge({
    workspace,
    dshHome: scratch(),
    environment,
    patterns: [],
    isIgnoredPath: never,
    isIgnoredValue: never,
  })
}

const hides = (knowledge: Knowledge, value: string) => knowledge.find(`got ${value} back`).length > 0

test('no value of any ordinary line is shown, whole or alone', () => {
  for (const [shape, make] of ENV_SHAPES) {
    const values = Array.from({ length: 50 }, () => make(draw))
    const file = values.map((value) => lineOf(shape, value)).join('\n')
    const knowledge = knowledgeOf(scratch({ '.env': file }))
    const text = `${file}\n${values.join('\n')}`
    const shown = redact(text, knowledge.find(text))
    assert.deepEqual(
      values.filter((value) => shows(shown, value)),
      [],
      shape,
    )
  }
})

test('a secret is learned under any name, and from within a longer value', () => {
  const lower = (length: number) => draw(length, 'abcdefghijklmnopqrstuvwxyz')
  const lines = {
    'API_KEY_EMAIL=VALUE': draw(32),
    'GIT_DEPLOY=VALUE': draw(32),
    'APP_KEY=base64:VALUE': `//${draw(41)}=`,
    'GATEWAY=VALUE': '69szotptlei67n9rvien',
    'FB_PAGE_TOKEN=VALUE': draw(32),
    'VAULT_SECRET_ID=VALUE': '5d0c7e1a-94b2-4f68-a3c1-7be20d9f6a54',
    'LDAP_BINDPW=VALUE': lower(8),
    'JWT_KEY=VALUE': 'river-summer-lamp',
    'DB_PASSWORD=VALUE': 'secret2361',
    'ROOT_PASSWORD=VALUE': 'ShadowTest30!',
    'WALLET_SEED="VALUE"': 'test sample river stone amber secret winter horse maple orbit velvet ladder',
    'CONN="Server=db;User Id=sa;Password=VALUE;Encrypt=true"': lower(10),
    'JAVA_OPTS=-Xmx1g -Ddb.password=VALUE': lower(10),
    'FEED=https://feed.acme.io/a?page=1&key=VALUE': draw(10),
    'CONFIG={"user":"a","password":"VALUE"}': lower(10),
    'MYSQL_DSN=app:VALUE@tcp(db:3306)/shop': lower(8),
    'BASIC_AUTH=admin:VALUE': 'Window6209',
    'setenv DB_PW VALUE': lower(8),
    '# db_pw = VALUE': lower(8),
    'api_keys:\n  - VALUE': draw(20),
  }
  const file = Object.entries(lines).map(([shape, value]) => lineOf(shape, value))
  const knowledge = knowledgeOf(scratch({ '.env': file.join('\n') }))
  assert.deepEqual(
    Object.entries(lines).filter(([, value]) => !hides(knowledge, value)),
    [],
  )
})

test('a password too short to look for alone is hidden after its name, and a default is not', () => {
  const file = 'DB_PASS=k7#q\nMYSQL_PASSWORD="k7#q"\nCARD_PIN=4821\nPG_PASSWORD=root\nUSE_PASSWORD=true\nPORT=4821\n'
  const text = `${file}{"password": "k7#q"} pin: 48210 k7#q`
  const shown = redact(text, knowledgeOf(scratch({ '.env': file })).find(text))
  assert.equal(
    shown.replace(/\[REDACTED.*?\]/g, 'X'),
    'DB_PASS=X\nMYSQL_PASSWORD="X"\nCARD_PIN=X\nPG_PASSWORD=root\nUSE_PASSWORD=true\nPORT=4821\n{"password": "X"} pin: 48210 k7#q',
  )
})

test('of a config file, only generated passwords and keys are learned', () => {
  const value = draw(20)
  const compose = `environment:\n  DB_PASSWORD: ${value}\n  AUTH_TOKEN: $from_vault\n  SECRET: settings.secret_name\n  BUILD: ${draw(30)}`
  const knowledge = knowledgeOf(scratch({ 'deploy/docker-compose.prod.yml': compose }))
  assert.deepEqual(
    compose.match(/(?<=: )\S+/g).filter((each) => hides(knowledge, each)),
    [value],
  )
})

test('the labels of a translation and the names in a manifest are not learned', () => {
  const [label, name, value] = ['Confirm password', 'billing-db-login', 'hqlwvxnzz']
  const labels = JSON.stringify({ confirmPassword: label }, null, 2)
  const knowledge = knowledgeOf(
    scratch({
      'src/auth.json': labels,
      'locales/en/credentials.json': labels,
      'k8s/external-secret.yaml': `apiVersion: external-secrets.io/v1\nspec:\n  data:\n    - secretKey: ${name}\n`,
      'k8s/secret.yaml': `apiVersion: v1\nkind: Secret\nstringData:\n  password: ${value}\n`,
    }),
  )
  assert.deepEqual(
    [label, name, value].map((each) => hides(knowledge, each)),
    [false, false, true],
  )
})

test('plain settings, defaults, references and public values are not secrets', () => {
  const plain = `
    PORT=8080
    APP_NAME=harbour-shop
    NODE_ENV=production
    POSTGRES_PASSWORD=postgres
    DB_USER=harbour_rw
    DB_PASSWORD=harbour_rw
    REDIS_URL=redis://localhost:6379/0
    DATABASE_URL=postgres://postgres:postgres@localhost:5432/harbour
    JWT_SECRET=changeme
    API_KEY=your-api-key-here
    SESSION_SECRET=test-secret-123
    SMTP_PASSWORD=\${MAIL_PASSWORD}
    TOKEN_TTL=3600000
    MAX_TOKEN=128000
    # password: minimum eight characters
    AUTH_USER=jsmith42
    STACK=myAppV2Production
    PASSWORD_HASHER=argon2id
    LOGIN_ROUTE=account/signin
    IMAGE=redis:alpine3@sha256:12ab
    RECAPTCHA_SITE_KEY=${draw(30)}
    JAVA_OPTS=-Xmx512m -Dcache.key=profiles -Dregion=eu-west-1
    JWT_EXPIRES_IN=30 days
    PASSWORD_MIN_LENGTH=twelve
    AUTH_PROVIDER=keycloak-eu
    AUTH_TRUST_HOST=always
    CACHE_KEY=user_profiles
    TOKEN_URL=https://login.acme.io/oauth2/token
    TLS_KEY=/etc/ssl/private/shop2027.key
    MODEL=meta-llama/Llama-3.1-8B-Instruct
    LLM=Qwen/Qwen2.5-72B-Instruct-AWQ
    STAMP=YYYY-MM-DDTHH:mm:ss.SSSZ
    AWS_REGION=eu-central-1
    TENANT=0b1f6c52-7a1e-4c3b-9d57-2f8e4a6c1b90
    GIT_SHA=${draw(40, '0123456789abcdef')}
    GOOGLE_CLIENT_ID=${draw(30)}
    PRO_MONTHLY=price_${draw(24)}
    NEXT_PUBLIC_MAPS_KEY=${draw(30)}
    STRIPE_KEY=pk_live_${draw(30)}
  `.replaceAll('    ', '')
  const environment = { PWD: '/srv/a1b2c3/Xk29vmQ7zt', SSH_AUTH_SOCK: `/tmp/ssh-${draw(12)}/agent.1`, RUN: draw(32) }
  const knowledge = knowledgeOf(scratch({ '.env': plain }), environment)
  const text = [plain, ...Object.values(environment)].join('\n')
  assert.deepEqual(
    knowledge.find(text).map(({ start, end }) => text.slice(start, end)),
    [],
  )
})

test('the kin of .env are read at any depth, however they were saved, and templates are not', () => {
  const files = {
    '.env.local': (value) => `\ufeffA_PW=${value}\r\nB=1\r\n`,
    'a/b/c/d/e/f/g/prod.env': (value) => `\n\n\tA_PW = '${value}'  # note\n`,
    'größe/.envrc': (value) => `export A_PW="${value}"`,
    '.dev.vars': (value) => `STRAY="open\nA_PW=${value}\nLAST=closed"`,
    '.env.keys': (value) => `SIGNING_SECRET="${draw(20)}\n${value}=\n"`,
    'infra/prod.tfvars': (value) => `db_password = "${value}"`,
    'config/secrets.yml': (value) => `production:\n  mailer_pw: ${value}\n`,
    'credentials.json': (value) => `{\n  "pin": "${value}",\n  "a": 1\n}`,
    'config/master.key': (value) => `${value}\n`,
    'secrets/db_root': (value) => value,
    '.npmrc': (value) => `//registry.acme.io/:_authToken=${value}`,
    '.netrc': (value) => `machine acme.io\n  login app\n  password ${value}`,
    '.git-credentials': (value) => `https://app:${value}@git.acme.io`,
    '.envs/.production/.postgres': (value) => `POSTGRES_PASSWORD=${value}`,
    'secrets.json': (value) => `{"db":{"pw":"${value}"},"a":1}`,
    '.pgpass': (value) => `db:5432:*:app:${value}`,
  }
  const values = Object.keys(files).map(() => draw(10))
  const [template, vendored, wide] = [draw(10), draw(10), `é${draw(5)}ü${draw(4)}`]
  const workspace = scratch({
    ...Object.fromEntries(Object.entries(files).map(([name, text], index) => [name, text(values[index])])),
    '.env.example': `A_PW=${template}`,
    'node_modules/a/.env': `A_PW=${vendored}`,
  })
  writeFileSync(join(workspace, '.env.windows'), Buffer.from(`\ufeffA_PW=${wide}\r\n`, 'utf16le'))
  const knowledge = knowledgeOf(workspace)
  assert.deepEqual(
    Object.keys(files).filter((_, index) => !hides(knowledge, values[index])),
    [],
  )
  assert.deepEqual(
    [template, vendored, wide].map((value) => hides(knowledge, value)),
    [false, false, true],
  )
})

test("a workspace below its repository's root knows the root's files", () => {
  const value = draw(10)
  const root = scratch({ '.git/HEAD': '', '.env': `A_PW=${value}`, 'apps/web/a.ts': '' })
  assert.ok(hides(knowledgeOf(join(root, 'apps/web')), value))
})

test('files are followed as they change, and a value that has gone stays hidden', () => {
  const [first, second, third] = [draw(10), draw(10), draw(10)]
  const workspace = scratch({ '.env': `A_PW=${first}`, 'api/a.ts': '' })
  const knowledge = knowledgeOf(workspace)
  assert.equal(hides(knowledge, second), false)
  writeFiles(workspace, { '.env': `A_PW=${second}`, 'api/new/.env': `A_PW=${third}` })
  knowledge.refresh()
  rmSync(join(workspace, '.env'))
  knowledge.refresh()
  assert.ok([first, second, third].every((value) => hides(knowledge, value)))
})

test('a pipe, a folder and a circle of links hold nothing up', { skip: process.platform === 'win32' }, () => {
  const value = draw(10)
  const workspace = scratch({ '.env/bin/python': '' })
  execFileSync('mkfifo', [join(workspace, '.env.fifo')])
  symlinkSync(workspace, join(workspace, 'again'))
  symlinkSync(join(scratch({ shared: `A_PW=${value}` }), 'shared'), join(workspace, '.env.linked'))
  assert.ok(hides(knowledgeOf(workspace), value))
})

test('a large workspace is searched a little at a time, and past the limits a named folder still is', async (t) => {
  const stock = { ...LIMITS }
  t.after(() => Object.assign(LIMITS, stock))
  Object.assign(LIMITS, { folders: 60, work: 100 })
  const [within, beyond] = [draw(10), draw(10)]
  const workspace = scratch({ 'a/b/.env': `A_PW=${within}`, [`${'z/'.repeat(30)}.env`]: `A_PW=${beyond}` })
  for (let count = 0; count < 40; count++) mkdirSync(join(workspace, `folder${count}`))
  const knowledge = knowledgeOf(workspace)
  assert.equal(hides(knowledge, within), false)
  await knowledge.explored()
  assert.deepEqual([hides(knowledge, within), hides(knowledge, beyond)], [true, false])
  knowledge.learnPaths([join(workspace, 'z/'.repeat(30), 'run.sh')])
  assert.ok(hides(knowledge, beyond))
})

test('a look asks about the near folders, and about more of the others the longer it has been', async (t) => {
  const stock = { ...LIMITS }
  t.after(() => Object.assign(LIMITS, stock))
  LIMITS.near = 2
  const due = byTurns()
  const items = [...'abcdefg']
  assert.deepEqual(
    [0, 2, 2, 9].map((more) => due(items, 6, more).join('')),
    ['ab', 'abde', 'abfc', 'abdefc'],
  )
  const value = draw(10)
  const workspace = scratch({ 'a/b/c/d/e/main.ts': '' })
  const knowledge = knowledgeOf(workspace)
  writeFiles(workspace, { 'a/b/c/d/e/f/.env': `A_PW=${value}` })
  await setTimeout(5)
  knowledge.refresh()
  assert.ok(hides(knowledge, value))
})

test("a flood of redacted values pushes out the oldest of its kind, and never a file's", () => {
  const kept = draw(10)
  const knowledge = knowledgeOf(scratch({ '.env': `A_PW=${kept}` }))
  const batches = Array.from({ length: 8 }, () => Array.from({ length: 500 }, () => draw(90)))
  for (const batch of batches) {
    const text = batch.map((value) => `token: "${value}"`).join('\n')
    knowledge.learnPaths([])
    knowledge.remember(text, knowledge.find(text))
  }
  assert.deepEqual(
    [kept, batches[0][0], batches[7][0]].map((value) => hides(knowledge, value)),
    [true, false, true],
  )
})

test("a home's key for placeholders is made once, and its file is itself redacted", () => {
  const [home, other] = [scratch(), scratch({ file: '' })]
  const key = placeholderKey(home)
  assert.deepEqual([placeholderKey(home), placeholderKey(join(other, 'file'))], [key, undefined])
  assert.notEqual(placeholderKey(other), key)
  assert.ok(!redact(JSON.stringify({ v: 1, secret: key })).includes(key))
})
