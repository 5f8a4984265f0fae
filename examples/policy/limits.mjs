// Tests what `supreme check` cannot see in a call: the caps, and that the tests are required. Run it from the root.
import assert from 'node:assert/strict'
import { execSync } from 'node:child_process'

const supreme = (words) => JSON.parse(execSync(`supreme ${words} --json`, { encoding: 'utf8' }))

const { settings } = supreme('compose').profiles[0].rows.find(({ id }) => id === 'supreme-policy')
const team = Object.fromEntries(settings.map(({ key, value }) => [key, value]))
assert.equal(team['budget.mode'], 'enforce')
assert.ok(team['budget.dailyUsd'] <= 10, "The team's daily budget is above $10, or gone.")
assert.ok(team['budget.monthlyUsd'] <= 100, "The team's monthly budget is above $100, or gone.")

const repository = supreme('allow list').projects.find(({ project }) => project === process.cwd())?.settings
assert.ok(repository, 'This project has no trusted file. Run: supreme allow project')
const requiresTests = ({ command, required }) => required && command === 'npm test'
assert.ok(repository['supreme-policy'].budget.dailyUsd <= 5, "The project's budget is above $5, or gone.")
assert.ok(repository['supreme-verifier'].validators.some(requiresTests), 'npm test is no longer required.')
