import type { Inspection, Loss } from './inspection.ts'
import { contentIds } from './own-work.ts'
import type { Repository } from './repository.ts'

const MAX_COMMITS = 200

interface Commit {
  id: string
  /** The author's time, which a rebase keeps. */
  seconds: number
  name: string
}

/** The commits that `rev-list` gives for a range, oldest first. */
async function commitsIn(repository: Repository, range: readonly string[]): Promise<Commit[]> {
  const options = ['--reverse', '--topo-order', `--max-count=${MAX_COMMITS + 1}`, '--format=%at %h %s']
  const listing = await repository.git(['rev-list', ...options, ...range, '--'])
  return [...listing.matchAll(/^commit (\w+)\n(\d+) (\w+) (.*)$/gm)].map(([, id = '', seconds, short, subject]) => ({
    id,
    seconds: Number(seconds),
    name: `${short} "${subject}"`,
  }))
}

/** For each commit, the files in which it holds someone else's work. */
async function othersFiles(
  commits: readonly Commit[],
  repository: Repository,
  { own }: Inspection,
  isKept: (path: string, id: string) => boolean = () => false,
): Promise<string[][]> {
  const saved = new Set<string>()
  const made = new Set<string | undefined>()
  const madeFiles = new Set<string>()
  const files: string[][] = []
  for (const { id } of commits) {
    const differences = await repository.differences(['diff-tree', '-r', '-c', '--root', '--no-commit-id', id])
    for (const { path, before, after } of differences) {
      for (const earlier of before) if (!made.has(earlier)) saved.add(earlier)
      if (before.length === 0) madeFiles.add(path)
      made.add(after)
    }
    const isOwn = (path: string, contents: string): boolean =>
      own.ownsContents(path, contents, { saved, isTracked: !madeFiles.has(path), root: repository.root })
    const others = differences.filter(({ path, after }) => after && !isKept(path, after) && !isOwn(path, after))
    files.push(others.map(({ path }) => path))
  }
  return files
}

/** The commits of a range, but for those that the session made out of its own edits. */
export async function lostCommits(range: string[], repository: Repository, inspection: Inspection): Promise<Loss[]> {
  const commits = await commitsIn(repository, range)
  const isOthers = ({ seconds }: Commit): boolean => !inspection.own.wasRunningAt(seconds)
  let lost = commits.length > MAX_COMMITS ? commits : commits.filter(isOthers)
  if (lost.length === 0) {
    const files = await othersFiles(commits, repository, inspection)
    lost = commits.filter((_, at) => files[at]?.length)
  }
  return lost.toReversed().map(({ name }) => ({ kind: 'commit', name }))
}

/** Ends a range with every ref but the stash and the branches that are about to go. */
export const exceptOtherRefs = (branches: readonly string[]): string[] => [
  '--not',
  ...['refs/stash', ...branches.map((branch) => `refs/heads/${branch}`)].map((ref) => `--exclude=${ref}`),
  '--glob=refs/*',
]

/** What a stash holds that is neither the session's, nor on a branch, nor in the checkout as it is. */
export async function lostWithStash(stash: string, repository: Repository, inspection: Inspection): Promise<Loss[]> {
  const commits = await commitsIn(repository, [stash, `^${stash}^`, ...exceptOtherRefs([])])
  const isInCheckout = (path: string, id: string): boolean => contentIds(path).includes(id)
  const files = await othersFiles(commits, repository, inspection, isInCheckout)
  return files.flat().map((name) => ({ kind: 'stash', name }))
}
