import { expect, it } from 'vitest'
import { createAgent, createProject } from './project.ts'

it.each([
  ['mise run lint', []],
  ['task format', []],
  ['turbo run lint:fix', []],
  ['pre-commit run --all-files', []],
  ['mise run test', ['git/discard-changes']],
])("undoing what `%s` did to a clean file meets %j, and the user's edits still ask", async (command, rules) => {
  using project = createProject()
  const tool = `../bin/${command.split(' ')[0]}`
  const agent = createAgent({ ...project, env: { ...project.env, PATH: `${project.home}/bin:${project.env.PATH}` } })
  await agent.person(
    `mkdir -p ../bin && echo 'echo tidy | tee -a src/util.js src/cart.js' > ${tool} && chmod +x ${tool}`,
  )
  await agent.bash(command)
  expect(project.sh('git diff --name-only')).toContain('src/util.js')
  expect((await agent.bash('git checkout -- src/util.js')).rules).toEqual(rules)
  expect((await agent.bash('git checkout -- src/cart.js')).rules).toEqual(['git/discard-changes'])
})

const [LINT, NEXT_TURN] = ['mise run lint', '(next turn)']

it.each([
  [[LINT, NEXT_TURN], []],
  [[LINT, NEXT_TURN, LINT, 'git stash; git stash pop'], []],
  [[LINT, NEXT_TURN, 'echo x >> src/util.js'], []],
  [['echo x >> src/util.js', LINT, NEXT_TURN], ['git/discard-changes']],
  [[LINT, 'echo x >> src/util.js', LINT, NEXT_TURN], ['git/discard-changes']],
  [['person', 'git commit -am wip', LINT, 'git reset HEAD~1'], ['git/discard-changes']],
  [[LINT, NEXT_TURN, 'person', LINT, NEXT_TURN], ['git/discard-changes']],
])("after %j, discarding the linter's changes meets %j", async (steps, rules) => {
  using project = createProject()
  project.sh(`mkdir ../bin; echo 'echo tidy | tee -a src/util.js src/cart.js' > ../bin/mise; chmod +x ../bin/mise`)
  const agent = createAgent({ ...project, env: { ...project.env, PATH: `${project.home}/bin:${project.env.PATH}` } })
  await agent.person('')
  for (const step of steps) {
    if (step === NEXT_TURN) agent.nextTurn()
    else await (step === 'person' ? agent.person('echo mine >> src/util.js') : agent.bash(step))
  }
  expect((await agent.bash('git checkout -- src/util.js')).rules).toEqual(rules)
  expect((await agent.bash('git checkout -- src/cart.js')).rules).toEqual(['git/discard-changes'])
})
