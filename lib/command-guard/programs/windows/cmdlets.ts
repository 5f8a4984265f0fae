import type { Call, Program, Programs } from '../../call.ts'
import type { GuardRule } from '../../rules.ts'
import type { Values } from '../../scope.ts'
import { isIn } from '../../tables.ts'
import { printsToken } from '../../tokens.ts'
import { SEPARATOR, secretVariableIn, shown, someName } from '../../words.ts'
import { NETWORK, request } from '../network.ts'
import { EVERY_PROCESS, endsProcesses } from '../processes.ts'
import { narrowed } from '../readers.ts'
import { isDryRun, summary } from '../subcommands.ts'
import { Parameters } from './parameters.ts'

const itemsOf = (words: Values): Values => words.flatMap((word) => word.split(SEPARATOR))

const operandsOf = ({ args }: Call): Values => itemsOf(args.filter((word) => !word.startsWith('-')))

const webRequest: Program = (call) => {
  // In PowerShell 7, `curl` and `wget` are the programs again.
  if (call.args.some((word) => /^--|^-[a-zA-Z]$|^-[fsSLqO]+-?$/.test(word))) return NETWORK[call.program]?.(call)
  const given = new Parameters(call, 'uri')
  call.touch('send', given.all('infile') ?? [])
  return request(call, given.all('uri')?.slice(0, 1) ?? [], given.one('method'), given.one('outfile'))
}

const startProcess: Program = (call) => {
  const given = new Parameters(call, 'path', 'argumentlist')
  const folder = given.one('workingdirectory')
  const line = `"${given.one('path') ?? ''}" ${(given.all('argumentlist') ?? []).join(' ')}`
  const words = line.match(/(?:"[^"]*"|[^\s"])+/g)?.map((word) => word.replaceAll('"', '')) ?? []
  return call.run(words, call.scope.fork(folder && call.resolve(folder)))
}

/** A block has been judged already, and stands here as what it printed. */
const forEach: Program = (call) => {
  const operands = operandsOf(call)
  const member = operands[0]?.toLowerCase()
  if (member === 'delete') return call.touch('delete', call.stdin ?? [])
  if (member === 'kill') return endsProcesses(call, call.stdin ?? [])
  return member === 'fullname' || member === 'path' ? call.stdin : operands
}

const LISTS_PROCESSES = 'get-process gps ps'

/** Only a positive test picks a few; `-ne` leaves nearly everything. */
const where: Program = ({ args, stdin, state }) => {
  const test = shown(args.join(' '))
  const compared = /-[ci]?(?:eq|like|match|in)\s+([^)]+)/i.exec(test)?.[1]
  // The processes that are left go by what they were compared with, which may be their name.
  const isOfProcesses = state.parts.slice(-4).some(({ program }) => isIn(LISTS_PROCESSES, program))
  if (isOfProcesses) return compared ? compared.split(',') : stdin
  if (/-[ci]?(?:eq|like|match|in|contains|[lg][te])\b|\.(?:ends|starts)with/i.test(test)) return narrowed(stdin)
  return stdin
}

