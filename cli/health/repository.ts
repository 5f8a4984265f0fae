import { supremeCommand } from '../../lib/operator/command-line.ts'
import { type Remark, remarksOn, unreadFiles } from '../../lib/operator/repository.ts'
import type { ProfileSettings } from '../../lib/repository/items.ts'
import { type Repository, watchRepository } from '../../lib/repository/repository.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import { getOrSet } from '../../lib/values.ts'
import { REPOSITORY_FILE } from '../../lib/vocabulary.ts'
import { settingsOfProfile } from '../profile/policy.ts'
import type { Profile } from '../profile/read.ts'
import { type Answer, type Status, stopping, warn } from '../terminal/findings.ts'

const STATUSES: Record<Remark['kind'], Status> = { applies: 'pass', waits: 'warn', cannot: 'warn', breaks: 'fail' }

/** What of the file of a folder's project applies under these settings, what waits for trust, and what cannot apply. */
export function repositoryAnswers(
  home: string,
  folder: string,
  repository: Repository | undefined,
  settings: ProfileSettings,
): Answer[] {
  const remarks = repository ? remarksOn(repository, settings, (...words) => supremeCommand(home, ...words)) : []
  const unread = unreadFiles(folder, repository).map((file) =>
    warn(
      `${file} is not read.`,
      `A project has one policy file: ${REPOSITORY_FILE}, at the root of its main worktree.`,
    ),
  )
  return [...remarks.map(({ kind, text, fix }) => ({ status: STATUSES[kind], detail: text, fix })), ...unread]
}

const watches = new Map<string, () => Repository | undefined>()

/** The file of the present folder's project. It is read once, however many checks ask. */
export const repositoryHere = (home: string): Repository | undefined =>
  getOrSet(watches, home, () => watchRepository('.', supremeDir(home)))()

/** Those answers for a profile, in the present folder. Empty where the project has no such file. */
export function judgeRepository(profile: Profile): Answer[] {
  const { home } = profile
  const settings = settingsOfProfile(profile)
  const answers = settings ? repositoryAnswers(home, '.', repositoryHere(home), settings) : []
  return answers.map((answer) => (answer.status === 'fail' ? stopping(answer) : answer))
}
