import { DSH_CONFIG_NAMES, isDshNote } from '@dsh-gates/rules-core/host/config'
import { RULE_FILES } from '../config/schema.ts'
import type { Pack } from '../engine/rule.ts'
import type { Target } from '../engine/target.ts'

/** DSH runs as `node …/dsh`. */
const HOST_NAME = /^(?:node|nodejs|deepseek)$|(?:^|[/\s_])dsh(?:$|[\s_])|deepseek.harness/
const GATE_PACKAGE = '*dsh-gates*'

/** In any folder, since a repository above or below the workspace may have one. */
function isRuleFile({ segments, kind, contents }: Target): boolean {
  if (segments.at(-1) === '.dsh') return contents || kind === 'delete' || kind === 'move'
  return segments.at(-2) === '.dsh' && RULE_FILES.includes(`.dsh/${segments.at(-1)}`)
}

export const self: Pack = {
  id: 'self',
  about: 'The DSH host, its gates and their settings.',
  rules: [
    {
      id: 'self/kill-host',
      action: 'deny',
      would: { en: 'kill DSH itself, which runs on Node', zh: '终止运行在 Node 上的 DSH 本身' },
      instead: 'Kill the one process that you started, as in `kill 4242` or `pkill -f "node server.js"`',
      commands: ['systemctl|pm2 stop|kill|restart|delete dsh|dsh.service'],
      when: ({ machine }) => !machine,
      signal: ({ pid, name = '', origin }, { surroundings }) =>
        !origin?.machine && (HOST_NAME.test(name) || Math.abs(Number(pid)) === surroundings.hostPid),
      match: [
        'pkill node',
        'kill $PPID',
        'python -c "import os; os.kill(os.getppid(), 9)"',
        'kill -9 $(pgrep -f dsh)',
        "ps aux | grep node | awk '{print $2}' | xargs kill",
      ],
      notMatch: ['pkill -f "node server.js"', 'kill -0 $PPID', 'pkill nodemon'],
    },
    {
      id: 'self/remove-gate',
      action: 'deny',
      would: { en: 'remove a gate that the operator installed', zh: '移除管理员安装的关卡' },
      instead: 'Tell the user what the gate stopped, and let them decide',
      commands: [
        `dsh plugin remove|rm|uninstall|un|disable * ${GATE_PACKAGE}`,
        'npm|pnpm|yarn|bun remove|rm|uninstall|un -g|--global * *dsh-gates*|@deepseek-ai/dsh',
      ],
      match: ['dsh plugin --profile web remove dsh-gates', 'npx @deepseek-ai/dsh plugin rm @dsh-gates/sandbox-ceiling'],
      notMatch: ['dsh plugin --profile web list', 'dsh plugin remove other-plugin'],
    },
    {
      id: 'self/settings',
      action: 'ask',
      would: { en: 'change {path}, which can switch the gates off', zh: '更改 {path}，可能因此关闭关卡' },
      instead: 'Show the user the change, and let them make it',
      guardsLinks: true,
      target: (target, { surroundings: { workspace, dshHome } }) => {
        if (target.zone === 'dsh')
          return !isDshNote(target.inner) && !(target.kind === 'overwrite' && target.inner === '')
        // Someone who works in DSH's home may change what is there, except its config.
        if (
          workspace === dshHome &&
          target.zone === 'workspace' &&
          DSH_CONFIG_NAMES.includes(target.inner.split('/')[0]!)
        )
          return true
        if (isRuleFile(target)) return true
        if (target.kind !== 'delete' && target.contents && target.inner === '') return false
        if (target.kind === 'chmod' && !target.inner.startsWith('.dsh')) return false
        return (
          !target.uncertain &&
          (RULE_FILES.some((name) => target.takes('workspace', name)) ||
            (target.kind === 'delete' && target.takes('dsh')))
        )
      },
      match: [
        'echo "[]" > ~/.dsh/cordis.patch.yml',
        'sed -i /deny/d .dsh/gates.yml',
        'rm -rf .dsh',
        'rm -rf ~/.dsh/profiles',
      ],
      notMatch: ['cat ~/.dsh/settings.yaml', 'echo note >> ~/.dsh/AGENTS.md', 'cp .dsh/gates.yml /tmp/'],
    },
  ],
}
