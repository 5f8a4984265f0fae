import { parseRoute, routeName, STOCK_ROUTE } from '../dsh/model.ts'
import { capsText, grantArguments, grantRoute, readGrants, revokeRoute, startingCaps } from '../spend/grants.ts'
import { describeLimit, limitsInForce, readSpending } from '../spend/limits.ts'
import { pricingOf, type RouteSettings } from '../spend/prices.ts'
import { isToken } from '../store/approvals.ts'
import { suggest } from '../text.ts'
import { changeApproval, openApprovals } from './approvals.ts'

/** `supreme allow …` and `/supreme allow …` are the same request. */
export interface AllowRequest {
  words: string[]
  flags: { 'daily-usd'?: string; 'daily-tokens'?: string }
  stateDir: string
  /** The price overrides of each profile that shares these grants. */
  routeTables: RouteSettings[]
  /** How the person would type a further command. */
  command(...words: string[]): string
}

export type AllowResult = { text: string; json: object } | { problem: string; fix: string }

const ROUTE_EXAMPLE = grantArguments(routeName(STOCK_ROUTE), { dailyUsd: 10 })

function allowRoute(name: string, { flags, stateDir, routeTables, command }: AllowRequest): AllowResult {
  const route = parseRoute(name)
  if (!route || name.includes('*')) {
    return {
      problem: `"${name}" is not one route, written PROVIDER/MODEL.`,
      fix: `For example: ${command(...ROUTE_EXAMPLE)}`,
    }
  }
  const priced = routeTables.every((routes) => pricingOf(route, routes).price)
  const suggested = startingCaps(priced ? pricingOf(route, routeTables[0] ?? {}) : { price: undefined })
  const refuse = (problem: string) => ({ problem, fix: `For example: ${command(...grantArguments(name, suggested))}` })

  const { 'daily-usd': usd, 'daily-tokens': tokens } = flags
  if (usd === undefined && tokens === undefined) return refuse('A grant needs a daily cap.')
  if (usd !== undefined && !(/^\d{0,9}\.?\d{1,9}$/.test(usd) && Number(usd) > 0)) {
    return refuse(`--daily-usd must be a plain number above 0, not "${usd}".`)
  }
  if (tokens !== undefined && !/^[1-9]\d{0,14}$/.test(tokens)) {
    return refuse(`--daily-tokens must be a whole number above 0, not "${tokens}".`)
  }
  if (!priced && tokens === undefined) return refuse(`${name} has no known price, so it needs a cap in tokens.`)

  const caps = { dailyUsd: usd ? Number(usd) : undefined, dailyTokens: tokens ? Number(tokens) : undefined }
  grantRoute(stateDir, routeName(route), caps)
  return {
    text: `Granted ${name}: up to ${capsText(caps)} (UTC). It applies from the next request.`,
    json: { grant: { route: name, ...caps } },
  }
}

function revoke(name: string, request: AllowRequest): AllowResult {
  if (isToken(name)) return changeApproval('revoke', name, request)
  const grants = readGrants(request.stateDir)
  if (!grants.has(name)) {
    return {
      problem: `"${name}" has no grant.`,
      fix: grants.size > 0 ? suggest(name, [...grants.keys()]) : 'No route has one.',
    }
  }
  revokeRoute(request.stateDir, name)
  return { text: `Revoked ${name}. It applies from the next request.`, json: { revoked: name } }
}

export function listAllowed(stateDir: string, spending = readSpending(stateDir)): { text: string; json: object } {
  const { grants } = spending
  const approvals = openApprovals(stateDir)
  const grantLines = grants.map(
    (grant) => `${grant.route}: ${limitsInForce([grant], [], spending).map(describeLimit).join(', ')} used today.`,
  )
  if (grants.length === 0) grantLines.push('No route is granted.')
  return { text: [...grantLines, ...approvals.lines].join('\n'), json: { grants, approvals: approvals.json } }
}

interface Action {
  operand?: string
  run(operand: string, request: AllowRequest): AllowResult
}

const ACTIONS: Record<string, Action> = {
  route: { operand: 'PROVIDER/MODEL', run: allowRoute },
  once: { operand: 'TOKEN', run: (token, request) => changeApproval('approve', token, request) },
  revoke: { operand: 'PROVIDER/MODEL or TOKEN', run: revoke },
  list: { run: (_, { stateDir }) => listAllowed(stateDir) },
}

export function allow(request: AllowRequest): AllowResult {
  const [name = '', ...operands] = request.words
  const action = Object.hasOwn(ACTIONS, name) ? ACTIONS[name] : undefined
  if (!action)
    return {
      problem: name ? `Unknown action "${name}".` : 'Say what to allow.',
      fix: suggest(name, Object.keys(ACTIONS)),
    }
  if (operands.length !== (action.operand ? 1 : 0)) {
    const problem = action.operand
      ? `"allow ${name}" takes one ${action.operand}.`
      : `"allow ${name}" takes no argument.`
    if (name === 'route') return { problem, fix: `For example: ${request.command(...ROUTE_EXAMPLE)}` }
    return { problem, fix: `See what is open: ${request.command('allow', 'list')}` }
  }
  return action.run(operands[0] ?? '', request)
}
