/** The one description of the command line. Parsing, help and completions all read it. */
import { COMPOSITIONS } from '../lib/vocabulary.ts'

export interface FlagSpec {
  help: string
  /** The placeholder of a flag that takes a value. */
  value?: string
  choices?: readonly string[]
  repeatable?: true
  short?: string
}

export interface CommandSpec {
  summary: string
  /** What follows the command's name. A command without it takes no arguments. */
  operands?: string
  /** The words that its first argument completes to. */
  words?: readonly string[]
  flags: Record<string, FlagSpec>
  examples: readonly string[]
}

export const SHARED_FLAGS = {
  profile: { value: 'NAME', repeatable: true, help: 'Act on this profile' },
  home: { value: 'DIR', help: "dsh's home (default: DSH_HOME, else ~/.dsh)" },
  dsh: { value: 'PATH', help: 'Use this dsh: an install, or a checkout you built' },
  json: { help: 'Print one JSON document' },
  output: { value: 'FILE', help: 'Write the result to a file, as UTF-8' },
  'no-color': { help: 'Print without colour' },
  help: { short: 'h', help: 'Show help' },
} as const satisfies Record<string, FlagSpec>

/** Before any command is named. */
export const TOP_FLAGS = { ...SHARED_FLAGS, version: { short: 'V', help: 'Show the version' } }

const yes = { short: 'y', help: 'Go ahead without asking' } as const

const verbose = { short: 'v', help: 'Show every check, also those that are fine' } as const

const choiceFlags = {
  with: { value: 'FILE', repeatable: true, help: "Merge a file's patch rows, key by key" },
  set: { value: 'ROW.KEY=VALUE', repeatable: true, help: 'Set one key' },
  unset: { value: 'ROW.KEY|FILE', repeatable: true, help: 'Forget an earlier --set or --with' },
  yes,
} as const

const filterFlags = {
  since: { value: 'TIME', help: 'From this month, date, time or age (month, 2027-01, 2027-01-02, 12h, 7d)' },
  until: { value: 'TIME', help: 'Up to this month, date, time or age' },
  session: { value: 'ID', help: 'Only this session and its children; the start of its id is enough' },
} as const

