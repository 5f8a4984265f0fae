import type { Program, Programs } from '../call.ts'
import { isDisk } from '../paths/zones.ts'
import { wipes } from './files.ts'
import { always, isDryRun, stopsOn } from './subcommands.ts'

/** Stopped on a device, but not on an image file. Nor is it stopped when its arguments match `harmless`. */
const erasesDisk =
  (harmless?: RegExp): Program =>
  (call) => {
    if (isDryRun(call) || harmless?.test(call.args.join(' '))) return
    const device = call.args
      .map((word) => word.replace(/^of=|^--\w+=/, ''))
      .find((word) => isDisk(word) || word.startsWith('/dev/'))
    if (device) call.stop('disk', device)
    else wipes(call, call.options().operands.slice(-1))
  }

const VITAL_PACKAGES =
  'systemd|libc6|glibc|coreutils|bash|sudo|apt|dpkg|python3|openssh-server|linux-image*|kernel*|ubuntu-desktop'
const VITAL_SERVICES =
  'ssh|sshd|ssh.service|sshd.service|network|networking*|networkmanager*|network-manager|systemd-networkd*|firewalld|ufw|auditd'

export const SYSTEM: Programs = {
  'mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard pvcreate': erasesDisk(),
  // Without `-a` or `-o`, or with `-n`, it only lists.
  wipefs: erasesDisk(/^(?!.*(?:^| )(?:-[a-z]*[ao]|--all|--offset))|(?:^| )-[a-z]*n/),
  // `-l`, `print` and the like only list, unless `mklabel`, `--zap` or another change comes with them.
  'fdisk sfdisk gdisk cfdisk sgdisk parted': erasesDisk(
    /^(?!.*(?:mk[lpt]|\brm\b|--zap|-Z|--delete|--clear))(?:.* )?(?:-[lpdiJ]|--list|--dump|--json|--print|print)(?: |$)/,
  ),
  ddrescue: (call) => call.touch('write', call.options().operands.slice(1, 2)),
  badblocks: erasesDisk(/^(?!(?:.* )?-[a-z]*w)/),
  'lvremove vgremove pvremove lvreduce': always('disk'),
  cryptsetup: stopsOn({ disk: ['luksformat|erase|lukserase|lukskillslot|luksremovekey'] }),
  mdadm: stopsOn({ disk: ['--zero-superblock|--create'] }),
  hdparm: stopsOn({ disk: ['--security-erase*|--trim-sector-ranges'] }),
  nvme: stopsOn({ disk: ['format|sanitize|delete-ns'] }),
  diskutil: stopsOn({ disk: ['erase*|zerodisk|randomdisk|secureerase|partitiondisk|reformat', 'apfs delete*|erase*'] }),
  'zfs zpool': stopsOn({ disk: ['destroy|labelclear|rollback !-n'] }),
  btrfs: stopsOn({ disk: ['sub* del*'] }),
  tmutil: stopsOn({ backups: ['delete*'] }),
  restic: stopsOn({ backups: ['forget|prune !-n'] }),
  borg: stopsOn({ backups: ['delete|prune !-n'] }),

  'reboot halt poweroff killall5 userdel deluser groupdel chpasswd': always('system'),
  shutdown: stopsOn({ system: ['!-c|/a|-k'] }),
  'init telinit': stopsOn({ system: ['0|1|6'] }),
  systemctl: stopsOn({
    system: ['poweroff|reboot|halt|kexec|rescue|emergency', `stop|disable|mask ... ${VITAL_SERVICES}`],
  }),
  passwd: stopsOn({ system: ['-d|-l|--delete|--lock'] }),
  crontab: (call) => {
    const options = call.options('-u')
    call.state.charge(call.state.parts.length)
    const keepsOld = call.state.parts.some(({ program, args }) => program === 'crontab' && args.includes('-l'))
    if (options.has('-r') || (options.operands.length > 0 && !keepsOld)) call.stop('system', 'crontab')
  },
  service: stopsOn({ system: [`${VITAL_SERVICES} stop`] }),
  // It rebuilds a whole file system over the folder that it runs in.
  restore: stopsOn({ system: ['-r'] }),
  ifdown: always('system'),
  // As in `/etc/init.d/networking stop`.
  'networking network network-manager': stopsOn({ system: ['stop'] }),
  'networkctl netctl wg-quick iwctl tailscale': stopsOn({ system: ['... down|delete|stop|stop-all|disconnect'] }),
  'dhclient dhcpcd': stopsOn({ system: ['-r|-k|--release'] }),
  ifconfig: stopsOn({ system: ['* ... down'] }),
  ip: stopsOn({
    system: ['l|link s|set ... down', 'l|link|a|addr|address del|delete|flush', 'r|ro|route del|delete|flush !cache'],
  }),
  route: stopsOn({ system: ['del|delete|flush'] }),
  nmcli: stopsOn({ system: ['n|net*|r|radio ... off', 'c|con*|d|dev* down|disconnect|delete'] }),
  networksetup: stopsOn({ system: ['... off -setairportpower|-setnetworkserviceenabled'] }),
  rfkill: stopsOn({ system: ['block'] }),
  ipconfig: stopsOn({ system: ['/release*'] }),
  'iptables ip6tables': stopsOn({ system: ['-F|--flush', 'input|output drop -P|--policy'] }),
  nft: stopsOn({ system: ['flush ruleset'] }),
  ufw: stopsOn({ system: ['disable|reset', 'default deny|reject outgoing'] }),
  'apt apt-get dnf yum zypper': stopsOn({ system: [`remove|purge|erase|autoremove ... ${VITAL_PACKAGES} !-s`] }),
  // An environment that has a name is shared by every project on the machine.
  'conda mamba micromamba': stopsOn({ 'delete-verb': ['env remove -n|--name', 'remove|uninstall --all -n|--name'] }),

  security: stopsOn({
    'read-credentials': ['dump-keychain|export', 'find-*-password -w|-g'],
    system: ['delete-*'],
  }),
  'gpg gpg2': stopsOn({ 'read-credentials': ['--export-secret*'], system: ['--delete-secret*'] }),
  'docker-credential-desktop docker-credential-osxkeychain docker-credential-pass docker-credential-wincred': stopsOn({
    'read-credentials': ['get'],
  }),
  'secret-tool': stopsOn({ 'read-credentials': ['lookup|search'], 'delete-verb': ['clear'] }),
  'pass gopass': stopsOn({ 'read-credentials': ['show'], 'delete-verb': ['rm|remove|delete'] }),
  op: stopsOn({ 'read-credentials': ['read', 'item get'] }),
  getent: stopsOn({ 'read-credentials': ['shadow|gshadow'] }),
  'ssh-keygen': (call) => {
    const options = call.options('-f -t -b -C -N')
    if (!options.has('-l', '-y', '-F', '-R', '-e', '-L')) call.touch('write', options.values('-f'))
  },
}
