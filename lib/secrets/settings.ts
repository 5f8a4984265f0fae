// Reads names and values from a `.env` file, a shell script, YAML, JSON, TOML or an INI file, without telling which it is.

export interface Setting {
  name: string
  value: string
}

const BEFORE_NAME = [
  // A line that was commented out, but no remark
  String.raw`[#;]+[ \t]{0,8}(?=(?:export )?(?:[A-Z_\d]+=|[\w.]+ ?= ?\S+$))(?:export )?`,
  String.raw`(?:export|readonly|declare -x|set|SET)[ \t]+`,
  String.raw`\$[Ee]nv:|- `,
  // A registry, in `.npmrc`
  String.raw`//\S+?:`,
]
const SETTING = new RegExp(String.raw`^(?:${BEFORE_NAME.join('|')})?["']?([\w.-]+)["']?[ \t]*[=:][ \t]*(.*)`)
/** As csh, fish and cmd set a variable. */
const SPACED_SETTING = /^(?:setenv|setx|set -\w+) +(\w+) +(.*)/
const ADDRESS_LINE = /^[a-z]+:\/\//
const LIST_ITEM = /^(?:- +["']?|["'])([^\s"']+)["']?,?$/

/** The ways in which programs read what follows the `=`. They differ on quotes and on `#`. */
function readingsOf(written: string): string[] {
  const quoted = /^(["'`])(.*?)\1[,;]?(?:\s+#.*|# .*)?$/.exec(written)
  if (!quoted) return [written.replace(/\s#(?: .*|[A-Za-z ]*)$/, '').trimEnd(), written.replace(/\s#.*/, '').trimEnd()]
  const [, quote, value = ''] = quoted
  return quote === '"' ? [value, value.replace(/\\(["\\$])/g, '$1')] : [value]
}

/** Each line is read by itself, so that a stray quote cannot hide the lines after it. */
export function settingsIn(text: string): Setting[] {
  let open: { name: string; quote: string } | undefined
  let lastName = ''
  return text.split(/\r\n?|\n/).flatMap((padded): Setting[] => {
    const line = padded.trim()
    if (ADDRESS_LINE.test(line)) return [{ name: 'url', value: line }]
    const [, name, written = ''] = SETTING.exec(line) ?? SPACED_SETTING.exec(line) ?? []
    const continued = open && { name: open.name, value: line.replace(/["'`]$/, '') }
    if (open && line.endsWith(open.quote)) open = undefined
    // The last line of base64 may end in `=`.
    if (continued && (!name || /^=?["'`]?$/.test(written))) return /^#|^-----/.test(line) ? [] : [continued]
    if (!name) {
      // Such as JSON on one line, whose settings are all inner ones.
      if (/^[{[]/.test(line)) return innerSettings(line)
      const item = LIST_ITEM.exec(line)?.[1]
      return item ? [{ name: lastName, value: item }] : []
    }
    lastName = name
    const quote = /^(["'`])(?!.*\1)/.exec(written)?.[1]
    if (quote && !written.includes('-----')) open = { name, quote }
    else if (/^[A-Z][A-Z\d_]*$/.test(name)) open = undefined
    const values = new Set(quote ? [written.slice(1)] : readingsOf(written))
    return [...values].filter((value) => !value.startsWith('-----BEGIN')).map((value) => ({ name, value }))
  })
}

const INNER_SETTING =
  /(?<![\w.-])([\w.-]{2,64})(?:=|["'] ?: ?(?=["']))(?:"([^"]{6,200})"|'([^']{6,200})'|([^\s"';&,]{6,200}))/g

/** The settings within a value: a connection string, a query, a list of options, JSON. */
export const innerSettings = (value: string): Setting[] =>
  [...value.matchAll(INNER_SETTING)].map(([, name = '', double, single, bare = '']) => ({
    name,
    value: double ?? single ?? bare,
  }))
