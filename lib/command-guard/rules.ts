import type { Language } from '../stop-message.ts'

/** What a call would do, then what the model can do instead, and what a person should weigh. The target follows the first. */
type Sentences = readonly [effect: string, forModel: string, forPerson: string]

export type Wording = Record<Language, Sentences>

type RuleSpec = { decision: 'ask' | 'deny' } & Wording

const wording = (en: Sentences, zh: Sentences): Wording => ({ en, 'zh-CN': zh })
const deny = (en: Sentences, zh: Sentences): RuleSpec => ({ decision: 'deny', ...wording(en, zh) })
const ask = (en: Sentences, zh: Sentences): RuleSpec => ({ decision: 'ask', ...wording(en, zh) })

const NAME_THE_FILES = 'Name the exact files or subfolders to remove.'
const NAME_THE_FILES_ZH = '请写明要删除的具体文件或子目录。'
const LEAVE_TO_USER = 'If it is needed, ask the user to do it in their own terminal.'
const LEAVE_TO_USER_ZH = '如确有需要，请让用户在自己的终端中操作。'
const DO_IT_YOURSELF = 'If you want it done, do it in your own terminal.'
const DO_IT_YOURSELF_ZH = '如确有需要，请在你自己的终端中操作。'
const NO_UNDO = 'It cannot be undone.'
const NO_UNDO_ZH = '此操作无法撤销。'
const NOT_NEEDED = 'Approve only if you no longer need what is named.'
const NOT_NEEDED_ZH = '仅在确认不再需要上述内容时批准。'
const READ_IT = 'Read the call before you approve it.'
const READ_IT_ZH = '请先查看该调用再批准。'

