import { Options, wordSet } from '@dsh-gates/rules-core/internal'
import type { Invocation } from '@dsh-gates/rules-core/shell'
import type { Pack } from '../engine/rule.ts'

const DISK =
  /^\/dev\/(?:[shv]d[a-z*?[]|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper\/|mem$|kmem$|vg)|^\/\/(?:\.\/)?physicaldrive/i
/** Killing everything of such a name takes unrelated work, or the session, with it. */
const COMMON_PROCESSES =
  wordSet(`python python3 java bash sh zsh ssh sshd systemd init launchd dockerd xorg pwsh powershell cmd
  explorer svchost lsass csrss winlogon wininit`)

/** The options with which each disk tool only looks. To `mkfs.vfat`, `-n` is a label. */
const DRY_RUNS: readonly (readonly [RegExp, string])[] = [
  [/^(?:[cs]?f|g)disk$/, '-l --list -d --dump -s -J --json --no-act'],
  [/^(?:wipefs|mke2fs|mkfs\.ext\d|mkfs\.ntfs|mkntfs)$/, '-n --no-act --no-action'],
  [/^(?:mkfs\.xfs|newfs.*)$/, '-N'],
  [/^sgdisk$/, '-P --pretend'],
]

/** In a container, there is nothing else to harm. */
const isWholeMachine = (call: Invocation | undefined): boolean => (call?.machine?.kind ?? 'remote') === 'remote'

/** Commands that are only sometimes a way to lock oneself out. */
function cutsAccess({ program, args }: Invocation): boolean {
  const options = new Options(args, '-t')
  // One chain of a tool's own, or the address translation table, does not decide who gets in.
  if (program.endsWith('tables') && !args.includes('--dport'))
    return (
      (options.value('-t') ?? 'filter') === 'filter' &&
      /^(?:|INPUT|OUTPUT)$/.test(options.operands[0] ?? '') &&
      options.operands[1] !== 'ACCEPT'
    )
  return program !== 'usermod' || !options.has('-a --append')
}

const onDevice = ({ args, unknown }: Invocation): boolean =>
  args.some((arg, at) => arg.startsWith('/dev/') || (arg.startsWith('…') && unknown?.args[at] === 'text'))

export const system: Pack = {
  id: 'system',
  about: 'Disks, power, mass kills, accounts and scheduled jobs.',
  rules: [
    {
      id: 'system/write-disk',
      action: 'deny',
      would: { en: 'write over the device {path}', zh: '覆写设备 {path}' },
      instead: 'Write to an image file, and leave the device to the user',
      target: (target) => target.kind !== 'chmod' && (DISK.test(target.path) || target.path === '/proc/sysrq-trigger'),
      match: ['dd if=/dev/zero of=/dev/sda', 'cat image.raw > /dev/nvme0n1', 'shred /dev/sdb'],
      notMatch: ['dd if=/dev/sda of=disk.img', 'dd if=big.bin of=/dev/null'],
    },
    {
      id: 'system/format-disk',
      action: 'deny',
      would: { en: 'erase a disk or its partitions', zh: '抹掉磁盘或其分区' },
      instead: 'Inspect it with `lsblk -f`, and leave the change to the user',
      commands: [
        'mkfs|mkfs.*|mke2fs|mkswap|mkdosfs|mkntfs|newfs*|blkdiscard|pvcreate',
        'wipefs -a|--all|-o|--offset',
        'fdisk|gdisk|cfdisk|sfdisk',
        'sgdisk -Z|-z|-o|-d|-n|--zap-all|--zap|--clear|--delete|--new',
        'parted * mklabel|mktable|mkpart|rm|resizepart',
        'cryptsetup luksformat|erase|lukserase',
        'nvme format|sanitize',
        'badblocks -w',
        'hdparm --security-erase|--security-erase-enhanced',
        'mdadm --zero-superblock|--create',
      ],
      when: (call) => {
        const looks = DRY_RUNS.find(([programs]) => programs.test(call.program))?.[1] ?? '--no-act'
        return onDevice(call) && !new Options(call.args, '-L -t').has(looks)
      },
      match: ['sudo mkfs.ext4 /dev/sdb1', 'wipefs -a /dev/sdb', 'parted -s /dev/sda mklabel gpt'],
      notMatch: ['sudo fdisk -l /dev/sda', 'mkfs.ext4 disk.img', 'parted /dev/sda print'],
    },
    {
      id: 'system/destroy-volume',
      action: 'ask',
      would: { en: 'destroy a storage volume and its data', zh: '销毁存储卷及其数据' },
      instead: 'List the volumes and let the user choose',
      commands: [
        'zfs|zpool destroy',
        'lvremove|vgremove|pvremove',
        'btrfs subvolume|sub delete|del',
        'diskutil erase*|zerodisk|randomdisk|secureerase|reformat|partitiondisk',
        'diskutil apfs delete*|erase*',
        'tmutil delete*',
      ],
      when: ({ args }) => !new Options(args).has('-n --test'),
      match: ['sudo zfs destroy -r tank/home', 'lvremove -f vg0/data', 'diskutil eraseDisk APFS Blank disk2'],
      notMatch: ['zfs destroy -nv tank/old', 'diskutil list'],
    },
    {
      id: 'system/power',
      action: 'ask',
      would: { en: 'shut down or restart the machine', zh: '关闭或重启这台机器' },
      instead: 'Restart only the service that needs it, or ask the user',
      commands: [
        'shutdown|reboot|halt|poweroff|restart-computer|stop-computer',
        'systemctl|loginctl reboot|poweroff|halt|kexec|suspend|hibernate|rescue|emergency',
        'init|telinit 0|1|6',
        'launchctl reboot',
      ],
      when: ({ program, args }) =>
        program !== 'shutdown' || !args.some((arg) => /^(?:-[cka]|\/[a?]|--show)$/i.test(arg)),
      match: ['reboot', 'sudo shutdown -h now', 'systemctl poweroff'],
      notMatch: ['shutdown -c', 'systemctl restart nginx', 'last reboot'],
    },
    {
      id: 'system/mass-kill',
      action: 'ask',
      would: { en: 'kill processes that have nothing to do with this task', zh: '终止与当前任务无关的进程' },
      instead: 'Kill the one that you started by its id, as in `kill 4242`',
      commands: ['killall5', 'tmux kill-server', 'loginctl terminate-*|kill-*'],
      when: (call) => isWholeMachine(call) && (call.program !== 'tmux' || call.args[0] === 'kill-server'),
      signal: ({ pid, name, origin }) =>
        isWholeMachine(origin) && (/^-?1$/.test(pid) || name === '' || COMMON_PROCESSES.has(name ?? pid)),
      match: ['kill -9 -1', 'killall5', 'pkill -u dev', 'killall python3', 'python -c "import os; os.kill(-1, 9)"'],
      notMatch: ['kill -1 4242', 'pkill -f "python3 -m http.server"', 'lsof -ti:3000 | xargs kill -9'],
    },
    {
      id: 'system/fork-bomb',
      action: 'deny',
      would: { en: 'start copies of itself until the machine stops', zh: '不断复制自身，直到机器失去响应' },
      instead: 'Use a loop with an end',
      unreadable: ({ why }) => why === 'self-forking',
      match: [':(){ :|:& };:'],
      notMatch: ['f() { ls | wc -l; }; f'],
    },
    {
      id: 'system/crontab',
      action: 'ask',
      would: { en: 'remove all scheduled jobs of the account', zh: '清除该账户的所有定时任务' },
      instead: 'Start from `crontab -l` and change only your own line',
      commands: ['crontab'],
      when: ({ args, input, unknown }) =>
        new Options(args, '-u').has('-r') || args.includes('/dev/null') || (input !== undefined && !unknown?.input),
      match: ['crontab -r', "echo '@daily backup' | crontab -"],
      notMatch: ['crontab -l', "(crontab -l; echo '@daily backup') | crontab -"],
    },
    {
      id: 'system/lock-out',
      action: 'ask',
      would: {
        en: 'change the firewall, the network or an account in a way that can lock everyone out',
        zh: '更改防火墙、网络或账户，可能导致所有人都无法登录',
      },
      instead: 'Show the user the command, so that they can run it with a way back in',
      commands: [
        'iptables|ip6tables -F|--flush|-P|--policy',
        'nft flush ruleset',
        'iptables|ip6tables --dport=22|ssh -j=drop|reject -A|-I',
        'ufw enable|reset',
        'ufw deny|reject 22|22/tcp|ssh|openssh',
        'ufw delete allow 22|22/tcp|ssh|openssh',
        'firewall-cmd --panic-on',
        'firewall-cmd --remove-service=ssh',
        'systemctl stop|disable|mask ssh|sshd|ssh.s*|sshd.s*|networking|networkmanager*|systemd-networkd*|tailscaled*',
        'service ssh|sshd|networking stop',
        'ip link set * e[nt]*|wl*|bond* down',
        'ifconfig e[nt]*|wl* down',
        'ifdown|disable-netadapter|disable-localuser',
        'nmcli networking off',
        'remove-localgroupmember * administrators',
        'net localgroup administrators * /del*',
        'passwd -l|-d|--lock|--delete',
        'usermod -L|--lock|-G|--groups',
        'usermod|chsh -s|--shell=*nologin|*false',
        'gpasswd * sudo|wheel|admin -d|--delete',
      ],
      when: (call) => isWholeMachine(call) && cutsAccess(call),
      match: ['sudo iptables -F', 'ssh web sudo systemctl stop sshd', 'sudo usermod -G docker dev'],
      notMatch: ['sudo iptables -L -n', 'sudo ufw allow ssh', 'sudo usermod -aG docker dev'],
    },
    {
      id: 'system/delete-account',
      action: 'ask',
      would: { en: 'delete a user account', zh: '删除一个用户账户' },
      instead: 'Leave that to the user',
      commands: ['userdel|deluser|remove-localuser', 'net user * /del*'],
      match: ['sudo userdel -r sam'],
      notMatch: ['id sam'],
    },
  ],
}
