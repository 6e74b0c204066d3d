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
