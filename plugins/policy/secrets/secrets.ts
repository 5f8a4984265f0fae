import type { Context } from '@deepseek-ai/cordis'
import type { Place } from '../../../lib/command-guard/index.ts'
import { rootSession, type Session } from '../../../lib/dsh/session.ts'
import { webAppToken } from '../../../lib/dsh/web-app.ts'
import type { SensitiveMatch } from '../../../lib/secrets/detect.ts'
import type { Knowledge } from '../../../lib/secrets/knowledge.ts'
import { processKey, redact, type TagKey } from '../../../lib/secrets/redact.ts'
import { stateDir } from '../../../lib/store/locations.ts'
import { placeholderKey } from '../../../lib/store/placeholder-key.ts'
import { BoundedMap, getOrSet } from '../../../lib/values.ts'
import type { PolicyConfig } from '../config.ts'
import type { ConfigOf } from '../repositories.ts'
import { knowledgeByPlace, piiDetectors } from '../tools/scanner.ts'
import type { SiteOf } from '../tools/sites.ts'

export interface RedactOptions {
  /** Whose workspace's secrets to hide. Default: those of the folder that dsh runs in. */
  session?: Session | undefined
  /** Hides personal data too. */
  personal?: boolean
  /** Keeps only this many characters of the text. */
  length?: number
  /** For text that goes to the model: the files are checked first, and what is hidden stays hidden wherever it shows. */
  remember?: boolean
}

export interface Secrets {
  /** A child knows what the session that a person started does. */
  of(session: Session | undefined): Knowledge
  key: TagKey
  find(text: string, options?: RedactOptions): SensitiveMatch[]
  redact(text: string, options?: RedactOptions): string
}

/** Scanned beyond a cut, so that a secret lying across it is still recognised. */
const MARGIN_CHARS = 2000

const MAX_PROJECTS = 32

/** A session's workspace is the same for all its calls. */
const ANY_CALL = { name: '', arguments: {} }

export function openSecrets(ctx: Context, config: PolicyConfig, siteOf: SiteOf, configOf: ConfigOf): Secrets {
  // The token shows in a saved log of dsh's, and in the command line of the browser that it starts.
  const environment = () => ({ ...process.env, DSH_WEB_TOKEN: webAppToken(ctx) })
  const usual = knowledgeByPlace(config, environment)
  // By their text, so that the sessions of a project with settings of its own share what is known too.
  const others = new BoundedMap<string, typeof usual>(MAX_PROJECTS)
  // Finding a place takes a search of dsh's home, which a turn without calls is spared.
  const places = new WeakMap<object, Place>()
  function of(session: Session | undefined): Knowledge {
    const inForce = configOf(session)
    const root = session && rootSession(ctx, session)
    const place = getOrSet(places, root ?? places, () => siteOf(ANY_CALL, root).place)
    if (inForce.secrets === config.secrets) return usual(place)
    return getOrSet(others, JSON.stringify(inForce.secrets), () => knowledgeByPlace(inForce, environment))(place)
  }
  let homeKey: string | undefined
  const key = () => {
    homeKey ??= placeholderKey(stateDir()) ?? processKey()
    return homeKey
  }
  const personalData = piiDetectors(config)
  function find(text: string, { session, personal, remember, length = text.length }: RedactOptions = {}) {
    const knowledge = of(session)
    if (remember) knowledge.refresh()
    else knowledge.refreshWhenRested()
    const [start, others] = [text.slice(0, length + MARGIN_CHARS), personal ? personalData : []]
    const findings = remember ? knowledge.findAndRemember(start, others) : knowledge.find(start, others)
    return findings.filter((finding) => finding.start < length)
  }
  return {
    of,
    key,
    find,
    redact: (text, options) => redact(text.slice(0, options?.length), find(text, options), key).toWellFormed(),
  }
}
