import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { profileSubject } from '../../../cli/health/check.ts'
import { regexExamples } from '../../../cli/health/examples/patterns.ts'
import { judgeSettings } from '../../../cli/health/settings-act.ts'
import { pluginSettings } from '../../../cli/profile/plugin-configs.ts'
import { readProfile } from '../../../cli/profile/read.ts'
import { linkedHome, STOCK_ROUTE } from '../../rig/home.ts'

const taking = (...names) => ({
  properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
  required: names.slice(0, 1),
})

const parameters = {
  bash: taking('command', 'workdir'),
  read: taking('file_path'),
  write: taking('file_path', 'content'),
  grep: taking('pattern', 'path'),
  web_fetch: taking('url'),
  mcp__db__query: taking('sql', 'database'),
  mcp__files__move: taking('path'),
}

function faultsOf(config, { composition = 'supreme', route = STOCK_ROUTE } = {}) {
  const profile = readProfile(linkedHome({ composition, config, profiles: ['web'] }).home, 'web')
  const on = pluginSettings(profile).filter(({ enabled }) => enabled)
  assert.deepEqual(
    on.flatMap(({ issues }) => issues),
    [],
  )
  const configs = Object.fromEntries(on.map((plugin) => [plugin.id, plugin.config]))
  const evidence = { configs, parameters, tools: Object.keys(parameters), route: { name: route } }
  return judgeSettings({ ...profileSubject(profile), evidence })
    .filter(({ status }) => status !== 'pass')
    .map(({ status, detail }) => `${status}: ${detail}`)
}

const withRules = (...rules) => ({
  'supreme-policy': { rules: rules.map((rule, index) => ({ id: `r${index}`, effect: 'deny', ...rule })) },
})
const policy = (keys) => ({ 'supreme-policy': keys })
const validator = (keys, more = {}) => ({ 'supreme-verifier': { validators: [{ id: 'v', ...keys }], ...more } })
const allow = (rule) => ({ effect: 'allow', ...rule })

const COMMAND_PATTERNS = String.raw`
  ^git push\b
  ^git push .*(--force|-f)\b
  ^(npm|pnpm|yarn) publish
  \bterraform\s+(apply|destroy)
  ^kubectl (?!get|describe)
  --prod(uction)?$
  curl .*\| *(ba)?sh
  (?<=^docker )push
  ^(?=.*deploy)(?=.*prod)
  DROP\s+TABLE
  ^ssh \w+@\d{1,3}(\.\d{1,3}){3}
  ^(\w+) \1$
  ^psql .*-h [^ ]*prod[^ ]*
  ^sudo( |$)
  ^\./deploy\.sh
  > */etc/
  ^部署`
  .trim()
  .split(/\n +/)

const PATH_GLOBS = [
  '.env',
  '*.pem',
  'db/migrations/**',
  '~/notes',
  '/srv/**/*.{yml,yaml}',
  'app/(admin)/[id]',
  'log?/',
  '../shared',
]

const ACTING = {
  ...Object.fromEntries(COMMAND_PATTERNS.map((pattern) => [pattern, withRules({ commands: [pattern] })])),
  ...Object.fromEntries(PATH_GLOBS.map((glob) => [glob, withRules({ paths: [glob] })])),
  'a path in a shell': withRules({ tools: ['shell'], paths: ['data/**'] }),
  'a command on a path': withRules({ commands: ['^rm '], paths: ['data/**'] }),
  "a path in a server's tool": withRules({ tools: ['mcp__files__*'], paths: ['data/**'] }),
  arguments: withRules({ tools: ['mcp__db__*'], arguments: { database: '^prod', sql: '^(UPDATE|INSERT)' } }),
  'an exception, then the rule': withRules(allow({ commands: ['^git push origin dev$'] }), { commands: ['^git push'] }),
  'a higher priority': withRules({ tools: ['shell'] }, allow({ commands: ['^ls'], priority: 1 })),
  'one alternative that is left': withRules({ commands: ['^npm'] }, allow({ commands: ['^(npm|pnpm) test'] })),
  'all that is outside the workspace': withRules(allow({ tools: ['read'], paths: ['.'] }), { tools: ['read'] }),
  'all that an earlier glob subtracts': withRules(allow({ tools: ['write'], paths: ['**', '!dist'] }), {
    tools: ['write'],
  }),
  'all that an earlier pattern leaves out': withRules(allow({ commands: ['^(?!npx)'] }), { tools: ['shell'] }),
  "another profile's tool beside one of this": withRules({ tools: ['write', 'apply_patch', 'mcp__other__x'] }),
  'a budget on a priced route': policy({ budget: { dailyUsd: 1 } }),
  'pii with one tool exempt': policy({ pii: { mode: 'block', exemptTools: ['shell'] } }),
  'pii of a kind of your own': policy({
    pii: { mode: 'block', detectors: [], minMatches: 3, customPatterns: [{ name: 'staff', pattern: 'EMP-\\d{6}' }] },
  }),
  'a command that is allowed': validator(
    { type: 'test-suite', command: 'npm test', required: true },
    { allowCommands: true },
  ),
}

