/** How a repository's file is spoken of, and `allow project`. */
import { existsSync, readFileSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Validator } from '../config-entries.ts'
import { realPath } from '../paths.ts'
import { checkoutOf, projectOf } from '../project.ts'
import { type Item, itemsOf, type Obstacle, type ProfileSettings, stateOf } from '../repository/items.ts'
import { type Repository, readRepository } from '../repository/repository.ts'
import { MAX_KIB } from '../repository/settings.ts'
import { setTrust, trustedProjects } from '../repository/trust.ts'
import { type Language, type Localized, say } from '../stop-message.ts'
import { expandHome } from '../store/locations.ts'
import { namesText } from '../text.ts'
import { REPOSITORY_FILE } from '../vocabulary.ts'
import type { AllowRequest, AllowResult } from './allow-request.ts'

const OBSTACLES: Record<Obstacle, Localized> = {
  denied: {
    en: 'a repository never lifts a denial of the profile, or self-protection',
    'zh-CN': '仓库不能解除配置档的拒绝规则或自我保护',
  },
  higher: { en: "the profile's own limit is lower", 'zh-CN': '配置档自身的上限更低' },
  'no-verifier': { en: 'supreme-verifier is off in the profile', 'zh-CN': '配置档未启用 supreme-verifier' },
  'no-commands': { en: 'supreme-verifier.allowCommands is false', 'zh-CN': 'supreme-verifier.allowCommands 为 false' },
  'no-knowledge': {
    en: 'supreme-memory-policy is off in the profile, or shows the model nothing',
    'zh-CN': '配置档未启用 supreme-memory-policy，或未向模型展示知识',
  },
}

const WORDING = {
  en: {
    broken: (place: string, cause: string) =>
      `${place}: ${cause} No tool call runs in this project until it is mended.`,
    applies: (file: string, names: string) => `${file} applies: ${names}.`,
    waits: (file: string, names: string) => `${file} is not trusted, so these wait: ${names}.`,
    changed: (file: string, names: string) => `${file} changed since it was trusted, so these wait: ${names}.`,
    cannot: (file: string, names: string, why: string) => `${file} cannot apply ${names}: ${why}.`,
    toTrust: (command: string) => `Read the file, and to trust it as it is, run: ${command}`,
  },
  'zh-CN': {
    broken: (place: string, cause: string) => `${place}：${cause} 修正之前，此项目中的工具调用均不会执行。`,
    applies: (file: string, names: string) => `${file} 已生效：${names}。`,
    waits: (file: string, names: string) => `${file} 尚未获得信任，以下各项暂不生效：${names}。`,
    changed: (file: string, names: string) => `${file} 在获得信任后有改动，以下各项暂不生效：${names}。`,
    cannot: (file: string, names: string, why: string) => `${file} 中的 ${names} 无法生效：${why}。`,
    toTrust: (command: string) => `请先阅读该文件；如需信任其当前内容，请运行：${command}`,
  },
}

export function brokenText({ file, problem }: Pick<Repository, 'file' | 'problem'>, language: Language): string {
  return WORDING[language].broken(problem?.line ? `${file}:${problem.line}` : file, problem?.cause ?? '')
}

export interface Remark {
  /** `breaks` means that work in the project cannot end well. */
  kind: 'applies' | 'waits' | 'cannot' | 'breaks'
  text: string
  fix?: string
}

const isRequiredCommand = (validator: Validator) => validator.required && 'command' in validator

/** What of a repository's file applies under a profile, what waits for trust, and what cannot apply there. */
export function remarksOn(
  repository: Repository,
  profile: ProfileSettings,
  command: AllowRequest['command'],
  language: Language = 'en',
): Remark[] {
  const { file, project, problem, trust } = repository
  if (problem) return [{ kind: 'breaks', text: brokenText(repository, language) }]
  const wording = WORDING[language]
  const items = itemsOf(repository, profile)
  const namesOf = (test: (item: Item) => boolean) => namesText(items.filter(test).map(({ name }) => name))
  const applying = namesOf((item) => stateOf(item, repository) === 'applies')
  const waiting = namesOf((item) => stateOf(item, repository) === 'waits')
  const { validators } = repository.settings['supreme-verifier']
  const remarks: Remark[] = []
  if (applying) remarks.push({ kind: 'applies', text: wording.applies(file, applying) })
  if (waiting) {
    const text = wording[trust === 'changed' ? 'changed' : 'waits'](file, waiting)
    remarks.push({ kind: 'waits', text, fix: wording.toTrust(command('allow', 'project', project)) })
  }
  for (const [obstacle, why] of Object.entries(OBSTACLES)) {
    const names = namesOf((item) => item.obstacle === obstacle)
    const breaks = obstacle === 'no-commands' && trust === 'trusted' && validators.some(isRequiredCommand)
    if (names) remarks.push({ kind: breaks ? 'breaks' : 'cannot', text: wording.cannot(file, names, why[language]) })
  }
  return remarks
}

const textOf = (file: string) => (statSync(file).size > MAX_KIB * 1024 ? undefined : readFileSync(file, 'utf8'))

