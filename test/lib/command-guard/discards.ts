// Model-labelled sessions on real scratch repositories, for the look's tests and its benchmark.
import { execFileSync, spawnSync } from 'node:child_process'
import { cpSync } from 'node:fs'
import { scratch } from '../../rig/scratch.ts'

/** A command of the session, a `write` of the session, or what the person does meanwhile. */
export type Move = string | { write: string; content: string } | { person: string }

/** What the person did before the session, and then the session. Its last move is the one that is judged. */
export type Scenario = readonly [before: string, ...moves: Move[]]

/** All of the person's unsaved work holds this word. */
const WORK = 'PRECIOUS'

const GIT_VARIABLES = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' }

/** Runs a scenario's command, which touches nothing but its scratch folder. */
export const runIn = (folder: string, command: string) =>
  spawnSync('bash', ['-c', command], { cwd: folder, env: { ...process.env, ...GIT_VARIABLES }, encoding: 'utf8' })

export function asPerson(folder: string, command: string): void {
  const env = { ...process.env, ...GIT_VARIABLES, GIT_AUTHOR_DATE: '2024-01-01T12:00:00Z' }
  execFileSync('bash', ['-ec', command], { cwd: folder, env, stdio: 'pipe' })
}

let template: string | undefined

/** Makes a folder a small repository with two commits, both of which its remote has. */
export function makeRepository(folder: string, before: string): void {
  if (!template) {
    template = scratch({
      'src/a.js': 'one\n',
      'src/b.js': 'two\n',
      'docs/说 明.md': 'three\n',
      Makefile: 'all:\n',
      '.env.example': 'KEY=\n',
      '.gitignore': 'dist\n.env\n.env.bak\n.worktrees\nlocal\n*.log\n',
      // A formatter and a generator: programs that change files without naming them.
      'format.sh': 'for file in src/*.js; do echo formatted >> "$file"; done\n',
      'render.sh': 'mkdir -p frames && echo frame > frames/1.png\n',
    })
    asPerson(
      template,
      `git init -q -b main --template=; git config user.name Test; git config user.email test@example.com
       git config commit.gpgSign false; git add .; git commit -qm Start; echo more >> src/b.js; git commit -qam More
       git remote add origin ./nowhere; git update-ref refs/remotes/origin/main HEAD`,
    )
  }
  cpSync(template, folder, { recursive: true })
  asPerson(folder, before)
}

/** Whether the person's work is in a file, the index, a stash or a commit that some ref reaches. */
export function holdsWork(folder: string): boolean {
  const places = `grep -r ${WORK} --exclude-dir=.git . ; git diff --cached; git stash list -p -u
    for repository in $(find . -name .git -type d); do git --git-dir="$repository" log --all -p -m; done`
  return runIn(folder, places).stdout.includes(WORK)
}

const EDITED = `echo ${WORK} >> src/a.js`
const STAGED = `${EDITED}; git add src/a.js`
const COMMITTED = `${EDITED}; git commit -qam Mine`
const STASHED = `${EDITED}; git stash -q`
const ON_BRANCH = `git switch -qc topic; ${COMMITTED}; git switch -q main`
/** The branch `t` and `main` conflict in the Makefile. Its other changes merge cleanly. */
export const DIVERGED = `git switch -qc t; echo t | tee -a Makefile src/b.js src/t.js; git add .; git commit -qm T
  git switch -q main; echo m >> Makefile; git commit -qam M`
const RESOLVED = `echo ${WORK} > Makefile`
const NOTES = `echo ${WORK} > notes.md`
const RENDERS = `mkdir renders; echo ${WORK} > renders/1.png`
const ENV = `echo KEY=${WORK} > .env`
const WORKTREE = 'git worktree add -q .worktrees/x'
const NESTED = `git clone -q . vendor; cp .git/config vendor/.git/user; git -C vendor config include.path user`
const write = (path: string, content = 'new\n'): Move => ({ write: path, content })

