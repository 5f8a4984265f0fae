import assert from 'node:assert/strict'
import { relative } from 'node:path'
import { test } from 'node:test'
import { isUnknown, judgeCommand, placeOf } from '../../../lib/command-guard/index.ts'
import { folderAfter } from '../../../lib/command-guard/shell-folder.ts'
import { scratch } from '../../rig/scratch.ts'

const workspace = scratch({ 'src/lib/a': '', 'enter.sh': 'cd ..\n', 'settings.sh': 'A=$(cd .. && pwd)\n' })
const place = placeOf({ workspace, home: scratch() })

const after = (command, succeeded = true, shell: 'bash' | 'pwsh' = 'bash', cwd = place.workspace) =>
  folderAfter({ command, shell, succeeded }, place, cwd)

test('a shell is where its last sure cd took it', () => {
  for (const [command, expected, succeeded] of [
    ['cd src; cd lib', 'src/lib'],
    ['cd src && npm test', 'src', false],
    ['make && cd src', 'src'],
    ['cd src || exit 1', 'src'],
    ['(cd src && make); bash -c "cd src"', ''],
    ['pushd src; make; popd', ''],
    ['cd nowhere', '', false],
    ['source settings.sh; eval "$(pyenv init -)"', ''],
  ] as const) {
    assert.equal(relative(workspace, after(command, succeeded)), expected, command)
  }
})

test('where the folder cannot be known, a relative delete asks until a cd to an absolute path', () => {
  for (const [command, succeeded, shell] of [
    ['cd "$TARGET"'],
    ['cd "$(mktemp -d)"'],
    ['cd s*'],
    ['cd -'],
    ['make && cd src', false],
    ['make && cd src; ls'],
    ['make || cd src'],
    ['if make; then cd src; fi'],
    ['while make; do cd ..; done'],
    ['cd src; cd nowhere', false],
    ['cd nowhere; cd ..'],
    ['source enter.sh'],
    ['. "$SCRIPT"'],
    ['eval "$NEXT"'],
    ['ssh build-host'],
    ['if ($ok) { Set-Location src }', true, 'pwsh'],
  ] as const) {
    const folder = after(command, succeeded, shell)
    assert.ok(isUnknown(folder), command)
    assert.equal(judgeCommand('rm -rf old', 'bash', place, folder).stop?.rule, 'unresolved-target', command)
    assert.equal(after(`cd ${workspace}`, true, 'bash', folder), place.workspace)
  }
})
