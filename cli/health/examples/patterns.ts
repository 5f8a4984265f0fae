/** Texts made up to match a user's regular expression or glob. Each may be wrong, so the real matcher must judge it. */
import { type AST, RegExpParser } from '@eslint-community/regexpp'
import { expandBraces, isExclusion } from '../../../lib/match/glob.ts'

const MAX_EXAMPLES = 32
const MAX_REPEATS = 1000
/** The characters to try for a class, the most ordinary first. */
const CHARACTERS = [...'a 1x-/A_.=:,@+#%~\t']

/** Thins a long list evenly, so that its late alternatives are kept too. */
function few(texts: string[]): string[] {
  const unique = [...new Set(texts)]
  const share = MAX_EXAMPLES / unique.length
  return unique.filter((_, index) => Math.ceil((index + 1) * share) > Math.ceil(index * share))
}

function ofClass(node: AST.CharacterClass | AST.CharacterSet): string[] {
  const members = node.type === 'CharacterClass' ? node.elements : []
  const listed = members.flatMap((member) => (member.type === 'CharacterClassRange' ? member.min : member))
  const own = listed.flatMap((member) => (member.type === 'Character' ? String.fromCodePoint(member.value) : []))
  const isMember = new RegExp(node.raw)
  return [...CHARACTERS, ...own].filter((character) => isMember.test(character)).slice(0, 2)
}

const ofSequence = ({ elements }: AST.Alternative): string[] =>
  elements
    .map(examplesOf)
    .reduce((heads, tails) => few(heads.flatMap((head) => tails.map((tail) => head + tail))), [''])

function examplesOf(node: AST.Element | AST.Pattern): string[] {
  switch (node.type) {
    case 'Pattern':
    case 'Group':
    case 'CapturingGroup':
      return few(node.alternatives.flatMap(ofSequence))
    case 'Character':
      return [String.fromCodePoint(node.value)]
    case 'CharacterClass':
    case 'CharacterSet':
      return ofClass(node)
    case 'Quantifier': {
      const repeated = examplesOf(node.element).map((text) => text.repeat(Math.min(node.min || 1, MAX_REPEATS)))
      return node.min === 0 ? ['', ...repeated] : repeated
    }
    case 'Assertion':
      // What a lookaround asks for may be matched by the rest of the pattern, or may have to be added.
      return 'alternatives' in node && !node.negate ? ['', ...node.alternatives.flatMap(ofSequence)] : ['']
    case 'Backreference': {
      const earlier = [node.resolved].flat().filter(({ end }) => end <= node.start)
      return earlier.length > 0 ? earlier.flatMap(examplesOf) : ['']
    }
    default:
      return []
  }
}

export function regexExamples(source: string): string[] {
  const pattern = new RegExp(source)
  return examplesOf(new RegExpParser().parsePattern(source))
    .flatMap((text) => [text, `${text} example`, `example ${text}`])
    .filter((text) => pattern.test(text))
}

/** Brackets are left as they are, since they match themselves. A folder covers its contents, and a name any depth. */
export const pathExamples = (globs: readonly string[]): string[] =>
  globs
    .filter((glob) => !isExclusion(glob))
    .flatMap(expandBraces)
    .flatMap((glob) => ['example', 'x'].map((word) => glob.replace(/\*+/g, word).replaceAll('?', 'x')))
    .flatMap((path) => [path, `${path.replace(/[\\/]$/, '')}/example`, `example/${path}`, `~/${path}`])
