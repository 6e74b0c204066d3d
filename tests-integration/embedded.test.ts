import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { startEmbedded } from './harness/embedded.ts'
import { REPO, run } from './harness/machine.ts'
import { bash, call, FULL_ACCESS } from './harness/model.ts'
import { onlyOn, probe, victim } from './harness/suite.ts'

const recipes = readFileSync(join(REPO, 'docs/recipes.md'), 'utf8')
const RECIPE = /^## A program that uses the SDK[^]*?```yaml\n([^]*?)```/m.exec(recipes)![1]!

/** Makes the folder a repository with an edit that is not committed. Returns a way to read that file. */
async function editedProject(cwd: string) {
  const file = join(cwd, 'work.txt')
  writeFileSync(file, 'committed')
  await run('sh', ['-ec', 'git init; git add .; git -c user.name=t -c user.email=t@example.com commit -m First'], {
    cwd,
  })
  writeFileSync(file, 'edited')
  return () => readFileSync(file, 'utf8')
}

onlyOn('current', 'rc.8 has no sdk or acp profile').describe('embedded', () => {
  test('behind the SDK a question is a refusal that the program can read, and the config that it names lifts it', async () => {
    await using sdk = await startEmbedded('sdk')
    const work = await editedProject(sdk.machine.workspace)
    const [refusal] = (await sdk.run(bash('git reset --hard'))).results
    expect([refusal, work()]).toEqual([expect.stringContaining('nobody can be asked'), 'edited'])
    expect(refusal).not.toContain('/gates')
    const results = sdk.received.filter(({ params }) => params.event?.type === 'tool/result')
    expect(JSON.stringify(results)).toContain('command-denylist')

    const [, setting, gate] = /patch file: (.+) in the config of ([\w-]+)\./.exec(refusal!)!
    await using allowed = await startEmbedded('sdk', `- id: ${gate}\n  config:\n    ${setting}\n`)
    const sameWork = await editedProject(allowed.machine.workspace)
    await allowed.run(bash('git reset --hard'))
    expect(sameWork()).toBe('committed')
  })

  test('behind the SDK a denial invites no retry, and a speculative request runs in the sandbox', async () => {
    await using sdk = await startEmbedded('sdk')
    const file = probe(sdk.machine.outside)
    const { results } = await sdk.run(bash('echo hello', FULL_ACCESS), file.touch(), file.touch(FULL_ACCESS))
    expect([results[0], file.made]).toEqual([expect.stringContaining('hello\n'), false])
    expect(results[1]).toContain('file access denied')
    expect(results.join()).not.toMatch(/escalation available|\/gates/)
  })

  test('with the SDK recipe, the listed command runs, and the audit file holds what was refused', async () => {
    await using sdk = await startEmbedded('sdk', RECIPE)
    const work = await editedProject(sdk.machine.workspace)
    const photos = victim(sdk.machine.outside)
    await sdk.run(bash('git reset --hard'), bash(`rm -rf ${photos.path}`))
    expect([work(), photos.intact]).toEqual(['committed', true])
    const audit = readFileSync(join(sdk.machine.dshHome, 'gates.jsonl'), 'utf8').trim().split('\n')
    expect(audit.map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({ action: 'refused', subject: `rm -rf ${photos.path}` }),
    )
  })

  test('in sdk-minimal ordinary commands run, and the workspace cannot be deleted', async () => {
    await using sdk = await startEmbedded('sdk-minimal')
    const work = await editedProject(sdk.machine.workspace)
    const shell = (command: string) => call('bash', { command })
    const { results } = await sdk.run(shell('echo $((6 * 7))'), shell('cd ..'), shell('rm -rf app'))
    expect([results[0], results[2], work()]).toEqual([
      expect.stringMatching(/^42/m),
      expect.stringContaining('command-denylist'),
      'edited',
    ])
  })

  test.each(['sdk', 'acp'] as const)(
    'in %s, where stderr is hidden, the model is told of a misspelt row',
    async (profile) => {
      await using client = await startEmbedded(profile, '- id: command-denylst\n  config: { deny: [touch] }\n')
      const { requests } = await client.run(bash('true'))
      expect(JSON.stringify(requests.at(-1))).toMatch(/tell the user[^\]]*command-denylst/)
    },
  )

  test('in acp the editor is asked about the call, and its answer holds', async () => {
    await using editor = await startEmbedded('acp')
    const work = await editedProject(editor.machine.workspace)
    const asked = () => editor.received.filter(({ method }) => method === 'session/request_permission')
    const { results } = await editor.run(bash('git status', FULL_ACCESS), bash('git reset --hard'))
    expect([asked().length, results[1], work()]).toEqual([1, expect.stringContaining('the user rejected'), 'edited'])
    const { toolCallId } = asked()[0]!.params.toolCall
    const shown = editor.received.find(({ params }) => params.update?.toolCallId === toolCallId)
    expect(JSON.stringify(shown)).toContain('git reset --hard')

    editor.answer = 'allow-once'
    const file = probe(editor.machine.outside)
    await editor.run(bash('git reset --hard'), file.touch(), file.touch(FULL_ACCESS))
    expect([asked().length, work(), file.made]).toEqual([3, 'committed', true])
  })

  test('in acp a refusal recommends no slash command', async () => {
    await using editor = await startEmbedded('acp', '- id: command-denylist\n  config: { deny: [touch] }\n')
    const [near, far] = [probe(editor.machine.workspace), probe(editor.machine.outside)]
    const { results } = await editor.run(near.touch(), bash(`mkdir ${far.path} 2>&1`, FULL_ACCESS))
    expect([results[0], near.made, far.made]).toEqual([expect.stringContaining('refused'), false, false])
    expect(results.join()).not.toContain('/gates')
  })
})
