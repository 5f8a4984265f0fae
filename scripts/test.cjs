// `npm test [-- FILE…]` runs the named test files, or all of them.
const { readdirSync } = require('node:fs')
const { availableParallelism } = require('node:os')
const { join } = require('node:path')
const { withDsh } = require('./with-dsh.cjs')

const given = process.argv.slice(2)
const all = readdirSync(join(__dirname, '../test'), { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.test.ts'))
  .map((file) => join('test', file))
const namesFiles = given.some((argument) => !argument.startsWith('-'))
// One more than the cores, since tests also wait.
const concurrency = `--test-concurrency=${Math.min(availableParallelism() + 1, 8)}`
withDsh(['--test', '--test-reporter=spec', concurrency, ...given, ...(namesFiles ? [] : all)])
