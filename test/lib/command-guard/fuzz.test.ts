import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { judgeCode, judgeCommand, judgePath } from '../../../lib/command-guard/index.ts'
import { LIMITS } from '../../../lib/command-guard/limits.ts'
import { PLACES, readCases } from './cases.ts'

const SHELLS = ['bash', 'pwsh', 'cmd'] as const
const DANGER = { bash: 'rm -rf ~/work', pwsh: 'Remove-Item D:\\Photos', cmd: 'rd /s /q D:\\Photos' }
const RUNS = { seed: 5, numRuns: 1500 }

const judge = (command, shell) => judgeCommand(command, shell, PLACES[shell === 'bash' ? 'bash' : 'pwsh'])

const fragment = fc.oneof(
  fc.constantFrom(...'\'"`\\$(){}[]<>|&;#@%^!*?~=,.:- \n'),
  fc.constantFrom(
    ...'$( ${ @( @{ <<E <# #> @" "@ if then fi for in do done case function foreach param :: .x -c rm find python cmd /c \ufdd0'.split(
      ' ',
    ),
  ),
  fc.string({ unit: 'binary', maxLength: 3 }),
)
const noise = fc.array(fragment, { maxLength: 30 }).map((fragments) => fragments.join(''))

/** A real case with a stretch replaced by noise. */
const mutant = fc
  .tuple(
    fc.constantFrom(...readCases().map(({ command }) => command)),
    fc.nat(),
    fc.nat(6),
    fc.array(fragment, { maxLength: 3 }),
  )
  .map(([command, at, length, added]) => {
    const cut = at % (command.length + 1)
    return command.slice(0, cut) + added.join('') + command.slice(cut + length)
  })

for (const shell of SHELLS) {
  test(`${shell}: no input makes the analysis fail`, () => {
    const property = fc.property(fc.oneof(noise, mutant), (command) => {
      const { stop, parts } = judge(command, shell)
      assert.notEqual(stop?.rule, 'too-complex', stop?.target)
      for (const { text, paths, effects } of parts) assert.ok(typeof text === 'string' && paths && effects)
    })
    fc.assert(property, RUNS)
  })

  test(`${shell}: nothing after a dangerous line hides it`, () => {
    fc.assert(
      fc.property(noise, (rest) => judge(`${DANGER[shell]}\n${rest}`, shell).stop !== undefined),
      RUNS,
    )
  })

  test(`${shell}: a command past the length limit asks`, () => {
    assert.equal(judge(`echo ${'a'.repeat(LIMITS.length)}`, shell).stop?.rule, 'too-complex')
  })
}

test('a broken line does not hide the dangerous one after it', () => {
  for (const shell of ['bash', 'pwsh'] as const) {
    for (const broken of ['echo "a', "echo 'a", 'echo $(a', 'if (', ') }', 'case x in', 'echo ${a', 'a | | b']) {
      assert.ok(judge(`${broken}\n${DANGER[shell]}`, shell).stop, `${shell}: ${broken}`)
    }
  }
})

test('nesting and expansion past their limits ask, however harmless the innermost command', () => {
  const nest = (open, close, depth = 300) => `${open.repeat(depth)}ls${close.repeat(depth)}`
  for (const [shell, command] of [
    ['bash', nest('echo $(', ')')],
    ['bash', nest('( ', ' )', 50_000)],
    ['bash', nest('echo "$(', '', 100_000)],
    ['bash', nest('if true; then ', '; fi')],
    ['pwsh', nest('cd a; ', '', 20_000)],
    ['bash', nest('sudo ', '')],
    ['bash', nest('eval ', '')],
    ['bash', `echo ${nest('${a:-', '}')}`],
    ['bash', `echo ${'{a,b}'.repeat(40)}`],
    ['bash', `a=x; ${'a=$a$a; '.repeat(60)}`],
    ['bash', nest('for i in 1 2 3 4 5 6 7 8 9; do ', '; done', 12)],
    ['bash', `python3 -c '${nest('(', ')')}'`],
    ['pwsh', nest('(', ')', 50_000)],
    ['pwsh', nest('"$(', ')"')],
    ['pwsh', `$a = 'x'; ${'$a = $a + $a; '.repeat(60)}`],
    ['cmd', nest('cmd /c ', '')],
  ]) {
    assert.equal(judge(command, shell).stop?.rule, 'too-complex', command.slice(0, 40))
  }
})

test('large ordinary input is within the limits', () => {
  assert.equal(judge(`cat > a.txt <<EOF\n${'rm -rf / is only text here\n'.repeat(30_000)}EOF`, 'bash').stop, undefined)
  assert.equal(judge(`@'\n${'rm C:\\ is only text here\n'.repeat(30_000)}'@ > a.txt`, 'pwsh').stop, undefined)
  for (const shell of SHELLS)
    assert.equal(judge(`${'git add a\n'.repeat(10_000)}${DANGER[shell]}`, shell).stop?.rule, 'delete-outside')
})

test('long runs of one token are judged to their end', () => {
  for (const [shell, start, unit, end] of [
    ['bash', "python3 -c 'x = ", 'a/', "1'"],
    ['bash', 'git push ', '@', ''],
    ['bash', 'cat /', '.ssh-', ''],
    ['pwsh', 'echo ', 'a,', 'a'],
    ['cmd', 'echo ', '%a', ''],
  ]) {
    assert.equal(
      judge(`${start}${unit.repeat(30_000)}${end}\n${DANGER[shell]}`, shell).stop?.rule,
      'delete-outside',
      start,
    )
  }
})

test('no input makes the path or code judges fail', () => {
  const property = fc.property(noise, fc.constantFrom(PLACES.bash, PLACES.pwsh), (text, place) => {
    assert.doesNotThrow(() => [judgeCode(text), judgePath(text, 'read', place), judgePath(text, 'write', place)])
  })
  fc.assert(property, RUNS)
})
