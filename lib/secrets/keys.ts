import { type Detector, findingAt, isPlaceholder, looksRandom, type SensitiveMatch } from './detector.ts'

const MAX_KEY_CHARS = 16_000
/** Room between two lines of a key, for a line number or a file name. */
const MAX_GAP = 200
const DASHES = '-----'
const BASE64_RUN = /[A-Za-z\d+/]{32,}={0,2}/g

/** A shorter run than a full line may be an identifier, in code that handles keys. */
const keyLinesIn = (body: string) =>
  [...body.matchAll(BASE64_RUN)].filter(([run]) => run.length >= 60 || looksRandom(run))

const keyAt = (start: number, end: number): SensitiveMatch => ({ kind: 'secret', label: 'private-key', start, end })

/** Output that was cut short has no footer; the key then ends where its lines stop following each other. */
function fromHeader({ 0: whole, 1: body = '', 2: footer, index }: RegExpExecArray): SensitiveMatch | undefined {
  let length = 0
  for (const line of keyLinesIn(body)) {
    if (line.index - length > MAX_GAP) break
    length = line.index + line[0].length
  }
  const afterKey = footer ? 0 : body.length - length
  return length === 0 ? undefined : keyAt(index, index + whole.length - afterKey)
}

/** The end of a key without its header, as `tail` or a read from an offset shows it. */
function fromFooter({ 0: footer, index }: RegExpExecArray, text: string): SensitiveMatch | undefined {
  const from = Math.max(0, index - MAX_KEY_CHARS, text.lastIndexOf(DASHES, index - DASHES.length))
  let start = index
  for (const line of keyLinesIn(text.slice(from, index)).reverse()) {
    if (start - (from + line.index + line[0].length) > MAX_GAP) break
    start = from + line.index
  }
  return start === index ? undefined : keyAt(start, index + footer.length)
}

const KEY_TYPE = String.raw`[A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?`
const BODY = `(?:[^-]|-(?!----)){0,${MAX_KEY_CHARS}}`

/** A header with its body and perhaps its footer, or a footer alone. */
export const privateKeys: Detector = {
  pattern: new RegExp(`-----(?:BEGIN ${KEY_TYPE}-----(${BODY})(-----END ${KEY_TYPE}-----)?|END ${KEY_TYPE}-----)`, 'g'),
  judge: (match, text) => (match[1] === undefined ? fromFooter(match, text) : fromHeader(match)),
}

/** Each vendor's prefix, and the shape of what follows it. Every prefix ends in one of `PREFIX_ENDS`. */
const VENDOR_KEYS: [label: string, prefix: string, rest: string][] = [
  ['github-token', 'gh[pousr]_|github_pat_', '\\w{30,}'],
  ['gitlab-token', 'gl(?:pat|ptt|rt|dt|cbt)-', '[\\w.-]{20,}'],
  ['aws-access-key', 'A[KS]IA', '[A-Z\\d]{16}\\b'],
  ['alibaba-access-key', 'LTAI', '[A-Za-z\\d]{12,24}\\b'],
  ['tencent-secret-id', 'AKID', '[A-Za-z\\d]{28,40}\\b'],
  ['google-api-key', 'AI', 'za[\\w-]{35}'],
  ['google-oauth-secret', 'GOCSPX-|ya29\\.', '[\\w.-]{24,}'],
  ['slack-token', 'xox[abeoprs]-|xapp-', '[\\w-]{20,}'],
  ['slack-webhook', 'hooks\\.slack\\.com/services/', '[\\w/]{30,}'],
  ['discord-webhook', 'discord\\.com/api/webhooks/', '\\d{15,20}/[\\w-]{50,}'],
  ['stripe-key', '[sr]k_(?:live|test)_|whsec_', '[A-Za-z\\d]{20,}'],
  ['model-api-key', 'sk-|gsk_|xai-|pplx-|nvapi-|r8_|hf_', '[\\w-]{28,}'],
  ['npm-token', 'npm_', '[A-Za-z\\d]{36}\\b'],
  ['pypi-token', 'pypi-', '[\\w-]{50,}'],
  ['docker-token', 'dckr_pat_', '[\\w-]{24,}'],
  ['sendgrid-key', 'SG\\.', '[\\w-]{20,24}\\.[\\w-]{39,}'],
  ['shopify-token', 'shp(?:at|ca|pa|ss)_', '[A-Za-z\\d]{32,}'],
  ['digitalocean-token', 'do[por]_v1_', '[a-f\\d]{64}'],
  ['vault-token', 'hv[sb]\\.', '[\\w-]{24,}'],
  ['age-key', 'AGE-SECRET-KEY-', '1[A-Z\\d]{50,}'],
  ['telegram-token', '\\d{8,10}:A', 'A[\\w-]{33}'],
  ['square-token', 'sq0(?:atp|csp)-', '[\\w-]{22,}'],
  [
    'service-token',
    'lin_api_|ntn_|sbp_|glsa_|PMAK-|ATATT3|figd_|rubygems_|sntry[su]_|tskey-|tvly-|pul-',
    '[\\w=-]{32,}',
  ],
  ['jwt', 'eyJ', '[\\w-]{10,}\\.ey[\\w-]{8,}\\.[\\w-]{16,}'],
]

/** Rare in ordinary text, so the scan looks for these and reads the prefix backwards from there. */
const PREFIX_ENDS = '[-_./ADIJ3]'

/** In escaped text a key can follow a letter, as in `\nsk-…` or `%3Dsk-…`, and so does Telegram's in a URL. */
const WORD_START = String.raw`(?:^|[^\w-]|\\[nrt]|%[\dA-F]{2}|/bot)`

const PREFIXES = VENDOR_KEYS.map(([, prefix]) => prefix)
const SHAPES = VENDOR_KEYS.map(([, prefix, rest]) => `(?<=${WORD_START}(${prefix}))${rest}`)

export const vendorKeys: Detector = {
  pattern: new RegExp(`${PREFIX_ENDS}(?=[\\w-]{8})(?<=${PREFIXES.join('|')})(?:${SHAPES.join('|')})`, 'g'),
  judge(match) {
    const [matched, ...prefixes] = match
    const [label] = VENDOR_KEYS[prefixes.findIndex(Boolean)] ?? []
    const body = matched.slice(1, 200)
    // Prefixes such as `sk-` also start CSS classes and package names, which are words with hyphens between.
    const isKey = (/^[A-Za-z\d]+$/.test(body) || looksRandom(body)) && !isPlaceholder(body)
    return label && isKey ? findingAt(match, 'secret', label, prefixes.join('') + matched.slice(1)) : undefined
  },
}