export const COMMANDS = {
  setup: {
    summary: 'Provision dsh, install the plugins and prove that they act',
    flags: {
      composition: { value: 'NAME', choices: COMPOSITIONS, help: 'Default: the one in force, else standard' },
      ...choiceFlags,
      app: {
        value: 'APP',
        choices: ['web', 'headless', 'sdk', 'sdk-minimal', 'acp'],
        help: 'The app of a new profile (default: web)',
      },
      'free-only': { help: 'Grant no paid route' },
      pinned: { help: 'Use the pinned dsh even if another is installed' },
      source: {
        value: 'SOURCE',
        choices: ['wheel', 'npm', 'git'],
        help: 'Move the home to the dsh of that source: wheel is 0.2, npm is 0.1',
      },
      'upstream-url': { value: 'URL', help: 'With --source git: the repository to clone' },
      'upstream-ref': { value: 'TAG', help: 'With --source git: the tag to check out' },
      'no-upstream-build': { help: 'Provision nothing; fail if something is missing' },
      verbose,
    },
    examples: ['setup', 'setup --composition supreme --set supreme-policy.budget.dailyTokens=2000000'],
  },
  status: {
    summary: 'Show what is governed, whether the next turn can run, spend, stops and drift',
    flags: {},
    examples: ['status', 'status --json'],
  },
  doctor: {
    summary: 'Diagnose the machine and its profiles, with a fix for each finding',
    flags: {
      quick: { help: 'Skip the boot' },
      fix: { help: 'Apply the safe repairs' },
      yes,
      format: { value: 'FORMAT', choices: ['text', 'dsh-doctor'], help: 'How to print the findings' },
      verbose,
    },
    examples: ['doctor', 'doctor --fix --yes'],
  },
  verify: {
    summary: 'Prove, in real agent turns, that the profiles do what they say',
    operands: '[GATE...]',
    flags: {
      quick: { help: 'Run only the gates that need no boot' },
      list: { help: 'List the gates' },
      strict: { help: 'Fail on warnings too' },
      format: { value: 'FORMAT', choices: ['text', 'junit', 'markdown'], help: 'How to print the report' },
      verbose,
    },
    examples: ['verify', 'verify --format junit --output supreme.xml'],
  },
  compose: {
    summary: 'Show the effective settings, or change them safely',
    operands: '[NAME]',
    words: COMPOSITIONS,
    flags: {
      ...choiceFlags,
      list: { help: 'List the compositions' },
      verbose: { short: 'v', help: 'Show the defaults, and the checks that are fine, too' },
      'dry-run': { help: 'Show the change as a diff and write nothing' },
      check: { help: 'Exit 1 if a profile has drifted' },
      strict: { help: 'With --check: fail too if a local choice overrides a --with file' },
    },
    examples: ['compose', 'compose supreme --dry-run', 'compose --set supreme-policy.budget.dailyUsd=5'],
  },
  check: {
    summary: 'Say what the policy would do with a call; runs nothing',
    operands: '[-- COMMAND]',
    flags: {
      shell: { value: 'SHELL', choices: ['bash', 'pwsh'], help: 'The shell that would run the command' },
      jsonl: { value: 'FILE', help: 'Judge one call a line; - reads standard input' },
      cwd: { value: 'DIR', help: 'The workspace (need not exist)' },
      'user-home': { value: 'DIR', help: "The user's home folder (need not exist)" },
      composition: { value: 'NAME', choices: COMPOSITIONS, help: 'Judge by a stock composition; needs no dsh' },
      with: { value: 'FILE', repeatable: true, help: "Judge with a file's rows merged in; installs nothing" },
    },
    examples: ["check --shell bash -- 'git reset --hard'", 'check --composition standard --jsonl cases.jsonl'],
  },
  allow: {
    summary: "Grant a route, add to a limit, trust a repository's file, or let a call through",
    operands: 'route PROVIDER/MODEL | today | project [DIR] | once TOKEN | list | revoke PROVIDER/MODEL|TOKEN|DIR',
    words: ['route', 'today', 'project', 'once', 'list', 'revoke'],
    flags: {
      'daily-usd': { value: 'N', help: "The route's cap in US dollars a day" },
      'daily-tokens': { value: 'N', help: "The route's cap in tokens a day" },
      free: { help: 'With route: a model on this machine that costs nothing' },
      usd: { value: 'N', help: 'With today: US dollars to add to each limit that is stopping work' },
      tokens: { value: 'N', help: 'With today: tokens to add to each limit that is stopping work' },
    },
    examples: [
      'allow route deepseek-official/deepseek-v4-pro --daily-usd 5',
      'allow today --usd 2',
      'allow project',
      'allow list',
    ],
  },
  log: {
    summary: 'List the calls that were stopped, asked about or approved',
    flags: { ...filterFlags, rule: { value: 'ID', help: 'Only the stops of this rule' } },
    examples: ['log', 'log --since today --rule git-discard', 'log --json'],
  },
  report: {
    summary: 'Show spend, stops and activity from the local records',
    flags: {
      ...filterFlags,
      by: {
        value: 'GROUP',
        choices: ['project', 'model', 'day', 'month', 'session', 'profile'],
        help: 'Show only spend, a row for each of these',
      },
      format: {
        value: 'FORMAT',
        choices: ['text', 'csv'],
        help: 'csv prints spend, by day unless --by says otherwise',
      },
      html: { value: 'FILE', help: 'Write a self-contained page' },
    },
    examples: ['report --since 7d', 'report --since month --by project --format csv', 'report --html report.html'],
  },
  eval: {
    summary: 'Rank runs by quality and cost, or gate a release on them',
    operands: 'report [FILE...] | gate --base A --candidate B',
    words: ['report', 'gate'],
    flags: {
      base: { value: 'FILE', help: 'The runs to compare against' },
      candidate: { value: 'FILE', help: 'The runs to judge' },
      'max-cost-increase-pct': { value: 'N', help: 'Allowed rise in cost per success (default: 20)' },
      'max-tokens-increase-pct': { value: 'N', help: 'Allowed rise in tokens per success (default: 25)' },
      'max-quality-drop-pct': { value: 'N', help: 'Allowed drop in quality (default: 10)' },
      'min-task-success-rate': { value: 'RATE', help: 'Lowest success rate, from 0 to 1' },
      'max-cost-usd': { value: 'N', help: "Budget for the candidate's total cost" },
      'max-cost-per-success-usd': { value: 'N', help: "Budget for the candidate's cost per success" },
    },
    examples: ['eval report', 'eval gate --base main/run.json --candidate run.json'],
  },
  dsh: {
    summary: 'Run the governed dsh; everything after "dsh" goes to it',
    operands: '[ARGS...]',
    flags: {},
    examples: ['dsh web', 'dsh --profile headless "run the tests"', '--home ./team dsh web'],
  },
  remove: {
    summary: 'Take the bundle and our rows out; your rows and the records stay',
    flags: { yes },
    examples: ['remove', 'remove --profile web'],
  },
  completion: {
    summary: 'Print a completion script',
    operands: 'SHELL',
    words: ['bash', 'zsh', 'fish', 'powershell'],
    flags: {},
    examples: ['completion bash', 'completion powershell --output supreme.ps1'],
  },
} as const satisfies Record<string, CommandSpec>

export type CommandName = keyof typeof COMMANDS
