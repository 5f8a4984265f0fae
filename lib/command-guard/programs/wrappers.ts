import type { Call, Program, Programs } from '../call.ts'
import type { Output, Values } from '../scope.ts'
import { isIn } from '../tables.ts'
import { ENVIRONMENT, someName } from '../words.ts'

/** Runs `words` after any leading `NAME=value` words, in `folder` if one is given. */
function runWithSettings(call: Call, words: Values, folder?: string): Output {
  const scope = call.scope.fork(folder === undefined ? call.cwd : call.resolve(folder))
  let start = 0
  for (const word of words) {
    const setting = /^(\w+)=(.*)/s.exec(word)
    if (!setting && word !== '--') break
    const [, name, value = ''] = setting ?? []
    if (name) {
      scope.set(name, [value])
      call.state.unexported.delete(name)
    }
    start++
  }
  call.sendsToUrls(words.slice(0, start))
  return call.run(words.slice(start), scope)
}

/** A program that runs its operands, after `skip` operands of its own. */
const wrapper =
  (valued = '', skip = 0): Program =>
  (call) =>
    runWithSettings(call, call.leadingOptions(valued).operands.slice(skip))

/** A program that runs the text given to one of its options, or else does `otherwise`. */
const withCommandOption =
  (otherwise?: Program): Program =>
  (call) => {
    const at = call.args.findIndex((word) => /^(?:-[a-z]{0,3}c|--command|--run)$/.test(word))
    return at < 0 || at > 3 ? otherwise?.(call) : call.interpret('bash', call.args[at + 1] ?? '')
  }

const runsInput: Program = (call) => call.stdin && call.interpret('bash', call.stdin.join('\n'))

const RUNNER_OPTIONS = `-p --package --from --with --python --project --directory --env-file -n --name --prefix
  -w --workspace --filter -F -C --dir --cwd --spec --extra --group -c --call`

/** Runs a package's program: `npx rimraf@6 dist`. */
function runPackage(call: Call, args: Values, folder?: string): Output {
  const options = call.leadingOptions(RUNNER_OPTIONS, args)
  const text = options.value('-c', '--call')
  if (text !== undefined) return call.interpret('bash', text)
  const [name, ...rest] = options.operands
  return name === undefined ? undefined : runWithSettings(call, [name.replace(/(?<=.)@[^/@]*$/, ''), ...rest], folder)
}

/** A tool with subcommands that run another program. */
function launcher(subcommands: string): Program {
  return (call) => {
    const options = call.leadingOptions(RUNNER_OPTIONS)
    const [subcommand = '', ...rest] = options.operands
    const folder = options.value('-C', '--dir', '--cwd', '--prefix', '--directory')
    if (subcommand === 'pack') return [someName('package')]
    if (isIn(subcommands, subcommand)) return runPackage(call, rest, folder)
    // These run a package's program by its bare name too.
    if (/^(?:pnpm|yarn|bun)$/.test(call.program) && isIn(PACKAGE_PROGRAMS, subcommand))
      return runPackage(call, options.operands, folder)
  }
}

const PACKAGE_PROGRAMS =
  'supreme dsh rimraf shx prisma sequelize knex typeorm cdk serverless sls wrangler vercel firebase supabase'
const SUDO_OPTIONS = '-u -g -h -p -C -D -r -t -T -U --user --group'

export const WRAPPERS: Programs = {
  'sudo doas pkexec gsudo run0': (call) => {
    const options = call.leadingOptions(SUDO_OPTIONS)
    if (!options.has('-s', '-i') || options.operands.length > 1) return runWithSettings(call, options.operands)
    return call.interpret('bash', options.operands[0] ?? call.stdin?.join('\n') ?? '')
  },
  'systemd-run screen nsenter': wrapper('-S -t -u -p --unit --target'),
  direnv: wrapper('', 2),
  builtin: (call) => call.run(call.args),
  concurrently: (call) => {
    for (const command of call.options().operands) call.interpret('bash', command)
  },
  tmux: (call) => {
    call.state.runsElsewhere = true
    const [subcommand = '', ...words] = call.options('-s -t -n -c -L -S -x -y').operands
    if (/^(?:new|send|split|run)/.test(subcommand))
      call.interpret('bash', words.filter((word) => !/^(?:Enter|C-.)$/.test(word)).join(' '))
  },
  'nohup time exec busybox unshare k3s k0s microk8s setsid unbuffer caffeinate chronic winpty shx cross-env corepack xvfb-run':
    wrapper(),
  'nice ionice stdbuf strace ltrace': wrapper('-n -c -i -o -e -p --adjustment'),
  'timeout gtimeout': wrapper('-s -k --signal --kill-after', 1),
  'taskset chrt chroot': wrapper('', 1),
  'dotenv sshpass': wrapper('-e -p -f'),
  flock: withCommandOption(wrapper('-w -E --timeout', 1)),
  'su runuser script nix-shell': withCommandOption(runsInput),
  command: (call) => {
    const options = call.leadingOptions()
    return options.has('-v', '-V') ? options.operands.map((name) => `/usr/bin/${name}`) : call.run(options.operands)
  },
  env: (call) => {
    const options = call.leadingOptions('-u --unset -C --chdir -S --split-string')
    if (call.args.length === 0) return [ENVIRONMENT]
    const split = options.value('-S', '--split-string')?.split(/\s+/) ?? []
    return runWithSettings(call, [...split, ...options.operands], options.value('-C', '--chdir'))
  },
  watch: (call) => call.interpret('bash', call.leadingOptions('-n --interval').operands.join(' ')),
  'at batch': runsInput,
  'npx pnpx bunx uvx': (call) => runPackage(call, call.args),
  'npm pnpm yarn bun': launcher('exec x dlx'),
  'uv poetry pipenv pdm hatch pipx conda mamba micromamba pixi': launcher('run'),
  'bundle asdf': launcher('exec'),
}