export const CMDLETS: Programs = {
  'write-output echo write': (call) => call.stdin ?? itemsOf(call.args),
  'foreach-object foreach %': forEach,
  'where-object where ?': where,
  'select-object select': (call) =>
    call.args.some((word) => /^-(?:f|l|s)/i.test(word)) ? narrowed(call.stdin) : call.stdin,
  'sort-object sort out-string get-unique': (call) => call.stdin,
  'get-date get-random new-guid': (call) => [someName(call.program.slice(4))],
  'get-command gcm': operandsOf,
  [LISTS_PROCESSES]: (call) => (operandsOf(call).length > 0 ? operandsOf(call) : [EVERY_PROCESS]),
  'get-wmiobject gwmi get-ciminstance': (call) => call.args,
  'remove-wmiobject remove-ciminstance': (call) => {
    call.stop(call.stdin?.some((word) => /shadowcopy/i.test(word)) ? 'backups' : 'system', call.program)
  },
  'stop-process kill spps': (call) => {
    if (!isDryRun(call)) endsProcesses(call, [...operandsOf(call), ...(call.stdin ?? [])])
  },
  'set-variable sv new-variable': (call) => {
    const given = new Parameters(call, 'name', 'value')
    call.scope.set(`$${given.one('name')?.toLowerCase()}`, given.all('value') ?? [])
  },
  'set-alias sal new-alias': (call) => {
    const given = new Parameters(call, 'name', 'value')
    const { state } = call
    state.routines.set(given.one('name')?.toLowerCase() ?? '', (args, scope, stdin) =>
      state.run('pwsh', [given.one('value') ?? '', ...args], scope, stdin),
    )
  },
  'invoke-expression iex': (call) =>
    call.interpret('pwsh', (call.stdin ?? call.args.filter((word) => !/^-c\w*$/i.test(word))).join('\n'), call.scope),
  'invoke-webrequest iwr invoke-restmethod irm curl wget': webRequest,
  'write-host': (call) => {
    const secret = secretVariableIn(call.args.join(' '))
    if (secret) call.stop('read-credentials', secret)
    return []
  },
  'send-mailmessage': (call) => call.sendsTo(''),
  'start-process saps start': startProcess,
}

/** Cmdlets that are stopped by their name alone. */
const BY_NAME: [name: RegExp, rule: GuardRule][] = [
  [/^(?:format-volume|(?:clear|initialize|reset-physical)-?disk)$/, 'disk'],
  [/^remove-(?:partition|virtualdisk|storagepool)$/, 'disk'],
  [/^(?:disable-computerrestore|remove-wb(?:backupset|catalog)|clear-recyclebin)$/, 'backups'],
  [/^(?:(?:stop|restart|reset)-computer|(?:clear|remove)-eventlog)$/, 'system'],
  [/^(?:disable-(?:bitlocker|netadapter|localuser)|unregister-scheduledtask|set-mppreference)$/, 'system'],
  [/^remove-(?:local(?:user|group)|ad[a-z]+|service|computer|smbshare|itemproperty|website|dnsserverzone)$/, 'system'],
  [/^remove-net(?:ipaddress|route)$/, 'system'],
  [/^invoke-history$/, 'remote-script'],
  [/^remove-(?:vm|vmsnapshot|vhd)$/, 'containers'],
  [/^remove-(?:dba|sql)database$/, 'database'],
  [/^remove-(?:az|s3|ec[2rs]|eks|efs|elb|lm|r53|sqs|sns|rds|ddb|cfn|iam|gc[es]|mg|mailbox)/, 'cloud'],
  [/^(?:get-(?:storedcredential|secret|azkeyvaultsecret|azaccesstoken))$/, 'read-credentials'],
  [/^publish-(?:module|script|psresource)$/, 'publish'],
]

/** Verbs that change nothing, then single cmdlets, then aliases such as `ft`. */
const HARMLESS =
  /^(?:(?:get|test|measure|select|format|out|write|convert\w*|compare|group|sort|resolve|find|show|read|wait)-\w+|start-sleep|clear-host|new-(?:object|timespan)|import-module|set-strictmode|f[ltw]|measure|group|gm|oh|cls|clear)$/

export const isHarmlessCmdlet = (name: string): boolean => HARMLESS.test(name)

/** Judges a cmdlet that has no entry of its own. False if nothing is known of it. */
export function otherCmdlet(call: Call): boolean {
  const rule = BY_NAME.find(([name]) => name.test(call.program))?.[1]
  if (rule === 'read-credentials') printsToken(call, summary(call))
  else if (rule && !new Parameters(call).whatIf && !isDryRun(call)) call.stop(rule, summary(call))
  return rule !== undefined || isHarmlessCmdlet(call.program)
}