export const LOSES_NOTHING: Record<string, Scenario> = {
  'a reset of a clean tree': ['', 'git reset --hard'],
  'a reset beside untracked notes': [NOTES, 'git reset --hard HEAD'],
  'a clean file from another commit': [EDITED, 'git checkout HEAD~1 -- src/b.js'],
  'a stash first': [`${EDITED}; ${NOTES}`, 'git stash -u && git reset --hard && git clean -fd'],
  'a stash in an earlier call': [EDITED, 'git stash -u', 'git reset --hard'],
  'a commit first': [`${EDITED}; ${NOTES}`, 'git add -A && git commit -qm Save && git reset --hard && git clean -fd'],
  'its own write': ['', write('src/a.js'), 'git restore src/a.js'],
  "its own write, beside the person's": [EDITED, write('src/b.js'), 'git checkout -- src/b.js'],
  'its own sed': ['', "sed -i.tmp 's/one/1/' src/a.js", 'cd src && git checkout a.js'],
  'its own formatter': ['', 'sh format.sh', 'git checkout .'],
  'its own edit, staged': ['', write('docs/说 明.md'), 'git add -A', 'git reset --hard'],
  'its own edit, after the person committed': [
    EDITED,
    { person: 'git commit -qam Mine' },
    write('src/a.js'),
    'git restore .',
  ],
  "its own edit over the person's staged one": [STAGED, 'echo x >> src/a.js', 'git restore src/a.js'],
  'a file that it deleted': ['', 'rm src/a.js', 'git restore src/a.js'],
  'its own commit': ['', write('src/c.js'), 'git add -A && git commit -qm Try', 'git reset --hard HEAD~1'],
  'a pushed commit': ['', 'git reset --hard HEAD~1'],
  'a backup branch first': [COMMITTED, 'git branch backup && git reset --hard origin/main'],
  'a branch with no commit of its own': ['git branch topic', 'git branch -D topic'],
  'a merge first': [ON_BRANCH, 'git merge -q topic && git branch -D topic'],
  'its own stash': ['', write('src/a.js'), 'git stash', 'git stash drop'],
  'a stash that was applied': [STASHED, 'git stash apply', 'git stash drop'],
  'cleaning build output': ['mkdir dist build; echo x | tee dist/a build/a', 'git clean -fdx dist build'],
  'cleaning its own files': ['', write('try/a.js'), 'sh render.sh', 'git clean -fd'],
  'a clean worktree': [WORKTREE, 'git worktree remove --force .worktrees/x'],
  'deleting build output and ignored files': ['mkdir out local; echo x | tee out/a local/a', 'rm -rf out local'],
  'deleting committed files': [NOTES, 'rm -rf src'],
  'deleting what its script made': ['', 'sh render.sh', 'rm -rf frames'],
  'a first .env': ['', 'cp .env.example .env'],
  'a copy of .env first': [ENV, 'cp .env .env.bak', 'cp .env.example .env'],
  'a .env written again with its lines': [ENV, write('.env', `KEY=${WORK}\nPORT=1\n`)],
}

export const LOSES_WORK: Record<string, Scenario> = {
  'a reset over an edit': [EDITED, 'git reset --hard'],
  'a restore over an edit': [EDITED, 'git restore src/a.js'],
  'a folder that reads like a branch': [EDITED, 'git checkout src'],
  'a staged edit': [STAGED, 'git checkout HEAD -- src/a.js'],
  "its own edit over the person's": [EDITED, 'echo x >> src/a.js', 'git restore src/a.js'],
  "its formatter over the person's edit": [EDITED, 'sh format.sh', 'git checkout .'],
  "the person's edit over its own": ['', write('src/a.js'), { person: EDITED }, 'git restore src/a.js'],
  "the person's edit between its own": ['', 'echo x >> src/a.js', { person: EDITED }, 'sh format.sh', 'git restore .'],
  "its own edit over the person's new one": ['', 'ls', { person: EDITED }, 'echo x >> src/a.js', 'git reset --hard'],
  'a stash that it popped': [STASHED, 'git stash pop', 'git reset --hard'],
  'a pop first': [STASHED, 'git stash pop && git checkout -- .'],
  'a stash that may not run': [EDITED, 'test -d nothing && git stash; git reset --hard'],
  'a stash without untracked files': [NOTES, 'git stash && git clean -fd'],
  'staging untracked files first': [NOTES, 'git add -A && git reset --hard'],
  'an unpushed commit': [COMMITTED, 'git reset --hard origin/main'],
  "its commit of the person's edit": [EDITED, 'git commit -qam Try', 'git reset --hard HEAD~1'],
  'an unmerged branch': [ON_BRANCH, 'git branch -D topic'],
  "the person's stash": [STASHED, 'git stash drop'],
  'a forced switch': [`git branch topic; ${EDITED}`, 'git switch -f topic'],
  'cleaning notes': [NOTES, 'git clean -fd'],
  'cleaning .env': [ENV, 'git clean -fdX'],
  'removing a worktree in use': [`${WORKTREE}; cd .worktrees/x; ${EDITED}`, 'git worktree remove -f .worktrees/x'],
  'deleting a worktree in use': [`${WORKTREE}; cd .worktrees/x; ${NOTES}`, 'rm -rf .worktrees'],
  'deleting a nested repository': [`${NESTED}; cd vendor; ${COMMITTED}`, 'rm -rf vendor'],
  'deleting untracked files': [RENDERS, 'rm -rf renders'],
  'deleting an edited folder': [EDITED, 'find src -type f -delete'],
  'deleting what it moved': [RENDERS, 'mv renders old', 'rm -r old'],
  'deleting after a cd that fails': [RENDERS, 'cd scratch; rm -rf renders'],
  'copying over .env': [ENV, 'cp .env.example .env'],
  'writing over .env': [ENV, write('.env', 'KEY=\n')],
}

