import type { Redirection } from 'unbash'
import type { Call } from '../call.ts'
import type { Output } from '../scope.ts'
import type { Expander } from './bash-words.ts'

/** Judges what a command reads by redirection, and returns its standard input. */
export function redirectInput(words: Expander, redirects: readonly Redirection[], call: Call, stdin: Output): Output {
  let input = stdin
  const { scope } = call
  for (const redirect of redirects) {
    if (redirect.type === 'HereDoc') {
      input = redirect.body.parts ? words.parts(redirect.body.parts, scope) : [redirect.body.text]
    } else if (redirect.target && redirect.type === 'HereString') input = words.values(redirect.target, scope)
    else if (redirect.target && redirect.operator === '<') {
      const files = words.values(redirect.target, scope)
      call.touch('read', files)
      input = files[0] === undefined ? undefined : call.contentOf(files[0])
    }
  }
  return input
}

/** Judges what a command writes by redirection, and returns what is left of its output. */
export function redirectOutput(words: Expander, redirects: readonly Redirection[], call: Call, output: Output): Output {
  let remaining = output
  for (const redirect of redirects) {
    if (redirect.type !== 'Redirect' || !redirect.target || !redirect.operator.includes('>')) continue
    const isStdout = redirect.descriptor?.type !== 'FileDescriptor' || redirect.descriptor.value === 1
    for (const target of words.values(redirect.target, call.scope)) {
      const socket = /^\/dev\/(?:tcp|udp)\/([^/]+)/.exec(target)?.[1]
      if (socket) call.sendsTo(socket)
      else if (redirect.operator !== '>&' || !/^\d*-?$/.test(target)) {
        call.save(target, isStdout ? output : undefined, redirect.operator.endsWith('>>') ? 'append' : 'write')
      }
    }
    if (isStdout) remaining = []
  }
  return remaining
}
