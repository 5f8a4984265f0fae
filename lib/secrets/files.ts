// The files in which a project keeps its secrets, and the secrets in one.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { holdsSecrets } from '../command-guard/paths/zones.ts'
import { CREDENTIALS_FILE } from '../dsh/home.ts'
import type { Secret } from './known.ts'
import { isEnvironmentName, kindOfName } from './names.ts'
import { secretsOfSetting, settingsIn } from './settings.ts'

const SECRET_FILES = [
  // .env.local    .env-prod    prod.env    docker.env.local    env.production    .envrc    .flaskenv    .dev.vars
  /^\.env(?:$|[._~-]|rc)|\.env(?:$|\.(?!d\.ts|[cm]?[jt]s$))|^env\.(?:local|dev|prod|stag)[a-z]*$|^\.flaskenv$|^\.dev\.vars/,
  // secrets.yml    client_secret_1.json    credentials    .secrets    service-account.json    prod.tfvars    db.secret
  /(?:secret|credential|service.?account|adminsdk)[^.]*(?:\.\w+)?\.(?:ya?ml|json|toml|ini|conf|properties|txt)$/,
  /^\.?(?:secrets?|credentials)$|\.(?:secrets?|tfvars(?:\.json)?)$|^(?:local\.settings|auth)\.json$|^(?:local|key|keystore)\.properties$/,
  // Logins
  /^[._](?:npmrc|pypirc|netrc|pgpass|git-credentials|vault-token|vault_pass|my\.cnf|yarnrc\.yml)$/,
  // Private keys
  /\.(?:pem|p8|ppk)$|(?:^|[_-])(?:rsa|ed25519|ecdsa)$|^id_\w+$|_key$/,
]
const SECRET_FILE = new RegExp(SECRET_FILES.map(({ source }) => source).join('|'), 'i')
const TEMPLATE_FILE = /[._-](?:example|sample|template|dist|defaults|schema|tpl)(?:$|\.)/i

/** Docker and its like keep one secret in each file of such a folder. */
const SECRET_FOLDER = /^\.?secrets$/i

/** Whether a file is one of the `.env` files, their kin or the private keys, by its name and its folder's. */
export function isSecretFile(name: string, folderName: string): boolean {
  const isLoose = SECRET_FOLDER.test(folderName) && /^[\w-]+(?:\.txt)?$/.test(name)
  return (isLoose || SECRET_FILE.test(name) || holdsSecrets(name)) && !TEMPLATE_FILE.test(name)
}

export const isSecretPath = (path: string): boolean => isSecretFile(basename(path), basename(dirname(path)))

const MAX_FILE_BYTES = 1 << 20

/** The start of a plain file. Undefined for what cannot be read, and for a pipe, which would wait for a writer. */
export function readStart(path: string): Buffer | undefined {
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

const named = (name: string, values: string[]): Secret[] =>
  values.map((value) => ({ value, label: 'credential', name }))

/** The secrets of a file that is made to hold them, other than those that have a shape of their own. */
export function secretsOfFile(path: string, text: string): Secret[] {
  const file = basename(path)
  const content = text.trim()
  if (file.endsWith('pgpass'))
    return [...content.matchAll(/^(?:[^:#\n]*:){4}(.+)/gm)].flatMap(([, value = '']) =>
      named(file, secretsOfSetting('password', value)),
    )
  if (/^[^\s=]+=*$/.test(content) && !/^[{[#]/.test(content))
    return named(file, secretsOfSetting(file.replace(/\.txt$/, ''), content, 'key'))
  if (content.startsWith('-----')) return []
  const settings = settingsIn(text)
  // A password that is also the user's or the database's name would hide that name everywhere.
  const names = new Set(
    settings.flatMap(({ name, value }) =>
      /(?:name|user|db|database)$/i.test(name) && kindOfName(name) !== 'password' && value.length < 32 ? value : [],
    ),
  )
  return settings.flatMap(({ name, value }) => {
    // In dsh's store, a key may have any name.
    const assumed = file === CREDENTIALS_FILE && isEnvironmentName(name) ? 'key' : undefined
    return named(name, secretsOfSetting(name, value, assumed)).filter((secret) => !names.has(secret.value))
  })
}

/** A shell sets many variables that are long and random but no secret, so here the name must say so. */
export const secretsOfEnvironment = (variables: NodeJS.Dict<string>): Secret[] =>
  Object.entries(variables).flatMap(([name, value = '']) =>
    name === 'PWD' ? [] : named(name, secretsOfSetting(name, value, 'plain')),
  )
