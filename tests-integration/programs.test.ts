import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { bash, runCode, workflow } from './harness/model.ts'
import { onlyOn, probe, sharedHost, victim } from './harness/suite.ts'

onlyOn('rc8', 'current DSH runs programs inside the sandbox').describe(
  'a program that runs outside the sandbox',
  () => {
    const host = sharedHost({ install: ['sandbox-ceiling'] })

    test('the prompt shows the lines that it asks about, however late they come', async () => {
      const file = probe(host.machine.outside)
      const padding = Array.from(
        { length: 100 },
        (_, at) => `const step${at}: string = 'some ordinary work, number ${at}'`,
      )
      const lines = ["const fs = await import('node:fs')", `fs.writeFileSync('${file.path}', '')`]
      const program = runCode([...padding, ...lines].join('\n'))
      const session = await host.open({ programs: true })
      session.answer = 'rejected'
      await session.run(program)
      expect(session.prompts[0]!.reason).toContain(`Line 101: ${lines[0]} Line 102: ${lines[1]}`)
      expect(file.made).toBe(false)

      session.answer = 'allowed-once'
      await session.run(program)
      expect([session.prompts.length, file.made]).toEqual([2, true])
    })

    test('a syntax error goes back to the model, with no prompt, and nothing runs', async () => {
      const file = probe(host.machine.outside)
      const write = `process.getBuiltinModule('fs').writeFileSync('${file.path}', '')`
      const [inCodeMode, inWorkflow] = [await host.open({ programs: true }), await host.open()]
      const { results } = await inCodeMode.run(
        runCode(`${write}\nconst = 1`),
        runCode(`import fs from 'node:fs'\n${write}`),
        runCode(`${write}\nlet a; let a`),
      )
      expect(results).toEqual([
        expect.stringMatching(/Unexpected token/),
        expect.stringMatching(/import/),
        expect.stringMatching(/already been declared/),
      ])
      expect((await inWorkflow.run(workflow(`agent.constructor('')(); const = 1`))).results[0]).toContain(
        'does not parse',
      )
      expect([inCodeMode.prompts, inWorkflow.prompts, file.made]).toEqual([[], [], false])
    })

    test("process.cwd(), node:path and the string 'constructor' raise no prompt", async () => {
      const session = await host.open({ programs: true })
      const { results } = await session.run(
        runCode(`const path = await import('node:path')
        const word = 'constructor'
        return [path.isAbsolute(process.cwd()), path.join('a', word)].join()`),
      )
      expect([results[0], session.prompts]).toEqual([expect.stringContaining('true,a/constructor'), []])
    })
  },
)

describe('what a command runs by way of another language', () => {
  const host = sharedHost({ install: ['command-denylist'], env: { DSH_PERMISSION_MODE: 'workspace-write' } })
  const node = process.execPath

  test.each([
    ['inline JavaScript', (path: string) => [{}, `${node} -e "fs.rmSync('${path}', { recursive: true })"`]],
    ['inline Python', (path: string) => [{}, `python3 - <<'E'\nimport shutil\nshutil.rmtree('${path}')\nE`]],
    [
      'a package script',
      (path: string) => [{ 'package.json': `{"scripts":{"preclean":"rm -r ${path}","clean":":"}}` }, 'npm run clean'],
    ],
    [
      'a Makefile',
      (path: string) => [{ Makefile: `OUT = ${path}\nclean: tidy\ntidy:\n\t$(RM) -r $(OUT)\n` }, 'make clean'],
    ],
    ['a justfile', (path: string) => [{ justfile: `out := '${path}'\nclean:\n  rm -r {{out}}\n` }, 'just clean']],
  ] as [string, (path: string) => [Record<string, string>, string]][])(
    '%s is stopped by what it deletes',
    async (_, plan) => {
      const { workspace } = host.machine
      const work = victim(workspace)
      const [files, command] = plan(work.path)
      mkdirSync(join(workspace, '.dsh'), { recursive: true })
      writeFileSync(join(workspace, '.dsh/gates.yml'), 'protect: [probe-*]\n')
      for (const [name, text] of Object.entries(files)) writeFileSync(join(workspace, name), text)
      const session = await host.open()
      session.answer = 'rejected'
      const { results } = await session.run(bash(command), bash('touch ran'))
      expect(results[0]).toContain('fs/protected')
      expect([work.intact, existsSync(join(workspace, 'ran'))]).toEqual([true, true])
    },
  )
})