/** Files that someone would take for the project's policy, and that are not read. */
export function unreadFiles(folder: string, repository: Repository | undefined): string[] {
  const project = projectOf(folder)
  const folders = new Set([project, checkoutOf(folder) ?? project, realPath(resolve(folder))])
  const isCopy = (file: string) => repository && !repository.problem && textOf(file) === textOf(repository.file)
  return [...folders]
    .flatMap((each) => [join(each, REPOSITORY_FILE), join(each, REPOSITORY_FILE.replace('.yml', '.yaml'))])
    .filter((file) => file !== repository?.file && statSync(file, { throwIfNoEntry: false })?.isFile() && !isCopy(file))
}

const isUnset = (value: unknown) => value === false || ['[]', '{}'].includes(JSON.stringify(value))

/** On one line, without the keys that were left to their defaults. */
const shown = (value: unknown) => JSON.stringify(value, (key, each) => (key && isUnset(each) ? undefined : each))

export function allowProject(operand: string, request: AllowRequest): AllowResult {
  const { workspace, stateDir, profiles, command, language = 'en' } = request
  const folder = resolve(workspace, expandHome(operand))
  if (!existsSync(folder))
    return {
      problem: say(request, { en: `${folder} does not exist.`, 'zh-CN': `${folder} 不存在。` }),
      fix: say(request, { en: "Give the project's folder.", 'zh-CN': '请给出项目的文件夹。' }),
    }
  const repository = readRepository(folder, stateDir)
  if (!repository) {
    const problem = say(request, {
      en: `There is no ${join(projectOf(folder), REPOSITORY_FILE)}, so there is nothing to trust.`,
      'zh-CN': `${join(projectOf(folder), REPOSITORY_FILE)} 不存在，因此没有可信任的内容。`,
    })
    return {
      problem,
      fix: say(request, {
        en: `Run this in the project, or name its folder: ${command('allow', 'project', 'DIR')}`,
        'zh-CN': `请在项目中运行，或给出其文件夹：${command('allow', 'project', 'DIR')}`,
      }),
    }
  }
  const { project, file, problem, sha256 } = repository
  if (problem)
    return {
      problem: brokenText(repository, language),
      fix: say(request, { en: 'Correct the file, then run this again.', 'zh-CN': '请修正该文件后重试。' }),
    }
  if (repository.trust !== 'trusted') setTrust(stateDir, project, sha256)

  const trusted: Repository = { ...repository, trust: 'trusted' }
  const items = profiles.flatMap((profile) => itemsOf(trusted, profile))
  const unlocked = new Map(
    items.flatMap((item) => (item.needsTrust && !item.obstacle ? [[item.name, item.value]] : [])),
  )
  const remarks = profiles.flatMap((profile) => remarksOn(trusted, profile, command, language))
  const obstacles = [...new Set(remarks.flatMap(({ kind, text }) => (kind === 'applies' ? [] : text)))]
  const lines = [
    say(request, {
      en: `Trusted ${file} as it is now. After any change to it, run this again.`,
      'zh-CN': `已信任 ${file} 的当前内容。文件改动后请重新运行此命令。`,
    }),
    ...(unlocked.size > 0
      ? [say(request, { en: 'These now apply too, with no restart:', 'zh-CN': '以下内容现已生效，无需重启：' })]
      : []),
    ...[...unlocked].map(([name, value]) => `  ${name}: ${shown(value)}`),
    ...obstacles,
  ]
  return {
    text: lines.join('\n'),
    json: { project, file, sha256, trusted: [...unlocked.keys()], notApplied: obstacles },
  }
}

/** Undefined unless `operand` is a folder of a trusted project. */
export function revokeProject(operand: string, request: AllowRequest): AllowResult | undefined {
  const { workspace, stateDir } = request
  const folder = resolve(workspace, expandHome(operand))
  // A project that has been deleted is named by its root.
  const project = existsSync(folder) ? projectOf(folder) : folder
  if (!trustedProjects(stateDir).has(project)) return undefined
  setTrust(stateDir, project)
  const text = say(request, {
    en: `${project} is no longer trusted. What its file only tightens still applies.`,
    'zh-CN': `已不再信任 ${project}。其文件中仅收紧限制的内容仍然生效。`,
  })
  return { text, json: { revoked: project } }
}

/** Each trusted project, and whether its file is still the one that was trusted. */
export function listProjects(request: Pick<AllowRequest, 'stateDir' | 'language'>) {
  const { stateDir } = request
  const json = [...trustedProjects(stateDir).keys()].map((project) => {
    const repository = readRepository(project, stateDir)
    const isCurrent = repository?.trust === 'trusted'
    return { project, isCurrent, settings: isCurrent ? repository.settings : null }
  })
  const lines = json.map(({ project, isCurrent }) =>
    isCurrent
      ? say(request, { en: `${project}: its policy file is trusted.`, 'zh-CN': `${project}：其策略文件已受信任。` })
      : say(request, {
          en: `${project}: its policy file changed since it was trusted.`,
          'zh-CN': `${project}：其策略文件在受信任后已被改动。`,
        }),
  )
  return { lines, json }
}
