import type { Scope, Values } from '../scope.ts'
import { SEPARATOR } from '../words.ts'
import type { Element, Word } from './powershell-syntax.ts'
import { variableKey } from './powershell-words.ts'

export const variablesOf = (words: Element): string[] =>
  words.flat().flatMap((piece) => (piece.kind === 'variable' ? variableKey(piece.text) : []))

const isSwitch = (word: Word): boolean => word.some((piece) => piece.kind === 'type' && /^switch$/i.test(piece.text))

/** Gives the parameters that a function declares their values from a call: by name, then by position. */
export function bindArguments(declared: Element, args: Values, scope: Scope): void {
  const switches = new Set(variablesOf(declared.filter(isSwitch)))
  const free = new Set(variablesOf(declared.filter((word) => !isSwitch(word))))
  const loose: string[] = []
  const bind = (name: string, value = ''): void => scope.set(name, value.split(SEPARATOR))
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? ''
    const name = word.startsWith('-') ? variableKey(word.slice(1)) : ''
    if (free.delete(name)) bind(name, args[++at])
    else if (!switches.has(name)) loose.push(word)
  }
  for (const [at, name] of [...free].slice(0, loose.length).entries()) bind(name, loose[at])
  scope.set('$args', args)
}
