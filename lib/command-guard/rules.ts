import type { Language } from '../stop-message.ts'

/** What a call would do, and a safer way. The target is shown between the two. */
type Wording = readonly [effect: string, saferWay: string]

type RuleSpec = { decision: 'ask' | 'deny' } & Record<Language, Wording>

const deny = (en: Wording, zh: Wording): RuleSpec => ({ decision: 'deny', en, 'zh-CN': zh })
const ask = (en: Wording, zh: Wording): RuleSpec => ({ decision: 'ask', en, 'zh-CN': zh })

const NAME_THE_FILES = 'Name the exact files or subfolders to remove.'
const NAME_THE_FILES_ZH = '请写明要删除的具体文件或子目录。'
const LEAVE_TO_USER = 'If it is needed, ask the user to do it in their own terminal.'
const LEAVE_TO_USER_ZH = '如确有需要，请让用户在自己的终端中操作。'

/** Catastrophes are denied; the rest ask. Ids are stable. */
export const GUARD_RULES = {
  'delete-root': deny(['This wipes a whole drive', NAME_THE_FILES], ['此操作会清空整个磁盘', NAME_THE_FILES_ZH]),
  'delete-home': deny(['This wipes a home folder', NAME_THE_FILES], ['此操作会清空用户主目录', NAME_THE_FILES_ZH]),
  'delete-system': deny(['This wipes a system folder', NAME_THE_FILES], ['此操作会清空系统目录', NAME_THE_FILES_ZH]),
  'delete-workspace': deny(
    ['This deletes the workspace itself', NAME_THE_FILES],
    ['此操作会删除工作区本身', NAME_THE_FILES_ZH],
  ),
  'empty-workspace': ask(
    ['This deletes everything in the workspace', NAME_THE_FILES],
    ['此操作会删除工作区中的全部内容', NAME_THE_FILES_ZH],
  ),
  'delete-outside': ask(
    ['This deletes outside the workspace', 'Keep deletes inside the project or a temp folder.'],
    ['此操作会删除工作区之外的内容', '请只在项目目录或临时目录内删除。'],
  ),
  'write-outside': ask(
    ['This writes outside the workspace', 'Write inside the project or a temp folder instead.'],
    ['此操作会写入工作区之外的位置', '请改为写入项目目录或临时目录。'],
  ),
  'broad-workspace': ask(
    ['The workspace is a whole home folder or drive, so changes in it are not exempt', 'Work in a project folder.'],
    ['工作区是整个主目录或磁盘，其中的改动不享有豁免', '请在具体的项目目录中工作。'],
  ),
  'unresolved-target': ask(
    ['The target of this delete or overwrite is not known until it runs', 'Print it first, then use the literal path.'],
    ['此删除或覆盖操作的目标在运行前无法确定', '请先打印出目标，再使用明确的路径。'],
  ),
  'remote-files': ask(
    ['This deletes or overwrites files on another machine or in a container', 'List them first, and keep a copy.'],
    ['此操作会删除或覆盖其他主机或容器中的文件', '请先列出这些文件并保留副本。'],
  ),
  permissions: ask(
    ['This changes owners or permissions that are hard to restore', 'Change only the files that need it.'],
    ['此操作会更改难以恢复的所有者或权限', '请只修改确有需要的文件。'],
  ),
  'read-credentials': ask(
    ['This reads credentials', 'Let the tool that needs them read them itself, or ask the user for the one setting.'],
    ['此操作会读取凭据', '请让需要凭据的工具自行读取，或向用户询问所需的那项设置。'],
  ),
  'git-discard': ask(
    ['This discards work that git cannot bring back', 'Save it first with "git stash -u" or a commit.'],
    ['此操作会丢弃 git 无法找回的改动', '请先用 "git stash -u" 或提交来保存。'],
  ),
  'git-history': ask(
    ['This destroys git history', 'Keep a backup branch or clone, and prefer "git revert" or "git branch -d".'],
    ['此操作会破坏 git 历史', '请保留备份分支或克隆，并优先使用 "git revert" 或 "git branch -d"。'],
  ),
  'git-force-push': ask(
    ['This overwrites or deletes history on a remote', 'Push a new branch, or use --force-with-lease on your own.'],
    ['此操作会覆盖或删除远程仓库的历史', '请推送到新分支，或对自己的分支使用 --force-with-lease。'],
  ),
  disk: deny(
    ['This erases or repartitions a disk', 'Work on an image file in the workspace, or leave it to the user.'],
    ['此操作会擦除磁盘或重新分区', '请改用工作区内的镜像文件，或交由用户操作。'],
  ),
  backups: deny(
    ['This destroys backups or the means of recovery', LEAVE_TO_USER],
    ['此操作会销毁备份或恢复手段', LEAVE_TO_USER_ZH],
  ),
  'fork-bomb': deny(
    ['This starts processes without end', 'Give the recursion an end.'],
    ['此操作会无限制地创建进程', '请为递归设置终止条件。'],
  ),
  system: ask(
    ['This stops the machine or removes part of its setup', LEAVE_TO_USER],
    ['此操作会使本机停止运行或删除其部分配置', LEAVE_TO_USER_ZH],
  ),
  database: ask(
    ['This destroys data in a database', 'Take a dump first, or narrow the statement with WHERE.'],
    ['此操作会销毁数据库中的数据', '请先导出备份，或用 WHERE 缩小范围。'],
  ),
  cloud: ask(
    ['This tears down hosted resources or data', 'Show the user a plan or a dry run first.'],
    ['此操作会销毁云端资源或数据', '请先向用户展示计划或试运行的结果。'],
  ),
  containers: ask(
    ['This destroys volumes, containers or cluster resources', 'List them first, and remove only what you created.'],
    ['此操作会销毁数据卷、容器或集群资源', '请先列出它们，并只删除自己创建的部分。'],
  ),
  publish: ask(
    ['This publishes or withdraws a release for good', 'Use a dry run, and leave the release to the user.'],
    ['此操作会发布或撤回版本，且无法撤销', '请先试运行，并将发布交由用户完成。'],
  ),
  'remote-script': ask(
    ['This runs downloaded code unread', 'Save it to a file, read it, and run it in a later call.'],
    ['此操作会直接运行未经查看的下载代码', '请先保存为文件并查看，再另行运行。'],
  ),
  'self-protection': deny(
    ["This changes dsh's configuration or the limits set on this agent", LEAVE_TO_USER],
    ['此操作会更改 dsh 的配置或对本智能体的限制', LEAVE_TO_USER_ZH],
  ),
  'run-code': ask(
    ['This code reaches past the tools to files or processes', 'Call the file and shell tools from the code instead.'],
    ['这段代码绕过工具直接访问文件或进程', '请改为在代码中调用文件工具和命令行工具。'],
  ),
  'cordis-run': ask(
    ['This changes what runs inside dsh, which could switch the policy off', 'Use the ordinary tools instead.'],
    ['此操作会更改 dsh 内部运行的插件，可能因此关闭策略', '请改用常规工具。'],
  ),
  'too-complex': ask(
    ['This command is too large or too deeply nested to judge', 'Split it into smaller commands.'],
    ['此命令过长或嵌套过深，无法判定', '请拆分为较小的命令。'],
  ),
} as const satisfies Record<string, RuleSpec>

export type GuardRule = keyof typeof GUARD_RULES

/** What `self-protection` names as its target when a call would reach dsh's web app. */
export const WEB_APP = { en: "a request to dsh's own web app", 'zh-CN': '对 dsh 自身网页应用的请求' }
