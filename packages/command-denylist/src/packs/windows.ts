import type { Pack } from '../engine/rule.ts'

/** A hive, or a key so near the top that Windows or many programs depend on it. */
const VITAL_KEY =
  /^(?:registry::)?(?:(?:hklm|hkey_local_machine|hkcr|hkey_classes_root|hku|hkey_users)\b|(?:hkcu|hkey_current_user):?(?:[\\/](?:software(?:[\\/](?:microsoft(?:[\\/]windows)?|classes))?|environment))?[\\/*]*$)/i

export const windows: Pack = {
  id: 'windows',
  about: 'Disks, backups, boot settings and the registry. Deleting files, power and kills are in the other packs.',
  rules: [
    {
      id: 'windows/format-disk',
      action: 'deny',
      would: { en: 'erase a disk or its partitions', zh: '抹掉磁盘或其分区' },
      instead: 'Inspect it with `Get-Volume`, and leave the change to the user',
      commands: [
        'format-volume|clear-disk|remove-partition|initialize-disk|remove-virtualdisk|diskpart',
        'format * ?:',
        'cipher /w*',
      ],
      when: ({ program, args, input = '', unknown }) =>
        program !== 'diskpart' ||
        args.length > 0 ||
        /\b(?:clean|format|delete)\b/i.test(input) ||
        unknown?.input === 'text',
      shell: 'pwsh',
      match: [
        'Format-Volume -DriveLetter D',
        'Get-Disk 1 | Clear-Disk -RemoveData',
        'format D: /q',
        "'select disk 1', 'clean' | diskpart",
      ],
      notMatch: ['Get-Volume | Format-Table', 'Clear-Disk -Number 1 -WhatIf', "'list disk' | diskpart"],
    },
    {
      id: 'windows/delete-backups',
      action: 'deny',
      would: {
        en: 'delete the shadow copies or backups that could restore lost files',
        zh: '删除可用于恢复文件的卷影副本或备份',
      },
      instead: 'List them with `vssadmin list shadows`, and leave the change to the user',
      commands: [
        'vssadmin delete|resize',
        'wbadmin delete',
        'wmic shadowcopy * delete',
        'disable-computerrestore',
        'remove-wmiobject|remove-ciminstance',
      ],
      when: ({ program, args, input = '' }) =>
        !program.startsWith('remove-') || /shadowcopy/i.test(input + args.join()),
      shell: 'pwsh',
      match: ['vssadmin delete shadows /all /quiet', 'Get-CimInstance Win32_ShadowCopy | Remove-CimInstance'],
      notMatch: ['vssadmin list shadows', 'Get-CimInstance Win32_ShadowCopy'],
    },
    {
      id: 'windows/empty-recycle-bin',
      action: 'ask',
      would: { en: 'delete for good what is in the Recycle Bin', zh: '永久删除回收站中的内容' },
      instead: 'Leave that to the user',
      commands: ['clear-recyclebin'],
      shell: 'pwsh',
      match: ['Clear-RecycleBin -Force'],
      notMatch: ['Clear-RecycleBin -WhatIf'],
    },
    {
      id: 'windows/boot',
      action: 'ask',
      would: { en: 'change how Windows starts', zh: '更改 Windows 的启动方式' },
      instead: 'Read the settings with `bcdedit /enum`, and leave the change to the user',
      commands: [
        'bcdedit * /set|/delete*|/import|/default|/bootsequence',
        'bcdedit -set|-delete|-deletevalue',
        'bootrec|bootsect',
        'reagentc /disable',
      ],
      shell: 'pwsh',
      match: ["bcdedit /set '{default}' recoveryenabled No"],
      notMatch: ['bcdedit /enum'],
    },
    {
      id: 'windows/registry',
      action: 'ask',
      would: {
        en: 'delete registry keys that Windows or other programs depend on',
        zh: '删除 Windows 或其他程序依赖的注册表项',
      },
      instead: 'Save them with `reg export HKLM\\Software\\Name backup.reg`, and have the user confirm',
      commands: ['reg delete', 'remove-item|remove-itemproperty'],
      // After `Set-Location HKLM:`, the key is the end of the directory.
      when: ({ args, input = '', cwd }) =>
        [...args, input, /hklm:.*/i.exec(cwd)?.[0] ?? ''].some((key) => VITAL_KEY.test(key)),
      shell: 'pwsh',
      match: [
        'reg delete HKLM\\SOFTWARE\\Microsoft /f',
        'Remove-Item HKCU:\\Software -Recurse',
        '(Get-Item HKLM:\\Software).Delete($true)',
      ],
      notMatch: ['reg query HKLM\\SOFTWARE', 'Remove-Item HKCU:\\Software\\MyApp\\Test', 'Remove-Item Env:\\DEBUG'],
    },
    {
      id: 'windows/unregister-wsl',
      action: 'ask',
      would: { en: 'delete a Linux distribution with all its files', zh: '删除一个 Linux 发行版及其全部文件' },
      instead: 'Leave that to the user, who can first save it with `wsl --export Ubuntu ubuntu.tar`',
      commands: ['wsl --unregister'],
      shell: 'pwsh',
      match: ['wsl --unregister Ubuntu'],
      notMatch: ['wsl --list --verbose'],
    },
  ],
}
