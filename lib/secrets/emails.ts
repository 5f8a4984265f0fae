import { type Detector, findingAt } from './detector.ts'

const FILE_ENDING =
  /\.(?:png|jpe?g|gif|svg|webp|avif|ico|[cm]?[jt]sx?|css|json|tgz|gz|zip|patch|ya?ml|lock|service|socket|timer|target|mount|slice)$/i
const NOBODYS_DOMAIN =
  /(?:^|\.)(?:example\.(?:com|org|net)|example|test|invalid|local|localhost|localdomain|internal|openssh\.com)$|noreply/i
const MACHINE_ACCOUNT = /^(?:git|root|ubuntu|ec2-user|no-?reply)$/i
/** The user part of a URL, or the target of a remote shell. */
const LOGIN_CONTEXT = /(?::\/\/\S*|\b(?:ssh|sftp|mosh)(?: +-\S+(?: \S+)?)* +)$/

export const emails: Detector = {
  pattern:
    /@(?<=([\wÀ-ɏ.%+-]{1,64})@)((?:[A-Za-zÀ-ɏ\d-]{1,63}\.){1,6}(?:[a-z]{2,24}|[A-Z]{2,24}))(?![\w(-]|\.\w|:[\w~/])/g,
  judge(match, text) {
    const [, user = '', domain = ''] = match
    if (FILE_ENDING.test(domain) || NOBODYS_DOMAIN.test(domain) || MACHINE_ACCOUNT.test(user) || !/\w/.test(user))
      return undefined
    const finding = findingAt(match, 'email', 'email', `${user}@${domain}`)
    const before = text.slice(Math.max(0, finding.start - 48), finding.start)
    // A decorator after an escaped newline, as in `\n@pytest.fixture`.
    if (before.endsWith('\\') && user.length === 1) return undefined
    return LOGIN_CONTEXT.test(before) && !/[?&=,"]/.test(before.slice(before.lastIndexOf('://'))) ? undefined : finding
  },
}
