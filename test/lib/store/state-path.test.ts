import assert from 'node:assert/strict'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { stateDir, statePath } from '../../../lib/store/locations.ts'

test("a configured path starts from the state folder, or with ~ from the user's home", () => {
  assert.deepEqual(['notes', '~/notes'].map(statePath), [join(stateDir(), 'notes'), join(homedir(), 'notes')])
})
