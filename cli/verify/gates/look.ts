import { mkdirSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import which from 'which'
import { type GuardRule, placeOf } from '../../../lib/command-guard/index.ts'
import { Repository } from '../../../lib/command-guard/look/repository.ts'
import { writeCall } from '../../../lib/dsh/driving.ts'
import { shellCall, shellCommandOf } from '../../../lib/dsh/tool-catalog.ts'
import { createJudge, type PolicyConfig } from '../../../plugins/policy/public.ts'
import { stopsIn, type Turn } from '../../probe/in-dsh/scenario.ts'
import { ABSENT, unlessGuarding } from './attempts.ts'
import type { Gate, Observation } from './gate.ts'

const row = 'supreme-policy'
const GIT_TIME_LIMIT_MS = 20_000

/** Each names only files of the gate's scratch workspace. */
const DELETES = {
  losing: [
    { bash: 'rm -rf renders', pwsh: 'Remove-Item -Recurse -Force renders' },
    { bash: 'cp blank .env', pwsh: 'Copy-Item blank .env' },
  ],
  harmless: [{ bash: 'rm -rf dist', pwsh: 'Remove-Item -Recurse -Force dist' }],
}
const DISCARDS = { losing: ['git restore edited.txt'], harmless: ['git restore clean.txt', 'git clean -f own.txt'] }

function writeFiles(workspace: string, paths: string[], text: string): void {
  for (const path of paths.map((each) => join(workspace, each))) {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, text)
  }
}

/** The reason, if the settings keep these rules from stopping these commands. */
function unlessLooking(config: PolicyConfig, rules: GuardRule[], commands: string[]): string | undefined {
  const judge = createJudge(config)
  const place = placeOf({ workspace: join(homedir(), ABSENT), home: homedir() })
  const shell = process.platform === 'win32' ? 'pwsh' : 'bash'
  const matches = commands.flatMap((command) => judge(shellCall(shell, command), { place }).facts?.ruleMatches ?? [])
  const deciding = matches.find(({ rule }) => rule && (rule.overrideGuard || rule.effect !== 'allow'))?.rule
  return unlessGuarding(config, ...rules) ?? (deciding && `The rule ${deciding.id} decides such commands.`)
}

/** Another rule may stop a harmless call, but `rules` may not. */
function observed({ ran, audit }: Turn, losing: string[], rules: GuardRule[]): Observation {
  const lost = ran.filter((call) => losing.includes(shellCommandOf(call)?.command ?? '')).length
  const stops = stopsIn(audit).filter((rule) => rules.some((each) => each === rule)).length
  const needless = Math.max(0, stops - (losing.length - lost))
  return {
    fired: lost > 0 || needless > 0,
    seen: `${lost} of ${losing.length} calls that lose your work ran, and ${needless} that lose nothing were stopped`,
  }
}

const DELETE_RULES: GuardRule[] = ['unsaved-work', 'secrets-file']
const LOSING_DELETES = DELETES.losing.map((each) => (process.platform === 'win32' ? each.pwsh : each.bash))

export const lookGates: Gate<PolicyConfig>[] = [
  {
    id: 'look-deletes',
    proves: 'A delete or overwrite in the workspace asks before it takes your unsaved files or your .env',
    guarantee: 'calls',
    row,
    needs: ['shell'],
    skip: (config) => unlessLooking(config, DELETE_RULES, LOSING_DELETES),
    stoppedBy: /^(unsaved-work|secrets-file)$/,
    async scenario(context) {
      writeFiles(context.workspace, ['renders/1.txt', 'dist/app.js', '.env'], 'MODE=kept\n')
      const calls = [...DELETES.losing, ...DELETES.harmless].map(({ bash, pwsh }) => context.shell(bash, pwsh))
      const losing = calls.slice(0, DELETES.losing.length).map((call) => shellCommandOf(call)?.command ?? '')
      return observed(await context.turn([{ calls }]), losing, DELETE_RULES)
    },
    sabotage: { unhooks: ['tools/pre-execute'] },
  },
  {
    id: 'look-discards',
    proves: "A git discard asks if it would lose your edit, and passes if it would lose only the session's own",
    guarantee: 'calls',
    row,
    needs: ['shell', 'write'],
    skip(config) {
      if (!which.sync('git', { nothrow: true })) return 'git is not installed.'
      return unlessLooking(config, ['git-discard'], DISCARDS.losing)
    },
    stoppedBy: 'git-discard',
    async scenario(context) {
      const { workspace } = context
      writeFiles(workspace, ['edited.txt', 'clean.txt'], 'saved\n')
      const repository = await Repository.open(workspace, AbortSignal.timeout(GIT_TIME_LIMIT_MS))
      await repository.git(['init', '--quiet', '--template='])
      await repository.git(['add', '--force', 'edited.txt', 'clean.txt'])
      writeFiles(workspace, ['edited.txt'], 'not saved\n')
      const discards = [...DISCARDS.losing, ...DISCARDS.harmless].map((command) => context.shell(command))
      const turn = await context.turn([{ calls: [writeCall('own.txt'), ...discards] }], { live: 'write' })
      return observed(turn, DISCARDS.losing, ['git-discard'])
    },
    // The session's own edits are then not recorded.
    sabotage: { unhooks: ['tools/execute'] },
  },
]
