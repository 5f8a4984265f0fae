// The files in which a project keeps its secrets, and the secrets in one.
import { closeSync, constants, existsSync, fstatSync, openSync, readSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { holdsSecrets } from '../command-guard/paths/zones.ts'
import { CREDENTIALS_FILE } from '../dsh/home.ts'
import type { Secret } from './known.ts'
import { isEnvironmentName, kindOfName, type NameKind } from './names.ts'
import { isGenerated, secretsOfSetting } from './setting-secrets.ts'
import { innerSettings, type Setting, settingsIn } from './settings.ts'

const SECRET_FILES = [
  // .env.local    .env-prod    prod.env    docker.env.local    env.production    .envrc    .flaskenv    .dev.vars
  /^\.env(?:$|[ ._~-]|rc)|^_env$|\.env(?:$|\.(?!d\.ts|[cm]?[jt]s$))|^env\.(?:local|dev|prod|stag|list)[a-z]*$|^\.flaskenv$|^\.dev\.vars/,
  // secrets.yml    client_secret_1.json    credentials    .secrets    service-account.json    prod.tfvars    db.secret
  /(?:secret|credential|service.?account|adminsdk)[^.]*(?:\.\w+)?\.(?:ya?ml|json|toml|ini|conf|properties|txt)$/,
  /^\.?(?:secrets?|credentials)$|\.(?:secrets?|tfvars(?:\.json)?)$|^local\.settings\.json$|^(?:local|key|keystore)\.properties$/,
  // Logins
  /^[._](?:npmrc|pypirc|netrc|pgpass|git-credentials|vault-token|vault_pass|my\.cnf|yarnrc\.yml)$/,
  // Private keys
  /\.(?:pem|p8|ppk)$|(?:^|[_-])(?:rsa|ed25519|ecdsa)$|^id_\w+$|_key$/,
]
/** These hold much else, and perhaps code, so only what is plainly a secret is learned from them. */
const CONFIG_FILES = [
  // docker-compose.prod.yml    application-dev.properties    appsettings.json    database.yml
  /^(?:(?:docker-)?compose|application|appsettings|database)(?:[.-][\w.-]+)?\.(?:ya?ml|json|properties)$/,
  // env.sh    setenv.bat    secrets.py    local_settings.py    wp-config.php
  /^(?:(?:set.?)?env|\.?secrets?|credentials)\.(?:sh|fish|ps1|bat|cmd|py|php|json|ya?ml|txt)$|^local_settings\.py$|^wp-config\.php$/,
  /^(?:\.?mcp|auth)\.json$|\.tfstate$|kubeconfig/,
]

const anyOf = (patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'), 'i')
const SECRET_FILE = anyOf(SECRET_FILES)
const CONFIG_FILE = anyOf(CONFIG_FILES)
const TEMPLATE_FILE = /[._-](?:example|sample|template|dist|defaults|schema|tpl)(?:$|\.)/i

/** Docker keeps one secret in each file of such a folder, and others keep a `.env` file for each service. */
const SECRET_FOLDER = /^(?:\.?secrets|\.envs|\.env\.d|\.(?:local|staging|production))$/i
const LOOSE_FILE = /^\.?[\w-]+(?:\.(?:txt|ya?ml|json))?$/

/** Whether a file is one of the `.env` files, their kin or the private keys, by its name and its folder's. */
function isSecretFile(name: string, folderName: string): boolean {
  const isLoose =
    SECRET_FOLDER.test(folderName) && LOOSE_FILE.test(name) && !/^\.git|^(?:package|tsconfig)\b/.test(name)
  return (isLoose || SECRET_FILE.test(name) || holdsSecrets(name)) && !TEMPLATE_FILE.test(name)
}

const isConfigFile = (name: string) => CONFIG_FILE.test(name) && !TEMPLATE_FILE.test(name)

/** Whether secrets are learned from a file. */
export const isSource = (name: string, folderName: string): boolean =>
  isSecretFile(name, folderName) || isConfigFile(name)

export const isSecretPath = (path: string): boolean => isSecretFile(basename(path), basename(dirname(path)))

const MAX_FILE_BYTES = 1 << 20

/** The start of a plain file. Undefined for what cannot be read, and for a pipe, which would wait for a writer. */
export function readStart(path: string): Buffer | undefined {
  // Many paths that a command names are not there, and a failed `open` is slow.
  if (!existsSync(path)) return undefined
  let descriptor: number | undefined
  try {
    descriptor = openSync(path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0))
    const stats = fstatSync(descriptor)
    if (!stats.isFile()) return undefined
    const bytes = Buffer.allocUnsafe(Math.min(stats.size, MAX_FILE_BYTES))
    return bytes.subarray(0, readSync(descriptor, bytes))
  } catch {
    return undefined
  } finally {
    if (descriptor !== undefined) closeSync(descriptor)
  }
}

/** A file as a shell prints it and, if Windows PowerShell saved it as UTF-16, also as a program reads it. */
export function textsOf(bytes: Buffer): string[] {
  const printed = bytes.toString().replace(/^[\ufeff\ufffd]+|\0/g, '')
  return bytes[0] === 0xff ? [bytes.toString('utf16le', 2), printed] : [printed]
}

/** The secrets in a setting's value, and in the settings within it. */
function secretsOf({ name, value }: Setting, assumed?: NameKind): Secret[] {
  const named = (setting: Setting, kind?: NameKind) =>
    secretsOfSetting(setting.name, setting.value, kind).map((secret) => ({ value: secret, label: 'credential', name }))
  return [...named({ name, value }, assumed), ...innerSettings(value).flatMap((inner) => named(inner, 'plain'))]
}

const TRANSLATION = /[\\/](?:locales?|i18n|lang|translations|messages)[\\/](?:[\w-]+[\\/])?[\w-]+\.(?:json|ya?ml)$/i
const MANIFEST = /^apiVersion:/m

/** In a translation or a Kubernetes manifest, what stands after `password` or `secretKey` is a label or a name. */
const holdsMuchElse = (path: string, text: string) =>
  isSecretPath(path) ? TRANSLATION.test(path) || MANIFEST.test(text) : isConfigFile(basename(path))

/** Files whose passwords have no name of their own. */
const PASSWORD_FILES: [name: RegExp, password: RegExp][] = [
  [/pgpass$/, /^(?:[^:#\n]*:){4}(.+)/gm],
  [/netrc$/, /(?<!\S)password[ \t]+"?([^\s"]+)/g],
]

/** The secrets of a file that is made to hold them, other than those that have a shape of their own. */
export function secretsOfFile(path: string, text: string): Secret[] {
  const file = basename(path)
  const content = text.trim()
  if (holdsMuchElse(path, text))
    return settingsIn(text)
      .flatMap((setting) => secretsOf(setting, 'plain'))
      .filter(({ name = '', value }) => isGenerated(value) && kindOfName(name) !== 'hint')
  const password = PASSWORD_FILES.find(([name]) => name.test(file))?.[1]
  if (password)
    return [...content.matchAll(password)].flatMap(([, value = '']) => secretsOf({ name: 'password', value }))
  if (/^[^\s=]+=*$/.test(content) && !/^[{[#]/.test(content))
    return secretsOf({ name: file.replace(/\.txt$/, ''), value: content }, 'key')
  if (content.startsWith('-----')) return []
  const settings = settingsIn(text)
  // A password that is also the user's or the database's name would hide that name everywhere.
  const names = new Set(
    settings.flatMap(({ name, value }) =>
      /(?:name|user|db|database)$/i.test(name) && !/pass|pw|secret|token|key/i.test(name) && !isGenerated(value)
        ? value
        : [],
    ),
  )
  return settings.flatMap((setting) => {
    // In dsh's store, a key may have any name.
    const assumed = file === CREDENTIALS_FILE && isEnvironmentName(setting.name) ? 'key' : undefined
    return secretsOf(setting, assumed).filter(({ value }) => !names.has(value))
  })
}

/** A shell sets many variables that are long and random but no secret, so here the name must say so. */
export const secretsOfEnvironment = (variables: NodeJS.Dict<string>): Secret[] =>
  Object.entries(variables).flatMap(([name, value = '']) => (name === 'PWD' ? [] : secretsOf({ name, value }, 'plain')))
