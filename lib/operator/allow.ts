import { FileFault } from '../spend/file-fault.ts'
import { grantsFile, readGrantFile, revokeRoute } from '../spend/grants.ts'
import { type GrantInUse, limitsInForce } from '../spend/limits.ts'
import { grantsInUse, limitsOf, openSpendFiles, readStanding, type Standing } from '../spend/standing.ts'
import { isToken } from '../store/approvals.ts'
import { suggest } from '../text.ts'
import type { AllowFlags, AllowRequest, AllowResult } from './allow-request.ts'
import { allowRoute, configuredGrant, ROUTE_EXAMPLE } from './allow-route.ts'
import { allowToday } from './allow-today.ts'
import { changeApproval, openApprovals } from './approvals.ts'
import { describeLimit, FILE_ADVICE, limitText, suspendedText } from './limits.ts'
import { allowProject, listProjects, revokeProject } from './repository.ts'

function revoke(name: string, request: AllowRequest): AllowResult {
  if (isToken(name)) return changeApproval('revoke', name, request)
  const { grants, suspended } = readGrantFile(request.stateDir)
  const key = request.configs.map((config) => configuredGrant(name, config)).find(Boolean)
  if (!grants.has(name) && !suspended.has(name)) {
    const project = revokeProject(name, request)
    if (project) return project
    if (key) return { problem: `${name} is granted in config.`, fix: `Take out ${key} where it is set.` }
    return {
      problem: `"${name}" has no grant.`,
      fix: grants.size > 0 ? suggest(name, [...grants.keys()]) : 'No route has one.',
    }
  }
  revokeRoute(request.stateDir, name)
  const effect = key ? `It is still granted in config, by ${key}.` : 'It applies from the next request.'
  return { text: `Revoked ${name}. ${effect}`, json: { revoked: name } }
}

function grantLine(grant: GrantInUse, standing: Standing): string {
  const name = grant.source === 'config' ? `${grant.route} (in config)` : grant.route
  const limits = limitsInForce([grant], [], standing)
  return limits.length > 0 ? `${name}: ${limits.map(describeLimit).join(', ')} used today.` : `${name}: free.`
}

/** Grants, budgets, trusted projects and open tokens. */
function list({ stateDir, configs }: AllowRequest): AllowResult {
  const standing = readStanding(openSpendFiles(stateDir))
  const grants = grantsInUse(standing, configs)
  const budgets = limitsOf(standing, configs).filter(({ route }) => !route)
  const suspended = [...standing.suspended].map(([route, line]) => ({ route, file: grantsFile(stateDir), line }))
  const approvals = openApprovals(stateDir)
  const projects = listProjects(stateDir)
  const lines = [
    ...(grants.length > 0 ? grants.map((grant) => grantLine(grant, standing)) : ['No route is granted.']),
    ...suspended.map(({ route, file, line }) => `${suspendedText(route, file, line).en} Grant or revoke it again.`),
    ...budgets.map((limit) => limitText(limit).en),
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
    return operand ? `"allow ${name}" takes one ${operand}.` : `"allow ${name}" takes no argument.`
  const everyFlag = Object.values(ACTIONS).flatMap((each) => each.flags ?? [])
  const misplaced = everyFlag.find((flag) => request.flags[flag] !== undefined && !flags.includes(flag))
  return misplaced && `"allow ${name}" takes no --${misplaced}.`
}

function exampleOf(name: string, { command }: AllowRequest): string {
  if (name === 'route') return `For example: ${command(...ROUTE_EXAMPLE)}`
  if (name === 'today') return `For example: ${command('allow', 'today', '--usd', '2')}`
  return `See what is open: ${command('allow', 'list')}`
}

export function allow(request: AllowRequest): AllowResult {
  const [name = '', operand = ''] = request.words
  const action = Object.hasOwn(ACTIONS, name) ? ACTIONS[name] : undefined
  if (!action)
    return {
      problem: name ? `Unknown action "${name}".` : 'Say what to allow.',
      fix: suggest(name, Object.keys(ACTIONS)),
    }
  const problem = usageProblem(name, action, request)
  if (problem) return { problem, fix: exampleOf(name, request) }
  try {
    return action.run(operand, request)
  } catch (error) {
    if (!(error instanceof FileFault)) throw error
    return {
      problem: `A file of grants or spend cannot be read (${error.message}), so paid models are refused.`,
      fix: FILE_ADVICE.en,
    }
  }
}
