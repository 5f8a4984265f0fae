import { FileFault } from '../spend/file-fault.ts'
import { grantsFile, readGrantFile, revokeRoute } from '../spend/grants.ts'
import { type GrantInUse, limitsInForce } from '../spend/limits.ts'
import { grantsInUse, limitsOf, openSpendFiles, readStanding, type Standing } from '../spend/standing.ts'
import { say } from '../stop-message.ts'
import { isToken } from '../store/approvals.ts'
import { suggest } from '../text.ts'
import { type AllowFlags, type AllowRequest, type AllowResult, forExample } from './allow-request.ts'
import { allowRoute, configuredGrant, ROUTE_EXAMPLE } from './allow-route.ts'
import { allowToday } from './allow-today.ts'
import { changeApproval, openApprovals } from './approvals.ts'
import { describeLimit, FILE_ADVICE, formatAmount, limitText, suspendedText } from './limits.ts'
import { allowProject, listProjects, revokeProject } from './repository.ts'

function revoke(name: string, request: AllowRequest): AllowResult {
  if (isToken(name)) return changeApproval('revoke', name, request)
  const { grants, suspended } = readGrantFile(request.stateDir)
  const key = request.configs.map((config) => configuredGrant(name, config)).find(Boolean)
  if (!grants.has(name) && !suspended.has(name)) {
    const project = revokeProject(name, request)
    if (project) return project
    if (key)
      return {
        problem: say(request, { en: `${name} is granted in config.`, 'zh-CN': `${name} 是在配置中授权的。` }),
        fix: say(request, { en: `Take out ${key} where it is set.`, 'zh-CN': `请在设置 ${key} 的位置将其删除。` }),
      }
    return {
      problem: say(request, { en: `"${name}" has no grant.`, 'zh-CN': `“${name}”没有授权。` }),
      fix:
        grants.size > 0
          ? suggest(name, [...grants.keys()], request.language)
          : say(request, { en: 'No route has one.', 'zh-CN': '目前没有任何路由获得授权。' }),
    }
  }
  revokeRoute(request.stateDir, name)
  const effect = key
    ? say(request, { en: `It is still granted in config, by ${key}.`, 'zh-CN': `它仍由配置中的 ${key} 授权。` })
    : say(request, { en: 'It applies from the next request.', 'zh-CN': '自下一个请求起生效。' })
  return {
    text: say(request, { en: `Revoked ${name}. ${effect}`, 'zh-CN': `已撤销 ${name}。${effect}` }),
    json: { revoked: name },
  }
}

function grantLine(grant: GrantInUse, standing: Standing, request: AllowRequest): string {
  const name =
    grant.source === 'config'
      ? say(request, { en: `${grant.route} (in config)`, 'zh-CN': `${grant.route}（来自配置）` })
      : grant.route
  const limits = limitsInForce([grant], [], standing)
  if (limits.length === 0) return say(request, { en: `${name}: free.`, 'zh-CN': `${name}：免费。` })
  const shares = limits.map(({ unit, used, cap }) => `${formatAmount(unit, used)} / ${formatAmount(unit, cap)}`)
  return say(request, {
    en: `${name}: ${limits.map(describeLimit).join(', ')} used today.`,
    'zh-CN': `${name}：今日已用 ${shares.join('，')}。`,
  })
}

/** Grants, budgets, trusted projects and open tokens. */
function list(request: AllowRequest): AllowResult {
  const { stateDir, configs, language } = request
  const standing = readStanding(openSpendFiles(stateDir))
  const grants = grantsInUse(standing, configs)
  const budgets = limitsOf(standing, configs).filter(({ route }) => !route)
  const suspended = [...standing.suspended].map(([route, line]) => ({ route, file: grantsFile(stateDir), line }))
  const approvals = openApprovals(stateDir, language)
  const projects = listProjects(request)
  const again = say(request, { en: 'Grant or revoke it again.', 'zh-CN': '请重新授权或撤销。' })
  const lines = [
    ...(grants.length > 0
      ? grants.map((grant) => grantLine(grant, standing, request))
      : [say(request, { en: 'No route is granted.', 'zh-CN': '没有已授权的路由。' })]),
    ...suspended.map(({ route, file, line }) => `${say(request, suspendedText(route, file, line))} ${again}`),
    ...budgets.map((limit) => say(request, limitText(limit))),
    ...projects.lines,
    ...approvals.lines,
  ]
  return { text: lines.join('\n'), json: { grants, suspended, projects: projects.json, approvals: approvals.json } }
}

interface Action {
  operand?: string
  isOperandOptional?: true
  flags?: (keyof AllowFlags)[]
  run(operand: string, request: AllowRequest): AllowResult
}

const ACTIONS: Record<string, Action> = {
  route: { operand: 'PROVIDER/MODEL', flags: ['daily-usd', 'daily-tokens', 'free'], run: allowRoute },
  today: { flags: ['usd', 'tokens'], run: (_, request) => allowToday(request) },
  once: { operand: 'TOKEN', run: (token, request) => changeApproval('approve', token, request) },
  project: { operand: 'DIR', isOperandOptional: true, run: allowProject },
  revoke: { operand: 'PROVIDER/MODEL, TOKEN or DIR', run: revoke },
  list: { run: (_, request) => list(request) },
}

function usageProblem(name: string, action: Action, request: AllowRequest): string | undefined {
  const { operand, isOperandOptional, flags = [] } = action
  const given = request.words.length - 1
  if (given !== (operand ? 1 : 0) && !(isOperandOptional && given === 0))
    return operand
      ? say(request, {
          en: `"allow ${name}" takes one ${operand}.`,
          'zh-CN': `“allow ${name}”需要一个参数：${operand}。`,
        })
      : say(request, { en: `"allow ${name}" takes no argument.`, 'zh-CN': `“allow ${name}”不接受参数。` })
  const everyFlag = Object.values(ACTIONS).flatMap((each) => each.flags ?? [])
  const misplaced = everyFlag.find((flag) => request.flags[flag] !== undefined && !flags.includes(flag))
  return (
    misplaced &&
    say(request, { en: `"allow ${name}" takes no --${misplaced}.`, 'zh-CN': `“allow ${name}”不接受 --${misplaced}。` })
  )
}

function exampleOf(name: string, request: AllowRequest): string {
  if (name === 'route') return forExample(request, ...ROUTE_EXAMPLE)
  if (name === 'today') return forExample(request, 'allow', 'today', '--usd', '2')
  const command = request.command('allow', 'list')
  return say(request, { en: `See what is open: ${command}`, 'zh-CN': `查看当前的授权：${command}` })
}

export function allow(request: AllowRequest): AllowResult {
  const [name = '', operand = ''] = request.words
  const action = Object.hasOwn(ACTIONS, name) ? ACTIONS[name] : undefined
  if (!action)
    return {
      problem: name
        ? say(request, { en: `Unknown action "${name}".`, 'zh-CN': `未知操作“${name}”。` })
        : say(request, { en: 'Say what to allow.', 'zh-CN': '请说明要放行什么。' }),
      fix: suggest(name, Object.keys(ACTIONS), request.language),
    }
  const problem = usageProblem(name, action, request)
  if (problem) return { problem, fix: exampleOf(name, request) }
  try {
    return action.run(operand, request)
  } catch (error) {
    if (!(error instanceof FileFault)) throw error
    return {
      problem: say(request, {
        en: `A file of grants or spend cannot be read (${error.message}), so paid models are refused.`,
        'zh-CN': `无法读取授权或花费文件（${error.message}），因此付费模型会被拒绝。`,
      }),
      fix: say(request, FILE_ADVICE),
    }
  }
}
