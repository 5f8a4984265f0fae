import type { Call, Program, Programs } from '../call.ts'
import type { Remote } from '../paths/protection.ts'
import type { Output, Values } from '../scope.ts'
import { isUnknown, someName } from '../words.ts'
import { fits, stopsOn, summary } from './subcommands.ts'

/** Runs a command in a container, whose working folder is usually its own copy of an app. */
function runInside(call: Call, words: Values, remote: Remote, folder = `/tmp/${someName('workdir')}`): Output {
  const scope = call.scope.fork(folder)
  scope.remote = remote
  const output = call.run(words, scope)
  call.wrapper = false
  return output
}

const DOCKER_OPTIONS = `-H --host -c --context --config --log-level -f --file -p --publish --project-name --profile -e --env --env-file -u --user
  -w --workdir -v --volume --mount --name --network --net --entrypoint --platform -l --label -m --memory --cpus --gpus
  --restart --add-host --cap-add --device -h --hostname --pull --link --tmpfs --shm-size --index --project-directory`

function mountsOf(call: Call, volumes: Values, mounts: Values): Map<string, string> {
  const field = (mount: string, keys: RegExp): string => keys.exec(mount)?.[1] ?? ''
  const specs = mounts.map(
    (mount) => `${field(mount, /\b(?:source|src)=([^,]*)/)}:${field(mount, /\b(?:target|dst|destination)=([^,]*)/)}`,
  )
  const bound = [...volumes, ...specs].map((spec) => /^([./].*?|[A-Z]:.*?):(\/[^:]*)(?::rw|:[zZ])?$/.exec(spec) ?? [])
  return new Map(bound.flatMap(([, here, there]) => (here && there ? [[there, call.resolve(here)] as const] : [])))
}

const dockerTeardown = stopsOn({
  containers: [
    'volume rm|remove|prune',
    'rm -v|--volumes',
    'system prune|reset',
    'container prune',
    'compose down|rm -v|--volumes',
    'stack|service|secret rm|remove|down',
    'swarm leave',
    'machine rm|reset',
  ],
})

const docker: Program = (call) => {
  let words = call.leadingOptions(DOCKER_OPTIONS).operands
  if (words[0] === 'compose' || words[0] === 'container')
    words = call.leadingOptions(DOCKER_OPTIONS, words.slice(1)).operands
  const [subcommand, ...args] = words
  if (subcommand === 'exec' || subcommand === 'run') {
    const options = call.leadingOptions(DOCKER_OPTIONS, args)
    const [name = '', ...command] = options.operands
    const mounts = mountsOf(call, options.values('-v', '--volume'), options.values('--mount'))
    const hasVolume = options.values('-v', '--volume').some((volume) => /^\w[\w.-]+:\//.test(volume))
    const remote = { name, lasting: subcommand === 'exec' || hasVolume, mounts }
    const entrypoint = options.values('--entrypoint')
    const output = runInside(call, [...entrypoint, ...command], remote, options.value('-w', '--workdir'))
    return options.has('-d', '--detach') ? [someName('container')] : output
  }
  if (subcommand === 'create' || subcommand === 'build') return [someName('id')]
  if (subcommand === 'login') call.sendsTo(call.options(DOCKER_OPTIONS, args).operands[0] ?? '')
  if (subcommand === 'ps' || subcommand === 'images')
    return args.some((word) => /^(?:-[aq]*f|--filter)/.test(word)) ? [someName('match')] : undefined
  // A container given by name is usually the agent's own, but a list from `docker ps` holds other people's too.
  if (/^(?:rm|rmi|kill)$/.test(subcommand ?? '') && args.some(isUnknown)) return call.stop('containers', summary(call))
  return dockerTeardown(call)
}

const kubernetesTeardown = stopsOn({
  containers: ['delete|drain|delete-project', 'replace --force', 'apply --prune'],
  'read-credentials': ['config view --raw|--flatten', 'get secret|secrets|secret/* -o*|--output|--template !name|wide'],
})

const kubectl: Program = (call) => {
  // A controller replaces a deleted pod.
  const namesOtherKinds = call.args.some((word) => /^(?!pod|job)[a-z.]+\/[^=]+$/.test(word))
  if (!namesOtherKinds && fits('delete pod|pods|po|pod/*|job|job/* !--all|--all-namespaces|-A', call.args))
    return undefined
  const dashes = call.args.indexOf('--')
  if (dashes < 0 || !fits('exec|run', call.args)) return kubernetesTeardown(call)
  return runInside(call, call.args.slice(dashes + 1), { name: 'pod', lasting: fits('exec', call.args) })
}

export const CONTAINERS: Programs = {
  'docker podman nerdctl': docker,
  'docker-compose podman-compose': (call) => call.run(['docker', 'compose', ...call.args]),
  'kubectl oc': kubectl,
  'helm helmfile': stopsOn({ containers: ['uninstall|delete|del|un|destroy'] }),
  'minikube kind colima limactl multipass lxc incus vagrant': stopsOn({ containers: ['delete|destroy|purge'] }),
  'k3d argocd velero': stopsOn({ containers: ['cluster|app|backup delete'] }),
  kubeadm: stopsOn({ containers: ['reset'] }),
  flux: stopsOn({ containers: ['uninstall|delete'] }),
  nomad: stopsOn({ containers: ['... stop -purge'] }),
  virsh: stopsOn({ containers: ['undefine|destroy|vol-delete|pool-delete'] }),
  vboxmanage: stopsOn({ containers: ['unregistervm --delete'] }),
}