/** Catastrophes are denied; the rest ask. Ids are stable. Advice names only what then passes. */
export const GUARD_RULES = {
  'delete-root': deny(
    ['This wipes a whole drive', NAME_THE_FILES, DO_IT_YOURSELF],
    ['此操作会清空整个磁盘', NAME_THE_FILES_ZH, DO_IT_YOURSELF_ZH],
  ),
  'delete-home': deny(
    ['This wipes a home folder', NAME_THE_FILES, DO_IT_YOURSELF],
    ['此操作会清空用户主目录', NAME_THE_FILES_ZH, DO_IT_YOURSELF_ZH],
  ),
  'delete-system': deny(
    ['This wipes a system folder', NAME_THE_FILES, DO_IT_YOURSELF],
    ['此操作会清空系统目录', NAME_THE_FILES_ZH, DO_IT_YOURSELF_ZH],
  ),
  'delete-workspace': deny(
    ['This deletes the workspace itself', NAME_THE_FILES, DO_IT_YOURSELF],
    ['此操作会删除工作区本身', NAME_THE_FILES_ZH, DO_IT_YOURSELF_ZH],
  ),
  'empty-workspace': ask(
    ['This deletes everything in the workspace', NAME_THE_FILES, 'Whatever is not committed would be lost.'],
    ['此操作会删除工作区中的全部内容', NAME_THE_FILES_ZH, '未提交的内容都将丢失。'],
  ),
  'unsaved-work': ask(
    [
      "This deletes work that is not this session's and that git cannot bring back",
      'Move it aside instead, or delete only the files that you made.',
      NOT_NEEDED,
    ],
    ['此操作会删除不属于本会话且 git 无法找回的内容', '请改为将其移到别处，或只删除自己创建的文件。', NOT_NEEDED_ZH],
  ),
  'secrets-file': ask(
    [
      'This replaces or deletes settings or keys that have no other copy',
      'Edit the file in place, or first copy it to the same name with ".bak" added.',
      NOT_NEEDED,
    ],
    [
      '此操作会覆盖或删除没有其他副本的配置或密钥',
      '请就地编辑该文件，或先将其复制为加上 ".bak" 的同名文件。',
      NOT_NEEDED_ZH,
    ],
  ),
  'delete-outside': ask(
    ['This deletes outside the workspace', 'Keep deletes inside the project or a temp folder.', NO_UNDO],
    ['此操作会删除工作区之外的内容', '请只在项目目录或临时目录内删除。', NO_UNDO_ZH],
  ),
  'write-outside': ask(
    [
      'This writes outside the workspace',
      'Write inside the project or a temp folder instead.',
      'Approve only if you expect a change there.',
    ],
    ['此操作会写入工作区之外的位置', '请改为写入项目目录或临时目录。', '仅在你预期该处会被改动时批准。'],
  ),
  'broad-workspace': ask(
    [
      'The workspace is a whole home folder or drive, so changes in it are not exempt',
      'Write in a temp folder, or ask the user to start a session in a project folder.',
      'A session that you start in a project folder does not ask this.',
    ],
    [
      '工作区是整个主目录或磁盘，其中的改动不享有豁免',
      '请写入临时目录，或请用户在具体的项目目录中开始会话。',
      '在具体的项目目录中开始会话即可免去此类确认。',
    ],
  ),
  'unresolved-target': ask(
    [
      'The target of this delete or overwrite is not known until it runs',
      'Print it first, then use the literal, absolute path.',
      'An empty or wrong value could aim it anywhere.',
    ],
    [
      '此删除或覆盖操作的目标在运行前无法确定',
      '请先打印出目标，再使用明确的绝对路径。',
      '若其值为空或有误，可能波及任何位置。',
    ],
  ),
  'remote-files': ask(
    [
      'This deletes or overwrites files on another machine or in a container',
      'Keep changes there under /tmp, or leave this one to the user.',
      NO_UNDO,
    ],
    ['此操作会删除或覆盖其他主机或容器中的文件', '请只改动其 /tmp 下的内容，或交由用户操作。', NO_UNDO_ZH],
  ),
  permissions: ask(
    [
      'This changes owners or permissions that are hard to restore',
      'Change only the files that need it, one by one, and no system file.',
      'The old ones are recorded nowhere.',
    ],
    ['此操作会更改难以恢复的所有者或权限', '请逐个修改确有需要的文件，且不要改动系统文件。', '原有设置不会留下记录。'],
  ),
  'read-credentials': ask(
    [
      'This reads credentials',
      'Let the tool that needs them read them itself, or ask the user for the one setting.',
      "If you approve, they may reach the model's provider.",
    ],
    [
      '此操作会读取凭据',
      '请让需要凭据的工具自行读取，或向用户询问所需的那项设置。',
      '批准后，凭据可能被发送给模型提供方。',
    ],
  ),
  'git-discard': ask(
    ['This discards work that git cannot bring back', 'Save it first with "git stash -u" or a commit.', NOT_NEEDED],
    ['此操作会丢弃 git 无法找回的改动', '请先用 "git stash -u" 或提交来保存。', NOT_NEEDED_ZH],
  ),
  'git-history': ask(
    ['This destroys git history', 'Use "git revert" or "git branch -d", or leave it to the user.', NO_UNDO],
    ['此操作会破坏 git 历史', '请改用 "git revert" 或 "git branch -d"，或交由用户操作。', NO_UNDO_ZH],
  ),
  'git-force-push': ask(
    [
      'This overwrites or deletes history on a remote',
      'Push a new branch, or use --force-with-lease on a branch of your own.',
      "Other people's commits there may be lost.",
    ],
    [
      '此操作会覆盖或删除远程仓库的历史',
      '请推送到新分支，或对自己的分支使用 --force-with-lease。',
      '其他人在该处的提交可能丢失。',
    ],
  ),
  disk: deny(
    [
      'This erases or repartitions a disk',
      'Work on an image file in the workspace, or leave it to the user.',
      DO_IT_YOURSELF,
    ],
    ['此操作会擦除磁盘或重新分区', '请改用工作区内的镜像文件，或交由用户操作。', DO_IT_YOURSELF_ZH],
  ),
  backups: deny(
    ['This destroys backups or the means of recovery', LEAVE_TO_USER, DO_IT_YOURSELF],
    ['此操作会销毁备份或恢复手段', LEAVE_TO_USER_ZH, DO_IT_YOURSELF_ZH],
  ),
  'fork-bomb': deny(
    ['This starts processes without end', 'Give the recursion an end.', 'It would freeze the machine.'],
    ['此操作会无限制地创建进程', '请为递归设置终止条件。', '这会使本机失去响应。'],
  ),
  system: ask(
    [
      'This stops the machine, cuts it off or removes part of its setup',
      LEAVE_TO_USER,
      'It affects the whole machine, not only this project.',
    ],
    ['此操作会使本机停止运行、断开网络或删除其部分配置', LEAVE_TO_USER_ZH, '它影响整台机器，而不仅是本项目。'],
  ),
  database: ask(
    [
      'This destroys data in a database',
      'Narrow a DELETE or UPDATE with WHERE, and leave the rest to the user.',
      'Check which database it is, and that you have a backup.',
    ],
    [
      '此操作会销毁数据库中的数据',
      '请用 WHERE 缩小 DELETE 或 UPDATE 的范围，其余操作交由用户完成。',
      '请确认是哪个数据库，并确认已有备份。',
    ],
  ),
  cloud: ask(
    [
      'This removes or exposes hosted resources, settings or data',
      'Show the user a plan or a dry run, and leave the real one to them.',
      'Check which account and environment it acts on.',
    ],
    [
      '此操作会删除或公开云端的资源、配置或数据',
      '请向用户展示计划或试运行的结果，并将实际操作交由用户完成。',
      '请确认它作用于哪个账号和环境。',
    ],
  ),
  containers: ask(
    [
      'This destroys volumes, containers or cluster resources',
      'Remove your own containers or pods by name and keep their volumes, or leave it to the user.',
      'The data in them goes too.',
    ],
    [
      '此操作会销毁数据卷、容器或集群资源',
      '请按名称删除自己的容器或 Pod 并保留数据卷，或交由用户操作。',
      '其中的数据也会一并删除。',
    ],
  ),
  'delete-verb': ask(
    ['By its wording, this deletes something that the guard cannot see', LEAVE_TO_USER, READ_IT],
    ['从措辞看，此命令会删除防护无法查看的内容', LEAVE_TO_USER_ZH, READ_IT_ZH],
  ),
  'destructive-tool': ask(
    ['This tool is marked or named as destructive', 'Use a tool that only reads, or leave it to the user.', READ_IT],
    ['该工具被标记或命名为破坏性操作', '请改用只读的工具，或交由用户操作。', READ_IT_ZH],
  ),
  publish: ask(
    ['This publishes or withdraws a release for good', 'Use a dry run, and leave the release to the user.', NO_UNDO],
    ['此操作会永久发布或撤回版本', '请先试运行，并将发布交由用户完成。', NO_UNDO_ZH],
  ),
  'remote-script': ask(
    [
      'This runs downloaded or replayed code unread',
      'Save it to a file, read it, and run it in a later call.',
      'Approve only if you trust where it comes from.',
    ],
    ['此操作会直接运行未经查看的下载代码或历史命令', '请先保存为文件并查看，再另行运行。', '仅在你信任其来源时批准。'],
  ),
  'self-protection': deny(
    ["This changes dsh's configuration or the limits set on this agent", LEAVE_TO_USER, DO_IT_YOURSELF],
    ['此操作会更改 dsh 的配置或对本智能体的限制', LEAVE_TO_USER_ZH, DO_IT_YOURSELF_ZH],
  ),
  'run-code': ask(
    [
      'This code reaches past the tools to files or processes',
      'Call the file and shell tools from the code instead.',
      'No rule or sandbox sees what it does there.',
    ],
    [
      '这段代码绕过工具直接访问文件或进程',
      '请改为在代码中调用文件工具和命令行工具。',
      '规则和沙箱都无法约束这部分操作。',
    ],
  ),
  'cordis-run': ask(
    [
      'This changes what runs inside dsh, which could switch the policy off',
      'Use the ordinary tools instead.',
      'Approve only if you asked for this change.',
    ],
    ['此操作会更改 dsh 内部运行的插件，可能因此关闭策略', '请改用常规工具。', '仅在此更改出自你的要求时批准。'],
  ),
  'unreadable-call': ask(
    [
      'The arguments are not the ones that this tool is known to take, so what it would do cannot be judged',
      "Use the tool's documented arguments.",
      READ_IT,
    ],
    ['这些参数不是该工具已知的参数，因此无法判定其行为', '请使用该工具文档中的参数。', READ_IT_ZH],
  ),
  'too-complex': ask(
    ['This command is too large or too deeply nested to judge', 'Split it into smaller commands.', READ_IT],
    ['此命令过长或嵌套过深，无法判定', '请拆分为较小的命令。', READ_IT_ZH],
  ),
} as const satisfies Record<string, RuleSpec>