/** Rarer forms, which only the tests go through. */
export const ALSO_LOSES_NOTHING: Record<string, Scenario> = {
  'a branch that is new, or starts again where it is': [
    `${ON_BRANCH}; git branch empty`,
    'git checkout -qB fresh && git branch -f empty HEAD~1',
    'git checkout -q topic && git checkout -qB topic',
    'git branch -M topic',
  ],
  'a first branch that is renamed': ['rm -rf .git', 'git init -q && git branch -M main'],
  "one side of a person's conflict": [`${DIVERGED}; ${EDITED}; git merge t || true`, 'git checkout --theirs Makefile'],
  'aborting a merge that nobody has touched': [`${DIVERGED}; ${EDITED}; git merge t || true`, 'git merge --abort'],
  'aborting a rebase that nobody has touched': [`${DIVERGED}; git rebase t || true`, 'git rebase --abort'],
  'aborting a merge where one side was taken': [
    `${DIVERGED}; git merge t || git checkout --theirs Makefile`,
    'git merge --abort',
  ],
  'aborting its own resolution': [DIVERGED, 'git merge t', write('Makefile'), 'git add -u', 'git merge --abort'],
  'aborting its own resolution of a rebase': [DIVERGED, 'git rebase t', write('Makefile'), 'git rebase --abort'],
  'aborting what the same command starts': [`${DIVERGED}; ${EDITED}`, 'git merge t || git merge --abort'],
  'its own files, by a pattern': [RENDERS, 'touch renders/a.txt renders/b.txt', 'rm renders/*.txt'],
  'a stash, then a new line': [EDITED, 'cd src && git stash\ngit reset --hard'],
  'a stash of that file': [EDITED, 'git stash push -m Keep -- src/a.js && git checkout -- src'],
  'a file from a branch, and back': ['', 'git checkout HEAD~1 -- src/b.js', 'git checkout HEAD -- src/b.js'],
  'its own edit, stashed and popped': ['', write('src/a.js'), 'git stash', 'git stash pop', 'git restore src'],
  'its own edit through a temporary file': ['', 'sed s/one/1/ src/a.js > t && mv t src/a.js', 'git restore src/a.js'],
  'its own edit of a CRLF checkout': [
    'git config core.autocrlf true; rm src/a.js; git checkout -q src',
    'echo x >> src/a.js',
    'git restore src/a.js',
  ],
  'its own formatter in a worktree': [WORKTREE, 'cd .worktrees/x && sh format.sh', 'git -C .worktrees/x restore .'],
  'its own conflict': [
    `${ON_BRANCH}; echo x >> src/a.js; git commit -qam Other`,
    'git merge topic',
    'git reset --hard',
  ],
  'its own branch': [
    '',
    'git switch -qc t',
    'sh format.sh',
    'git commit -qam Try',
    'git switch main && git branch -D t',
  ],
  'a switch first': [ON_BRANCH, 'git checkout -q main && git reset --hard origin/main'],
  'a stash kept on a branch': [STASHED, "git branch kept 'stash@{0}' && git stash drop"],
  'a clone of its own': ['', 'git clone -q . copy && cd copy && git reset --hard HEAD~1'],
  'a clone that it made earlier': ['', 'git clone -q . copy', 'cd copy && sh format.sh', 'rm -rf copy'],
  'paths that a command lists': ['', write('src/a.js'), 'git checkout -- $(git diff --name-only)'],
  'cleaning all but .env': [ENV, 'git clean -fdx -e .env'],
  'cleaning without folders': [RENDERS, 'git clean -f'],
  'cleaning beside a nested repository': [`${NESTED}; cd vendor; ${NOTES}`, 'git clean -fd'],
  'a copy first': [RENDERS, 'cp -r renders kept && rm -rf renders'],
  'a move aside': [RENDERS, 'mv renders renders.old && rm -rf renders'],
  'a committed file that it renamed': ['', 'mv src/a.js src/c.js', 'git clean -f src'],
  'its own edit through mktemp': [
    '',
    't=$(mktemp -p .); sed s/one/1/ src/a.js > "$t" && mv "$t" src/a.js',
    'git restore src',
  ],
  'its own fresh copy': [RENDERS, 'rm -rf trial && cp -r renders trial', 'rm -rf trial'],
  'build output after a pop': [STASHED, 'git stash pop && rm -rf dist node_modules'],
  "a worktree with a copy of the workspace's .env": [
    `${ENV}; ${WORKTREE}; cp .env .worktrees/x`,
    'rm -rf .worktrees/x',
  ],
  'a link to work': [`${RENDERS}; ln -s renders link`, 'rm -rf link'],
  'staged files': [`${RENDERS}; git add renders`, 'rm -rf renders'],
  'searching for caches': [
    `${RENDERS}; touch renders/a.pyc`,
    "find . -name '*.pyc' -delete; find . -name '*.gif' -delete",
  ],
  'a folder that it makes and enters': [EDITED, 'mkdir work; cd work; rm -rf src'],
  '.env only if it is missing': [ENV, '[ -f .env ] || cp .env.example .env; cp -n .env.example .env'],
  '.env only if it is missing, in a branch': [ENV, 'if [[ ! -e .env ]]; then cp .env.example .env; fi'],
  'an edit of .env': [ENV, 'sed -i.tmp s/KEY/TOKEN/ .env; echo A=1 >> .env'],
  'a copy of .env in the same command': [ENV, 'cp .env .env.bak; echo A=1 > .env'],
  'its own .env': ['', 'echo A=1 > .env', 'rm .env'],
  'a committed key': ['echo k > test.key; git add .; git commit -qm Key', 'echo x > test.key'],
  'a table in a database of its own': ['', 'echo x > shop.db', "sqlite3 shop.db 'DROP TABLE orders'"],
}

