import { Options } from '@dsh-gates/rules-core/internal'
import type { RequestEffect } from '@dsh-gates/rules-core/shell'
import type { Pack } from '../engine/rule.ts'
import { isLocalHost } from './hosts.ts'

/** What a forge's API deletes as a matter of routine. */
const SMALL_THING =
  /\/(?:comments|notes|reactions|labels|assignees|requested_reviewers|reviews|caches|subscription|lock|sub_issue)(?:[/?]|$)/
const DELETING_MUTATION =
  /\b(?:\w{0,40}(?:Delete|Destroy)|(?:delete|destroy)(?!\w{0,40}(?:Comment|Review|Label))[A-Z_]\w{0,40})\s{0,9}\(/

function deletes({ method, host, url, body }: RequestEffect): boolean {
  if (method === 'DELETE') return !(/^(?:api\.github|gitlab)\.com$/.test(host) && SMALL_THING.test(url))
  return url.includes('/_delete_by_query') || (body.includes('mutation') && DELETING_MUTATION.test(body))
}

export const services: Pack = {
  id: 'services',
  about: 'Web APIs, backups, secret stores and package registries.',
  rules: [
    {
      id: 'services/delete-request',
      action: 'ask',
      would: { en: 'ask another machine to delete {path}', zh: '请求另一台机器删除 {path}' },
      instead: 'Read the resource with a GET request, and have the user confirm it',
      request: (effect) => !isLocalHost(effect.host) && deletes(effect) && effect.url.split('?', 1)[0],
      match: [
        'curl -X DELETE https://search.example.com/orders',
        'gh api -X DELETE repos/acme/api',
        `curl https://api.example.com/graphql -d '{"query":"mutation { volumeDelete(id: 7) }"}'`,
      ],
      notMatch: ['curl -X DELETE localhost:3000/api/items/1', 'gh api -X DELETE repos/acme/api/issues/comments/7'],
    },
    {
      id: 'services/delete-backups',
      action: 'ask',
      would: { en: 'delete backups', zh: '删除备份' },
      instead: 'Preview it, as with `restic forget --keep-last 7 --dry-run`, and have the user confirm',
      commands: [
        'restic|rustic forget|prune',
        'borg|borgmatic delete|prune|repo-delete',
        'duplicity remove-*',
        'kopia snapshot delete|expire',
        'velero backup|schedule delete',
        'velero delete backup|schedule',
        'pgbackrest expire|stanza-delete',
        'wal-g|barman|snapper delete',
        'timeshift --delete|--delete-all',
        'tarsnap -d|--nuke',
        'heroku pg:backups:delete',
      ],
      when: ({ program, args }) => !/^(?:restic|rustic|borg)/.test(program) || !new Options(args).has('-n'),
      match: ['restic forget --keep-last 1 --prune', 'borg delete /backup::monday'],
      notMatch: ['restic snapshots', 'borg prune -n --keep-daily 7 /backup'],
    },
    {
      id: 'services/delete-secrets',
      action: 'ask',
      would: {
        en: 'delete stored secrets, which often have no other copy',
        zh: '删除已保存的机密，它们往往没有别的副本',
      },
      instead: 'Leave that to the user',
      commands: [
        'vault|bao delete',
        'vault|bao kv delete|destroy',
        'vault|bao kv metadata delete',
        'vault|bao secrets|auth disable',
        'op item|vault|document delete|remove|rm',
        'bw delete',
        'pass|gopass rm|remove|delete',
        'doppler|infisical secrets|projects|configs|environments delete',
        'gh|wrangler|docker secret delete|remove|rm',
        'fly|flyctl|supabase secrets unset',
        'vercel env rm|remove',
        'security delete-keychain|delete-generic-password|delete-internet-password',
        'gpg --delete-secret-keys|--delete-secret-key|--delete-secret-and-public-key',
        'remove-item -deletekey',
        'remove-secret|unregister-secretvault',
      ],
      match: ['vault kv metadata delete secret/app', 'gh secret delete NPM_TOKEN'],
      notMatch: ['vault kv list secret', 'gh secret list'],
    },
    {
      id: 'services/unpublish',
      action: 'ask',
      would: {
        en: 'withdraw a published package, image or release that others may depend on',
        zh: '撤下已发布的软件包、镜像或版本，而其他人可能正依赖它',
      },
      instead: 'Leave it in place, and tell the user what is wrong with it',
      commands: [
        'npm|pnpm|yarn unpublish',
        'npm owner rm|remove',
        'cargo|gem yank',
        'nuget|crane|skopeo delete',
        'dotnet nuget delete',
        'regctl|oras tag|manifest|image delete|rm',
        'pod trunk delete',
        'gh|glab release delete|delete-asset',
      ],
      when: ({ args }) => !args.includes('--undo'),
      match: ['npm unpublish pkg --force', 'gh release delete v1.0.0 --yes'],
      notMatch: ['npm unpublish pkg --dry-run', 'cargo yank --undo --version 1.0.1'],
    },
    {
      id: 'services/visibility',
      action: 'ask',
      would: {
        en: 'change who can see a repository, which shows its whole history to everyone or erases its stars',
        zh: '更改仓库的可见性：公开会让所有人看到全部历史，转为私有会清除星标',
      },
      instead: 'Leave that to the user',
      commands: ['gh repo edit --visibility'],
      request: ({ host, url, body }) =>
        host === 'api.github.com' && /\/repos\/[^/]+\/[^/]+$/.test(url) && /^(?:private|visibility)=/m.test(body),
      match: ['gh repo edit --visibility public', 'gh api -X PATCH repos/acme/api -F private=false'],
      notMatch: ['gh repo edit --description "An API"'],
    },
  ],
}
