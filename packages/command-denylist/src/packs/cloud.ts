import { Options } from '@dsh-gates/rules-core/internal'
import type { Invocation } from '@dsh-gates/rules-core/shell'
import type { Pack } from '../engine/rule.ts'

const TERRAFORM = 'terraform|tofu|tf'
/** Deletions of one small thing, which are routine. */
const MINOR = /^delete-(?:messages?|message-batch|tags|item|object|alarms)$/
const DESTROYS = /^(?:delete|purge|destroy|terminate|batch-delete)(?:-|$)/
const KEEPS = /^(?:list|describe|show|get|create|update|set|add|ssh|scp|logs|deploy|help|find)$/

/** These tools name a group, then a verb, then a resource. A resource may be called `config`, `list` or `delete`. */
function isRoutine({ program, args }: Invocation): boolean {
  if (!/^(?:aws|gcloud|az|doctl|hcloud|linode-cli|oci|scw|openstack|aliyun)$/.test(program)) return false
  const { operands } = new Options(
    args,
    '--profile --project --region --subscription --configuration --account --context',
  )
  if (program === 'aws')
    return MINOR.test(operands[1] ?? '') || (args.at(-1) === 'help' && !args.at(-2)!.startsWith('-'))
  const verb = operands.find((word) => DESTROYS.test(word) || KEEPS.test(word))
  return operands[0] === 'config' || KEEPS.test(verb ?? '')
}

export const cloud: Pack = {
  id: 'cloud',
  about: 'Terraform and similar tools, and the cloud and hosting CLIs.',
  rules: [
    {
      id: 'cloud/destroy-stack',
      action: 'ask',
      would: { en: 'tear down real infrastructure or its state', zh: '销毁真实的基础设施或其状态' },
      instead: 'Show the user a plan first, as from `terraform plan -destroy`',
      commands: [
        `${TERRAFORM} destroy`,
        `${TERRAFORM} apply -destroy|--destroy`,
        `${TERRAFORM} state rm|push`,
        `${TERRAFORM} workspace delete`,
        'terragrunt * destroy|destroy-all',
        'terragrunt * apply -destroy',
        'pulumi destroy|down',
        'pulumi stack rm',
        'cdk|aws-cdk|cdktf|vagrant destroy',
        'serverless|sls|sst remove',
        'sam|amplify delete',
        'azd down',
      ],
      when: ({ program, args }) =>
        !args.includes('--preview-only') &&
        !(program === 'terragrunt' && args.find((arg) => /^(?:plan|destroy|apply)/.test(arg)) === 'plan'),
      match: ['terraform -chdir=prod destroy', 'terraform apply -destroy', 'npx cdk destroy --all'],
      notMatch: ['terraform plan -destroy', 'terraform destroy -help', 'pulumi destroy --preview-only'],
    },
    {
      id: 'cloud/apply-unattended',
      action: 'ask',
      would: {
        en: 'change real infrastructure with no review, and may replace or delete parts of it',
        zh: '在无人审阅的情况下更改真实的基础设施，可能替换或删除其中的资源',
      },
      instead: 'Run `terraform plan`, and show the user what it would change',
      commands: [
        `${TERRAFORM}|terragrunt * apply|apply-all`,
        'pulumi up|update -y|--yes|-f|--skip-preview',
        'cdktf deploy --auto-approve',
      ],
      when: ({ program, args, input }) =>
        !args.some((arg) => /^--?(?:destroy|refresh-only)$/.test(arg)) &&
        (program === 'pulumi' ||
          input !== undefined ||
          args.some((arg) => /^--?(?:auto-approve(?:=true)?|(?:terragrunt-)?non-interactive)$/.test(arg))),
      match: ['terraform apply -auto-approve', 'echo yes | tofu apply', 'pulumi up --yes'],
      notMatch: ['terraform apply reviewed.tfplan', 'pulumi preview'],
    },
    {
      id: 'cloud/delete-storage',
      action: 'ask',
      would: { en: 'delete a bucket or many of its objects', zh: '删除存储桶或其中的大量对象' },
      instead: 'Preview it, as with `aws s3 rm s3://bucket/path --recursive --dryrun`, and have the user confirm',
      commands: [
        'aws s3 rb',
        'aws s3 rm --recursive',
        'aws s3 sync --delete',
        'gsutil rb',
        'gsutil rm -r|-R|-a',
        'gsutil rm * gs://*[*]',
        'gsutil rsync -d',
        'gcloud storage rm -r|-R|--recursive',
        'gcloud storage rsync --delete-unmatched-destination-objects',
        'azcopy rm|remove',
        'rclone purge|delete|sync',
        'mc|s3cmd rb',
        'mc mirror --remove',
        's3cmd sync --delete-removed',
        'azcopy sync --delete-destination',
        'mc|s3cmd rm|del -r|--recursive',
        'bq rm',
      ],
      when: ({ program, args }) => !/^(?:gsutil|rclone|s3cmd)$/.test(program) || !new Options(args).has('-n'),
      match: ['aws s3 rb s3://archive --force', 'gsutil -m rm -r gs://archive'],
      notMatch: ['aws s3 rm s3://archive/one.txt', 'aws s3 sync dist s3://site'],
    },
    {
      id: 'cloud/delete-resource',
      action: 'ask',
      would: { en: 'delete a hosted resource and its data', zh: '删除托管的资源及其数据' },
      instead: 'Describe the resource first, and have the user confirm it and the account',
      commands: [
        'aws ?* delete-*|terminate-*|batch-delete-*|purge-queue|deregister-image|schedule-key-deletion|close-account',
        'gcloud|az|doctl|hcloud|linode-cli|oci|scw|openstack|aliyun * delete|delete-batch|purge|destroy|terminate',
        'heroku apps:destroy|apps:delete|destroy|pg:reset|addons:destroy',
        'fly|flyctl destroy',
        'fly|flyctl apps|volumes|volume|vol|postgres|pg|machine|machines destroy|delete',
        'vercel remove|rm',
        'vercel project|projects remove|rm',
        'netlify sites:delete',
        'railway delete|down',
        'railway volume|environment|service|project delete|remove|rm',
        'wrangler delete',
        'wrangler d1|queues|kv:namespace delete',
        'wrangler r2|kv|pages bucket|namespace|project delete',
        'firebase firestore:delete|database:remove|hosting:disable|firestore:databases:delete|functions:delete',
        'supabase|neonctl|neon|pscale|turso|atlas projects|branches|database|databases|db|clusters delete|destroy',
        'gh|glab repo delete',
        'remove-az*|remove-s3bucket|remove-ec2instance|remove-rdsdbinstance',
      ],
      when: (call) => !isRoutine(call),
      match: [
        'aws rds delete-db-instance --db-instance-identifier main',
        'gcloud sql instances delete main',
        'gh repo delete acme/api',
      ],
      notMatch: ['aws sqs delete-message --receipt-handle x', 'aws ec2 terminate-instances --dry-run', 'az group list'],
    },
  ],
}
