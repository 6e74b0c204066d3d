import { Options } from '@dsh-gates/rules-core/internal'
import type { Pack } from '../engine/rule.ts'

const DOCKER = 'docker|podman|nerdctl'
const KUBECTL_VALUED =
  '-n --namespace --context --kubeconfig --cluster -l --selector --field-selector -f --filename -k -o --grace-period --timeout'
/** Kinds that come back by themselves, or hold nothing. */
const PASSING_KINDS = /^(?:po|pods?|jobs?|events?|rs|replicasets?|hpa|cm|configmaps?)(?:\/|$)/i

export const containers: Pack = {
  id: 'containers',
  about: 'Docker volumes and Kubernetes.',
  rules: [
    {
      id: 'containers/volumes',
      action: 'ask',
      would: { en: 'delete volumes, where databases keep their data', zh: '删除数据卷，数据库的数据就存放在其中' },
      instead: 'Keep the volumes, as `docker compose stop` does',
      commands: [
        `${DOCKER} volume rm|remove|prune`,
        `${DOCKER} system prune --volumes`,
        `${DOCKER} compose down -v|--volumes|--volume`,
        'docker-compose|podman-compose|sail down -v|--volumes|--volume',
        'podman system reset',
      ],
      match: ['docker compose down -v', 'docker volume prune -f', 'docker system prune -af --volumes'],
      notMatch: ['docker compose down', 'docker volume ls', 'docker image prune -f'],
    },
    {
      id: 'containers/remove-all',
      action: 'ask',
      would: {
        en: "remove or kill containers wholesale, other projects' too",
        zh: '成批删除或终止容器，包括其他项目的容器',
      },
      instead: 'Name the container that you started, as in `docker stop api`',
      commands: [`${DOCKER} rm|kill`, `${DOCKER} container rm|kill`, `${DOCKER} system prune -a|--all`],
      when: ({ args, unknown }) => unknown?.args.includes('every-id') || new Options(args).has('-a --all'),
      match: ['docker rm -f $(docker ps -aq)', 'docker system prune -af'],
      notMatch: ['docker rm -f api', 'docker rm $(docker ps -aq --filter name=test)'],
    },
    {
      id: 'containers/kubernetes-delete',
      action: 'ask',
      would: { en: 'delete cluster resources that do not come back by themselves', zh: '删除不会自动恢复的集群资源' },
      instead:
        'Preview it with `kubectl delete namespace name --dry-run=client`, and have the user confirm the cluster',
      commands: ['kubectl|oc|k3s|microk8s delete|drain', 'kubectl|oc apply --prune', 'kubectl|oc replace --force'],
      when: ({ args }) => {
        const options = new Options(args, KUBECTL_VALUED)
        const [verb, kinds = ''] = options.operands
        return (
          verb !== 'delete' ||
          options.has('--all -A --all-namespaces') ||
          !kinds.split(',').every((kind) => PASSING_KINDS.test(kind))
        )
      },
      match: ['kubectl delete ns payments', 'kubectl -n prod delete pvc data-0', 'kubectl delete pods --all'],
      notMatch: [
        'kubectl delete pod api-7f9',
        'kubectl delete ns payments --dry-run=client',
        'kubectl auth can-i delete ns',
      ],
    },
    {
      id: 'containers/uninstall',
      action: 'ask',
      would: { en: 'remove a release or a whole cluster', zh: '移除一个 release 或整个集群' },
      instead: 'Look at it, as with `helm status name`, and have the user confirm',
      commands: [
        'helm uninstall|delete|del|un',
        'helmfile destroy|delete',
        'eksctl|kops delete',
        'kubeadm reset',
        'argocd app delete',
        'flux uninstall',
      ],
      match: ['helm uninstall api -n prod', 'eksctl delete cluster --name main'],
      notMatch: ['helm upgrade --install api ./chart', 'helm uninstall api --dry-run'],
    },
  ],
}