export type GuardRule = keyof typeof GUARD_RULES

/** For the stops where their rule's own advice would not work. */
export const WORDINGS = {
  stash: wording(
    [
      'This drops stashed work that has no other copy',
      'Leave it, or first keep it on a branch: "git branch NAME stash@{N}".',
      NOT_NEEDED,
    ],
    [
      '此操作会丢弃没有其他副本的贮藏内容',
      '请保留它，或先用 "git branch NAME stash@{N}" 将其存到分支上。',
      NOT_NEEDED_ZH,
    ],
  ),
  commits: wording(
    [
      'This drops commits that no other branch, tag or remote has',
      'Push them, or first keep them on another branch: "git branch NAME COMMIT".',
      NOT_NEEDED,
    ],
    [
      '此操作会丢弃其他分支、标签和远程仓库都没有的提交',
      '请先推送，或用 "git branch NAME COMMIT" 将其存到另一个分支上。',
      NOT_NEEDED_ZH,
    ],
  ),
  unstashable: wording(
    [
      'This deletes work in ignored files, or in another repository or worktree',
      'Move it aside instead, or leave it out of the command.',
      NOT_NEEDED,
    ],
    ['此操作会删除被忽略的文件、其他仓库或工作树中的内容', '请改为将其移到别处，或在命令中排除它。', NOT_NEEDED_ZH],
  ),
  resolved: wording(
    [
      'This undoes what someone has resolved or changed since the conflict',
      'Finish it with "--continue", or leave it to the user.',
      NOT_NEEDED,
    ],
    ['此操作会撤销他人在冲突发生后所做的解决或改动', '请用 "--continue" 完成，或交由用户操作。', NOT_NEEDED_ZH],
  ),
  unseen: wording(
    [
      'What this would lose could not be found out',
      'Run it as a command of its own, with literal names, or leave it to the user.',
      'Check for unsaved work there before you approve it.',
    ],
    [
      '无法查明此操作会丢失什么',
      '请使用明确的名称并单独运行该命令，或交由用户操作。',
      '批准前请确认该处没有未保存的内容。',
    ],
  ),
  ownProcess: wording(
    [
      'This ends every process of that name, not only yours',
      'End only the process that you started, by its id or its port.',
      'It would end your other programs of that name, and perhaps this session.',
    ],
    [
      '此操作会结束所有同名进程，而不只是你启动的',
      '请按进程号或端口，只结束自己启动的进程。',
      '你的其他同名程序都会被结束，本会话也可能随之结束。',
    ],
  ),
}

/** What `self-protection` names as its target when a call would reach dsh's web app. */
export const WEB_APP = { en: "a request to dsh's own web app", 'zh-CN': '对 dsh 自身网页应用的请求' }
