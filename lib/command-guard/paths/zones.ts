import { readFileSync, statSync } from 'node:fs'
import { CREDENTIALS_FILE, ENV_FILE } from '../../dsh/home.ts'
import { projectOf } from '../../project.ts'
import { startsUnknown } from '../words.ts'
import { keyOf, type Place } from './place.ts'
import { child, isOnThisHost, parentOf, physical } from './resolve.ts'
import { covers, emptiedFolder, isBelow, isWithin, reaches } from './wildcards.ts'

// Each test takes a resolved path in the form that `keyOf` gives. It may hold wildcards.

const anyOf = (before: string, alternatives: readonly RegExp[], after: string): RegExp =>
  new RegExp(`${before}(?:${alternatives.map(({ source }) => source).join('|')})${after}`, 'i')

const SYSTEM_FOLDERS = [
  // /etc, and /private/etc on macOS
  /\/(?:private\/)?(?:bin|boot|dev|etc|lib|lib32|lib64|opt|proc|root|run|sbin|srv|sys|usr|var)/,
  /\/(?:System|Library|Applications)/,
  // C:/Windows, and /mnt/c/Windows in WSL
  /(?:[a-z]:|\/mnt\/[a-z])\/(?:Windows|Program Files|Program Files \(x86\)|ProgramData)/,
]
const SYSTEM_FOLDER = anyOf('^', SYSTEM_FOLDERS, '(?:/(?:bin|sbin|lib|lib64|local|share|System32))?$')
const IN_SYSTEM_FOLDER = anyOf('^', SYSTEM_FOLDERS, '(?:/|$)')

export const isSystemFolder = (key: string): boolean => SYSTEM_FOLDER.test(key)
export const isInSystemFolder = (key: string): boolean => IN_SYSTEM_FOLDER.test(key)

export const isSomeonesHome = (key: string): boolean =>
  /^(?:[a-z]:|\/mnt\/[a-z])?\/(?:home|users)(?:\/[^/]+)?$/i.test(key)

const SINK =
  /^(?:\/dev\/(?:null|zero|full|tty|console|std(?:in|out|err)|u?random|clipboard|(?:fd|pts)\/\d+)|\/proc\/\w+\/fd\/\d+)$/

/** Writing to these loses nothing: `/dev/null`, `/dev/fd/2`, `/proc/self/fd/1`. */
export const isSink = (word: string): boolean => SINK.test(word)

const DISKS = [
  // /dev/sda1, /dev/nvme0n1, /dev/rdisk2
  /\/dev\/(?:[shv]d[a-z*]|xvd|nvme|mmcblk|r?disk|md\d|dm-|loop\d|k?mem$)/,
  // /dev/mapper/root, /dev/vg0/data
  /\/dev\/(?!null|std|shm|fd|pts|tcp|udp|mqueue)[\w-]+\/./,
  // \\.\PhysicalDrive0, \\.\C:
  /[\\/]{2}\.[\\/](?:PhysicalDrive|[a-z]:$)/,
]
const DISK = anyOf('^', DISKS, '')

export const isDisk = (word: string): boolean => DISK.test(word)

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

const CREDENTIAL_FILES = `
  .netrc _netrc .git-credentials .npmrc .yarnrc.yml .pypirc .pgpass postgresql/pgpass.conf .my.cnf .mylogin.cnf .s3cfg
  .boto .vault-token .databrickscfg .docker/config.json .kube .kube/config .config/hub .config/rclone/rclone.conf
  NuGet/NuGet.Config .gradle/gradle.properties .m2/settings.xml .m2/settings-security.xml .composer/auth.json
  .codex/auth.json .huggingface/token .cache/huggingface/token logins.json key3.db key4.db cookies.sqlite wallet.dat
  Default/Cookies Default/Network/Cookies etc/master.passwd etc/kubernetes/admin.conf
`

