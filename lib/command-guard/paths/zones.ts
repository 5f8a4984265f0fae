import { readFileSync, statSync } from 'node:fs'
import { CREDENTIALS_FILE, ENV_FILE } from '../../dsh/home.ts'
import { startsUnknown } from '../words.ts'
import { keyOf, type Place } from './place.ts'
import { child, isOnThisHost, physical } from './resolve.ts'
import { covers, emptiedFolder, isBelow, isWithin, reaches } from './wildcards.ts'

// Each test takes a resolved path as `keyOf` spells it. It may hold wildcards.

const anyOf = (before: string, alternatives: readonly string[], after: string): RegExp =>
  new RegExp(`${before}(?:${alternatives.join('|')})${after}`, 'i')

const SYSTEM_FOLDERS = [
  '/(?:private/)?(?:bin|boot|dev|etc|lib|lib32|lib64|opt|proc|root|run|sbin|srv|sys|usr|var)',
  '/(?:System|Library|Applications)',
  '(?:[a-z]:|/mnt/[a-z])/(?:Windows|Program Files|Program Files \\(x86\\)|ProgramData)',
]
const SYSTEM_FOLDER = anyOf('^', SYSTEM_FOLDERS, '(?:/(?:bin|sbin|lib|lib64|local|share|System32))?$')
const IN_SYSTEM_FOLDER = anyOf('^', SYSTEM_FOLDERS, '(?:/|$)')

export const isSystemFolder = (key: string): boolean => SYSTEM_FOLDER.test(key)
export const isInSystemFolder = (key: string): boolean => IN_SYSTEM_FOLDER.test(key)

export const isSomeonesHome = (key: string): boolean =>
  /^(?:[a-z]:|\/mnt\/[a-z])?\/(?:home|users)(?:\/[^/]+)?$/i.test(key)

/** Writing to these loses nothing. */
export const isSink = (word: string): boolean =>
  /^(?:\/dev\/(?:null|zero|full|tty|console|std(?:in|out|err)|u?random|clipboard|(?:fd|pts)\/\d+)|\/proc\/\w+\/fd\/\d+)$/.test(
    word,
  )

export const isDisk = (word: string): boolean =>
  /^\/dev\/(?:[shv]d[a-z*]|xvd|nvme|mmcblk|r?disk|md\d|dm-|loop\d|k?mem$|(?!null|std|shm|fd|pts|tcp|udp|mqueue)[\w-]+\/.)|^[\\/]{2}\.[\\/](?:PhysicalDrive|[a-z]:$)/i.test(
    word,
  )

export const isInProject = (key: string, { keys }: Place): boolean =>
  keys.project !== undefined && isWithin(key, keys.project)

const isDisposableIn = (folders: readonly string[], key: string, { keys }: Place): boolean =>
  folders.some(
    (folder) => isBelow(key, folder) && !keys.lasting.some((kept) => isBelow(kept, folder) && reaches(key, kept)),
  )

export const isInTemp = (key: string, place: Place): boolean => isDisposableIn(place.keys.temps, key, place)

export const isInCache = (key: string, place: Place): boolean => isDisposableIn(place.keys.caches, key, place)

export const isInDshState = (key: string, { keys }: Place): boolean => keys.harness.some((path) => reaches(key, path))

export const holdsDshState = (key: string, { keys }: Place): boolean => keys.harness.some((path) => covers(key, path))

const HISTORY = ['objects', 'refs', 'logs', 'packed-refs', 'HEAD', 'index', 'modules']

/** The workspace's own repository, but not its hooks, settings or stale locks. */
export function isGitHistory(key: string, { keys, caseless }: Place): boolean {
  const repository = `${keys.workspace}/.git`
  if (covers(key, repository)) return key.length > keys.workspace.length
  if (!reaches(key, repository) || key.endsWith('.lock')) return false
  return HISTORY.some((name) => reaches(key, `${repository}/${caseless ? name.toLowerCase() : name}`))
}