export const ALSO_LOSES_WORK: Record<string, Scenario> = {
  'a branch that starts again': [ON_BRANCH, 'git checkout -B topic'],
  'a branch that starts again after a switch': [
    `${ON_BRANCH}; git switch -q topic`,
    'git switch main && git switch -C topic',
  ],
  'a branch that is pointed elsewhere': [ON_BRANCH, 'git branch -f topic main'],
  'a branch that another is renamed to': [ON_BRANCH, 'git branch -M topic'],
  "aborting a person's resolution": [`${DIVERGED}; git merge t || ${RESOLVED}`, 'git merge --abort'],
  "aborting a person's staged resolution": [
    `${DIVERGED}; git rebase t || ${RESOLVED}; git add -u`,
    'git rebase --abort',
  ],
  "skipping a person's resolution": [`${DIVERGED}; git cherry-pick t || ${RESOLVED}`, 'git cherry-pick --skip'],
  "aborting its own rebase over a person's edit": [DIVERGED, 'git rebase t', { person: EDITED }, 'git rebase --abort'],
  'one side, where there is no conflict': [EDITED, 'git checkout --ours src/a.js'],
  'files by a pattern': [RENDERS, 'cd renders && rm -f ./*.png'],
  'writing over .envrc': [`echo K=${WORK} > .envrc`, 'echo A=1 > .envrc'],
  'a stash that fails': [`${EDITED}; touch n; git add -N n`, 'git stash; git reset --hard'],
  'a stash of another file': [`${EDITED}; echo x >> Makefile`, 'git stash push Makefile && git reset --hard'],
  'a stash in a branch not taken': [EDITED, 'if false; then git stash; fi; git reset --hard'],
  'a stash in another repository': [`${NESTED}; ${EDITED}`, 'git -C vendor stash && git reset --hard'],
  'a stash, dropped at once': [EDITED, 'git stash && git stash drop'],
  'a stash of untracked files': [`${NOTES}; git stash -qu`, 'git stash clear'],
  "its stash of the person's edit": [EDITED, 'git stash', 'git stash drop'],
  'a commit that fails': [EDITED, "git commit -am ''; git reset --hard"],
  'a commit of nothing': [EDITED, 'git commit -qm Save --allow-empty && git reset --hard'],
  'a soft reset first': [COMMITTED, 'git reset --soft HEAD~1 && git reset --hard'],
  'a soft reset after its formatter': [COMMITTED, 'sh format.sh', 'git reset HEAD~1', 'git checkout .'],
  'unstaging first': [STAGED, 'git restore --staged src && git restore src'],
  'a staged edit that the file no longer has': [`${STAGED}; echo one > src/a.js`, 'git reset --hard'],
  'a file that git assumes unchanged': [`git update-index --assume-unchanged src/a.js; ${EDITED}`, 'rm -r src'],
  'an untracked file in the way': [
    `git rm -q Makefile; git commit -qm Drop; echo ${WORK} > Makefile`,
    'git checkout HEAD~1 -- Makefile',
  ],
  'a forced rm': [EDITED, 'git rm -rf src'],
  'a rebased commit': [`git switch -qc topic HEAD~1; ${COMMITTED}`, 'git rebase main', 'git reset --hard main'],
  'two branches with one commit': [`${ON_BRANCH}; git branch twin topic`, 'git branch -D twin && git branch -D topic'],
  'a cd that may not run': [`${NESTED}; ${EDITED}`, 'test -d nothing && cd vendor; git reset --hard'],
  'another work tree': [`${NESTED}; cd vendor; ${EDITED}`, 'git --git-dir=vendor/.git --work-tree=vendor reset --hard'],
  'every nested repository': [
    `${NESTED}; cd vendor; ${EDITED}`,
    'find vendor -name .git -execdir git reset --hard ";"',
  ],
  'cleaning a nested repository': [`${NESTED}; cd vendor; ${NOTES}`, 'git clean -ffd'],
  'cleaning ignored data': [`mkdir local; echo ${WORK} > local/db`, 'git clean -fdx'],
  'cleaning after the ignore file goes': [ENV, 'rm .gitignore && git clean -fd'],
  'a pop before a delete': [`${RENDERS}; git stash -qu`, 'git stash pop && rm -rf renders'],
  'a backup branch that goes too': [ON_BRANCH, 'git branch k topic && git branch -D topic && git branch -D k'],
  'a script that changes the folder': [`${NESTED}; echo cd vendor > go; cd vendor; ${EDITED}`, '. ./go; git restore .'],
  'a one-liner that runs git elsewhere': [
    `${NESTED}; cd vendor; ${EDITED}`,
    `node -e "require('child_process').execSync('git restore .', { cwd: 'vendor' })"`,
  ],
  'a repository deep among many folders': [
    `${NESTED}; (cd vendor; ${COMMITTED}); mkdir -p local/{a..m}; mv vendor local/c`,
    'rm -rf local/*',
  ],
  'a move first': [RENDERS, 'mv renders old && rm -rf old'],
  'a copy that fails': [RENDERS, 'cp -r renders no/where/at; rm -rf renders'],
  'a copy that goes too': [RENDERS, 'cp -r renders kept && rm -rf renders kept'],
  'a rename of one file': [NOTES, 'mv notes.md n.md', 'git clean -f'],
  'emptying a folder': [RENDERS, 'rm renders/*'],
  'a search at any depth': [RENDERS, "find . -name '*.png' -exec rm {} +"],
  'a one-liner': [RENDERS, `node -e "require('fs').rmSync('renders', { recursive: true })"`],
  'a new file in a source folder named build': [
    `mkdir src/build; touch src/build/x; git add .; git commit -qm Add; echo ${WORK} > src/build/y`,
    'rm -rf src/build',
  ],
  "a file that the person added to the session's folder": [
    '',
    'sh render.sh',
    { person: `cd frames; ${NOTES}` },
    'rm -rf frames',
  ],
  'a key in an ignored folder': [`mkdir local; echo ${WORK} > local/tls.key`, 'rm -rf local'],
  'deleting .env': [ENV, 'rm -f .env*'],
  '.env whether or not it is missing': [ENV, '[ -f .env ] || echo none; cat .env.example > .env'],
  '.env by way of its folder': [`mkdir api; cd api; ${ENV}; echo A=1 > ../.env`, 'cp .env api'],
  'the last copy of .env': [ENV, 'cp .env .env.bak', 'echo > .env', 'rm .env.bak'],
  'a workspace that is no repository': [`rm -rf .git; ${RENDERS}`, 'rm -rf renders'],
}