/** How the path of a credential ends. A folder counts too where copying or searching it would expose the secrets. */
const CREDENTIAL_ENDINGS = [
  new RegExp(CREDENTIAL_FILES.trim().replaceAll('.', '\\.').replace(/\s+/g, '|')),
  // .ssh/deploy, but not .ssh/deploy.pub or .ssh/config
  /\.ssh(?:\/(?!.*\.pub$|known_hosts|authorized_keys|allowed_signers|config).*)?/,
  // .aws/sso/cache/a.json, .gnupg/secring.gpg, but not .aws/config or .gnupg/gpg.conf
  /\.aws(?:\/(?:credentials|sso|cli).*)?|\.(?:azure|gnupg|password-store)(?:\/(?!.*\.conf$).*)?/,
  // .config/gcloud/access_tokens.db, .config/gh/hosts.yml
  /gcloud(?:\/[^/]*(?:credentials|tokens).*)?(?<=(?:\.config|Roaming)\/gcloud.*)|(?:\.config\/gh|GitHub CLI)(?:\/hosts\.yml)?/,
  // .cargo/credentials.toml, .secrets/prod
  /\.?credentials(?:\.(?:tfrc\.)?(?:json|toml|ya?ml|csv|db))?|\.secrets(?:\/.*)?/,
  // .config/sops/age/keys.txt, .oci/api.pem, .local/share/keyrings/login.keyring, Login Data, vault.kdbx
  /\.(?:config\/sops\/age\/.*|oci\/.*\.pem|local\/share\/keyrings.*)|Login Data|[^/]*\.kdbx/,
  // Library/Keychains/login.keychain-db, Microsoft/Vault, System32/config/SAM
  /Library\/Keychains.*|Microsoft\/(?:Credentials|Protect|Vault)(?:\/.*)?|System32\/config\/(?:SAM|SECURITY|SYSTEM)/,
  // etc/shadow, etc/ssh/ssh_host_rsa_key, etc/ssl/private/site, proc/1/environ, run/secrets/db
  /etc\/(?:g?shadow-?|ssh\/ssh_host_\w+_key|ssl\/private(?:\/.*)?)|proc\/[^/]+\/environ|run\/secrets\/.*/,
  // server.pem, but not fullchain.pem, or any below /etc, /usr or /opt
  /(?<!^\/(?:etc|usr|opt)\/.*)(?![^/]*(?:cert|chain|pub|bundle|ca[._-]))[^/]+\.(?:pem|ppk)/,
]
const CREDENTIAL_STORES = anyOf('/', CREDENTIAL_ENDINGS, '$')

const SECRET_FILE =
  /(?:^|[\\/])(?:\.env(?:\.(?!example|sample|template|dist|defaults)[\w.-]+)?|id_(?:rsa|dsa|ecdsa|ed25519)|[^\\/]+\.(?:key|p12|pfx))$/i

/** The files in which a project keeps its own secrets: `.env.local` but not `.env.example`, `id_rsa`, `tls.key`. */
export const holdsSecrets = (path: string): boolean => SECRET_FILE.test(path)

const OTHER_KEY_FILE =
  /\.(?:env|envrc|env[-_](?!example|sample|template)\w+|dev\.vars|jks|keystore|p8|ppk)$|_(?:key|rsa|ecdsa|ed25519)$|(?<!(?:cert|chain|pub|bundle|\bca)\w{0,8})\.pem$/i

/** The files that git is kept from and that nobody can write again: those, and `prod.env`, `.envrc`, `deploy_key`, `key.pem`. */
export const isKeyFile = (path: string): boolean => holdsSecrets(path) || OTHER_KEY_FILE.test(path)

/** The project's own secrets may be read, since results are redacted. Those of the user and of other projects may not. */
export function isCredential(key: string, place: Place): boolean {
  if (key.endsWith(`/${CREDENTIALS_FILE}`) || (key.endsWith(`/${ENV_FILE}`) && isInDshState(key, place))) return true
  if (isInProject(key, place) || (startsUnknown(key) && holdsSecrets(key))) return false
  const folder = key.endsWith('*') ? key.slice(0, key.lastIndexOf('/')) : emptiedFolder(key)
  const stored = holdsSecrets(key) || CREDENTIAL_STORES.test(key) || (folder !== key && CREDENTIAL_STORES.test(folder))
  return stored && !isInTemp(key, place)
}

const MAX_WORKTREE_DEPTH = 12

/** Whether a path names some of a worktree's files, but not all of them. */
export const isInWorktree = (path: string, worktree: string, place: Place): boolean =>
  isBelow(emptiedFolder(path), worktree) && !covers(keyOf(worktree, place), place.keys.home)

/** A linked worktree's `.git` is a file that points into its repository. */
function isLinkedWorktree(folder: string, place: Place): boolean {
  const file = child(folder, '.git')
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false
    const target = readFileSync(file, 'utf8').replace('gitdir:', '').trim()
    return isBelow(keyOf(physical(target, folder, place), place), `${place.keys.project}/.git/worktrees`)
  } catch {
    return false
  }
}

/** Whether a resolved path is inside another worktree of the workspace's repository. */
export function isInLinkedWorktree(path: string, place: Place): boolean {
  if (!isOnThisHost(path)) return false
  const names = path.split('/', MAX_WORKTREE_DEPTH)
  const folders = names.map((_, depth) => names.slice(0, depth).join('/')).filter(Boolean)
  return folders.some((folder) => isInWorktree(path, folder, place) && isLinkedWorktree(folder, place))
}

/** Whether a file is a `.env` or key of the workspace's own repository, in any of its worktrees. */
export function isProjectsSecret(path: string, place: Place): boolean {
  if (!isOnThisHost(path) || !holdsSecrets(path) || isInDshState(keyOf(path, place), place)) return false
  const project = projectOf(place.workspace)
  // Some people keep their whole home folder in git.
  return project === projectOf(parentOf(path)) && !covers(keyOf(physical(project, '/', place), place), place.keys.home)
}
