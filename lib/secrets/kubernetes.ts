import type { Guided, SensitiveMatch } from './detector.ts'
import { secretsOfSetting } from './setting-secrets.ts'

const KIND = /Secret\b(?<=\bkind"?: ?["']?Secret)/y
/** Each `kind`, and each `data` or `stringData` with the lines below it. `kubectl` prints the kind after the data. */
const SECTION =
  /^[ -]{0,40}"?kind"?: ?["']?(\w+)|^([ ]{0,40})"?(data|stringData)"?:[ {]*\r?\n((?:\2 .*\r?\n?)+)|^---|^[ -]{0,40}"?apiVersion/gm
const ENTRY = /^ +"?([\w.-]+)"?: +["']?([^\s"',]{6,})["']?,?\r?$/gm

/** The entries of one Secret. A key in `data` says little, so whatever is not plainly a setting is taken for a secret. */
function entriesOf({ 0: whole, 3: field, 4: lines = '', index }: RegExpExecArray): SensitiveMatch[] {
  const offset = index + whole.length - lines.length
  return [...lines.matchAll(ENTRY)].flatMap((entry) => {
    const [line, name = '', written = ''] = entry
    const isEncoded = field === 'data'
    if (isEncoded && !/^(?:[A-Za-z\d+/]{4})*[A-Za-z\d+/]{2}[A-Za-z\d+/=]{2}$/.test(written)) return []
    const value = isEncoded ? Buffer.from(written, 'base64').toString().trim() : written
    const values = /\.(?:crt|pub)$/.test(name) ? [] : secretsOfSetting(name, value, 'hint')
    const start = offset + entry.index + line.lastIndexOf(written)
    return values.length > 0
      ? { kind: 'secret', label: 'credential', name, start, end: start + written.length, values }
      : []
  })
}

/** The values of Kubernetes Secrets, in YAML or in indented JSON. */
export const kubernetesSecrets: Guided = (text, { keywords }) => {
  const startsKind = (start: number) => {
    KIND.lastIndex = start
    return KIND.test(text)
  }
  if (!keywords.some(startsKind)) return []
  const found: SensitiveMatch[][] = []
  let isSecret = false
  let waiting: RegExpExecArray[] = []
  for (const section of text.matchAll(SECTION)) {
    const [, kind, , field] = section
    if (field) waiting.push(section)
    else isSecret = kind === 'Secret'
    if (isSecret) found.push(...waiting.map(entriesOf))
    if (isSecret || !field) waiting = []
  }
  return found.flat()
}