const IDLE = {
  'no such tool': [withRules({ tools: ['pwsh'] }), /^warn: .*yml:\d+: rule r0 matches no tool/],
  'a slip beside a real tool': [withRules({ tools: ['read', 'wrte'] }), /names wrte, which is no tool/],
  'the same rule twice': [withRules({ paths: ['*.pem'] }, allow({ paths: ['*.pem'] })), /r1 never acts, because r0/],
  'an exception that comes late': [
    withRules({ commands: ['^git'] }, allow({ commands: ['^git (log|diff)'] })),
    /r1 never acts, because r0/,
  ],
  'a folder within an earlier one': [
    withRules(allow({ paths: ['src/**'] }), { paths: ['src/keys/**'] }),
    /r1 never acts, because r0/,
  ],
  'a lower priority': [
    withRules({ tools: ['write'] }, allow({ tools: ['*'], priority: 5 })),
    /r0 never acts, because r1/,
  ],
  'an allow that the guard outweighs': [
    withRules(allow({ commands: ['^terraform destroy$'] })),
    /r0 never acts, because cloud/,
  ],
  'commands on a tool that has none': [withRules({ tools: ['read'], commands: ['secret'] }), /r0 matches no call/],
  'paths on a tool that has none': [withRules({ tools: ['web_fetch'], paths: ['docs/**'] }), /r0 matches no call/],
  'an argument that the tool lacks': [
    withRules({ tools: ['mcp__db__query'], arguments: { query: 'x' } }),
    /r0 matches no call/,
  ],
  'a pattern that nothing matches': [withRules({ commands: ['git$ push'] }), /r0 matches no call/],
  'every tool exempt': [policy({ pii: { mode: 'block', exemptTools: ['*'] } }), /personal data would pass/],
  'no outbound tool': [policy({ pii: { mode: 'block', outboundTools: ['smtp_*'] } }), /personal data would pass/],
  'no detector': [policy({ pii: { mode: 'block', detectors: [] } }), /personal data would pass/],
  'every host allowed': [policy({ secrets: { allowedHosts: ['*'] } }), /allows every host/],
  'no scan': [
    policy({ taintPolicy: 'DENY', enableEncodingScan: false, enableUnicodeSanitization: false }),
    /scans are off/,
  ],
  'no contacts': [{ 'supreme-workflow-policy': { agentContactPolicy: 'DENY' } }, /allowedContacts is empty/],
  'nothing to close on': [{ 'supreme-workflow-policy': { requireVerifierPassOnClose: true } }, /no validator/],
  'a granted route with no price': [
    policy({ budget: { monthlyUsd: 9 }, grants: { 'local/llama': { dailyTokens: 9 } } }),
    /^warn: .*local\/llama has no price, so budget\.monthlyUsd cannot act/,
  ],
  'a cap in dollars with no price': [
    policy({ grants: { 'local/llama': { dailyUsd: 1, dailyTokens: 9 } } }),
    /its cap in dollars cannot act/,
  ],
  'a required command': [
    validator({ type: 'test-suite', command: 'npm test', required: true }),
    /^fail: .*allowCommands is off/,
  ],
  'an optional command': [validator({ type: 'command-exit', command: 'make' }), /^warn: .*allowCommands is off/],
  'a file outside the roots': [
    validator({ type: 'file-exists', path: '../out.txt', required: true }),
    /^fail: .*outside allowedRoots/,
  ],
  'a misspelt schema': [validator({ type: 'json-schema', schema: { requierd: [] } }), /"requierd" is not a keyword/],
  'a pattern that always matches': [validator({ type: 'regex', pattern: '(ok)?' }), /can never fail/],
}

for (const [name, config] of Object.entries(ACTING)) test(`acts: ${name}`, () => assert.deepEqual(faultsOf(config), []))

for (const [name, [config, expected]] of Object.entries(IDLE)) {
  test(`is idle: ${name}`, () => {
    const faults = faultsOf(config)
    assert.equal(faults.length, 1, faults.join('\n'))
    assert.match(faults[0], expected)
  })
}

test('a key of a plugin that is off is idle, unless the composition set it', () => {
  const blocked = { 'supreme-workflow-policy': { blockedPaths: ['secrets'] } }
  assert.match(faultsOf(blocked, { composition: 'standard' })[0], /is off, so nothing acts on blockedPaths/)
  for (const composition of ['core', 'standard', 'supreme', 'lab']) assert.deepEqual(faultsOf({}, { composition }), [])
})

test('a pattern built from parts that can match has an example, and only such as match', () => {
  const { pattern } = fc.letrec((tie) => ({
    atom: fc.constantFrom('git', ' ', '\\s', '\\d', '\\w', '\\S', '.', '[a-f]', '[^/]', '[é-ü]', '\\.', '-'),
    group: fc.array(tie('pattern'), { minLength: 1, maxLength: 3 }).map((choices) => `(?:${choices.join('|')})`),
    part: fc.tuple(fc.oneof({ maxDepth: 2 }, tie('atom'), tie('group')), fc.constantFrom('', '', '?', '{2}')),
    pattern: fc.array(tie('part'), { minLength: 1, maxLength: 4 }).map((parts) => parts.flat().join('')),
  }))
  const hasExample = (source) => {
    const examples = regexExamples(`^${source}$`)
    return (
      examples.length > 0 && examples.length <= 96 && examples.every((text) => new RegExp(`^${source}$`).test(text))
    )
  }
  fc.assert(fc.property(pattern, hasExample), { seed: 14 })
})
