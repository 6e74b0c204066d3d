import type { Pack } from '../engine/rule.ts'

/** These rules have no test of a command's text. `stakes/` applies them to what a look finds. */
export const work: Pack = {
  id: 'work',
  about: 'Destroying files and commits that exist nowhere else. These rules [look at what is really there](undo.md).',
  rules: [
    {
      id: 'work/delete',
      action: 'ask',
      would: { en: 'delete files or commits that exist nowhere else', zh: '删除别处没有副本的文件或提交' },
      instead:
        'Leave this work in place and ask the user, or set a file aside with `mv -n path path.old`. Do not destroy it in another way',
      looks: true,
      match: ['rm NOTES.md', 'rm -rf src', 'rm -rf data'],
      notMatch: ['rm README.md', 'rm -rf node_modules dist'],
    },
    {
      id: 'work/overwrite',
      action: 'ask',
      would: {
        en: 'replace an env file, a database, a key, a state file or several files with uncommitted work',
        zh: '替换环境变量文件、数据库、密钥、状态文件，或多个含未提交工作的文件',
      },
      instead: 'Edit or append to what is there, write to a new name, or ask the user',
      looks: true,
      match: ['cp .env.example .env', 'echo > dev.db'],
      notMatch: ['echo PORT=80 >> .env', 'echo new > NOTES.md'],
    },
    {
      id: 'work/no-copy',
      action: 'ask',
      would: {
        en: 'destroy work that needs no approval while it can be copied, but no copy can be made',
        zh: '销毁无法创建安全副本的内容',
      },
      instead: 'Leave it in place, write to a new name, or ask the user',
      looks: true,
      match: ['echo > video.raw'],
      notMatch: ['echo > NOTES.md'],
    },
  ],
}