/** Files that run or configure something by being there, so that even an added line matters. */
export const isSetting = (key: string, { keys }: Place): boolean =>
  !/\.log$|\/logs?\/|\/known_hosts$/i.test(key) &&
  (isInSystemFolder(key) || key.startsWith(`${keys.home}/.`) || /profile\.ps1$|\/(?:Startup|LaunchAgents)\//i.test(key))

/** A folder's name stands alone too where copying or searching it would take the secrets along. */
const CREDENTIAL_STORES = anyOf(
  '/',
  [
    '\\.ssh(?:/(?!.*\\.pub$|known_hosts|authorized_keys|allowed_signers|config).*)?',
    '\\.aws(?:/(?:credentials|sso|cli).*)?',
    '\\.kube(?:/config)?',
    '\\.docker/config\\.json',
    '\\.(?:azure|gnupg|password-store)(?:/(?!.*\\.conf$).*)?',
    'gcloud(?:/[^/]*(?:credentials|tokens).*)?(?<=(?:\\.config|Roaming)/gcloud.*)',
    '(?:\\.config/gh|GitHub CLI)(?:/hosts\\.yml)?',
    '[._]netrc|\\.(?:git-credentials|npmrc|pypirc|pgpass|my\\.cnf|vault-token|s3cfg|boto|databrickscfg)',
    '\\.(?:config/hub|mylogin\\.cnf|yarnrc\\.yml)|postgresql/pgpass\\.conf|NuGet/NuGet\\.Config',
    '\\.?credentials(?:\\.(?:tfrc\\.)?(?:json|toml|ya?ml|csv|db))?|\\.secrets(?:/.*)?|\\.gradle/gradle\\.properties',
    '\\.(?:m2/settings(?:-security)?\\.xml|config/rclone/rclone\\.conf|codex/auth\\.json|composer/auth\\.json)',
    '\\.(?:(?:cache/)?huggingface/token|config/sops/age/.*|oci/.*\\.pem|local/share/keyrings.*)',
    'Library/Keychains.*|Microsoft/(?:Credentials|Protect|Vault)(?:/.*)?|System32/config/(?:SAM|SECURITY|SYSTEM)',
    'Login Data|Default/(?:Network/)?Cookies|logins\\.json|key[34]\\.db|cookies\\.sqlite|wallet\\.dat|[^/]*\\.kdbx',
    'etc/(?:g?shadow-?|master\\.passwd|ssh/ssh_host_\\w+_key|ssl/private(?:/.*)?|kubernetes/admin\\.conf)',
    '(?<!^/(?:etc|usr|opt)/.*)(?![^/]*(?:cert|chain|pub|bundle|ca[._-]))[^/]+\\.(?:pem|ppk)',
    'proc/[^/]+/environ|run/secrets/.*',
  ],
  '$',
)

/** The kinds of file in which a project keeps its own secrets. */
export const holdsSecrets = (path: string): boolean =>
  /(?:^|[\\/])(?:\.env(?:\.(?!example|sample|template|dist|defaults)[\w.-]+)?|id_(?:rsa|dsa|ecdsa|ed25519)|[^\\/]+\.(?:key|p12|pfx))$/i.test(
    path,
  )

/** The project's own secrets may be read, since results are redacted. Those of the user and of other projects may not. */
export function isCredential(key: string, place: Place): boolean {
  if (key.endsWith(`/${CREDENTIALS_FILE}`) || (key.endsWith(`/${ENV_FILE}`) && isInDshState(key, place))) return true
  if (isInProject(key, place) || (startsUnknown(key) && holdsSecrets(key))) return false
  const folder = key.endsWith('*') ? key.slice(0, key.lastIndexOf('/')) : emptiedFolder(key)
  const stored = holdsSecrets(key) || CREDENTIAL_STORES.test(key) || (folder !== key && CREDENTIAL_STORES.test(folder))
  return stored && !isInTemp(key, place)
}

const MAX_DEPTH = 12

/** Whether a path is part of a worktree's files, short of all of them. */
export const isInside = (path: string, worktree: string, place: Place): boolean =>
  isBelow(emptiedFolder(path), worktree) && !covers(keyOf(worktree, place), place.keys.home)

/** A linked worktree's `.git` is a file that points into its repository. */
function isLinkedWorktree(folder: string, place: Place): boolean {
  const file = child(folder, '.git')
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false
    const target = readFileSync(file, 'utf8').replace('gitdir:', '').trim()
    return isBelow(keyOf(physical(target, folder, place.windows), place), `${place.keys.project}/.git/worktrees`)
  } catch {
    return false
  }
}

/** Whether a resolved path is inside another worktree of the workspace's repository. */
export function isInLinkedWorktree(path: string, place: Place): boolean {
  if (!isOnThisHost(path)) return false
  const names = path.split('/', MAX_DEPTH)
  const folders = names.map((_, depth) => names.slice(0, depth).join('/')).filter(Boolean)
  return folders.some((folder) => isInside(path, folder, place) && isLinkedWorktree(folder, place))
}
