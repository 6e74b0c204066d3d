import { expect, test } from 'vitest'
import { inspectProgram } from '../src/programs.ts'

const hostAccess = (source: string, language: string) => inspectProgram(source, language)?.reason

test.each([
  "const { stdout } = await tools.bash({ command: 'node -e \"process.exit(require(1))\"', description: 'eval' })",
  'interface Row { process: string }\nconst rows: Row[] = []\nreturn rows.map((row) => row.process as string)',
  'const process = (line: string) => line.trim()\nreturn [""].map(process)',
  'for (const module of ["a"]) console.log(module)',
  'return [{ fetch: 1 }].map(({ fetch, ...global }) => [fetch, global])',
  'function run(require = 1) { return require }\ntry { run() } catch (process) { return process }',
  'class Queue { constructor() { this.process = [] } eval() {} }\nreturn new Queue().eval()',
  'try { await tools.read({}) } catch (error) { return [error instanceof ToolCallError, error.constructor.name] }',
  "return await tools.grep({ pattern: 'constructor' }).then((text) => text.includes('constructor'))",
  'const counts = {}\nfor (const word of ["a"]) counts[word.toLowerCase()] = (counts[word] ?? 0) + 1',
  'await new Promise((done) => setTimeout(done, 1))\nreturn Buffer.from(JSON.stringify(new Date())).length',
  'return Object.prototype.hasOwnProperty.call({}, "a") // import("node:fs")',
  'return [Reflect.ownKeys({}), ({}).constructor === Object, new Blob([new Uint8Array(1)]), new TypeError()]',
  'process: for (;;) break process',
  'const handlers = { a: () => 1 }\nreturn handlers["a" + ""]() + `${Math.max(1, 2)}`',
  'return [process.cwd(), process.platform, typeof process]',
  "const path = await import('node:path')\nreturn path.join(require('path').sep, process.cwd())",
  "const word = 'constructor'\nlet other\nother = '__proto__'\nreturn await tools.grep({ pattern: word + other })",
  // These have syntax errors, so they cannot run.
  'import fs from "node:fs"',
  'process.exit(); const = 1',
  'let a; let a; process.exit()',
  'enum Kind { A }\nprocess.exit()',
  '',
])('plain: %s', (source) => {
  expect(hostAccess(source, 'typescript')).toBeUndefined()
})

test.each([
  ['await import("node:" + name)', 'import()'],
  ['await import("node:path/../fs")', 'node:path/../fs'],
  ['process.chdir("/")', 'process'],
  ['const { cwd, kill } = process', 'process'],
  ['[process] = [process]', 'process'],
  ['process.cwd.constructor("")()', '.constructor'],
  ['const { constructor } = () => {}', '.constructor'],
  ['class A { m(process) {} n() { process.exit() } }', 'process'],
  ['const f = function process() {}\nprocess.exit()', 'process'],
  ['try {} catch (process) {}\nprocess.exit()', 'process'],
  ['return process.env', 'process'],
  ['return { process }', 'process'],
  ['return `${pr\\u006fcess.pid}`', 'cannot be inspected'],
  ['const fs = require("fs")', 'require'],
  ['(0, eval)("1")', 'eval'],
  ['new Function("return 1")', 'Function'],
  ['globalThis["pro" + "cess"]', 'globalThis'],
  ['global.x', 'global'],
  ['await fetch("https://example.com")', 'fetch'],
  ['Reflect.get(tools.bash, key)', 'Reflect'],
  ['{ const process = 1 }\nprocess.exit()', 'process'],
  ['function f(a = process) { let process }', 'process'],
  ['switch (process) { case 1: let process }', 'process'],
  ['declare const process: any\nprocess.exit()', 'process'],
  ['const { a = process } = {}', 'process'],
  ['const { [process.pid]: a } = {}', 'process'],
  ['tools.bash.constructor("return this")()', '.constructor'],
  ['[]["con" + `structor`]', '.constructor'],
  ['const { constructor: F } = () => {}', '.constructor'],
  ['const key = "constructor"\nconst F = tools.bash[key]', '.constructor'],
  ['Object.getOwnPropertyDescriptor(Object.getPrototypeOf(f), "constructor")', '.constructor'],
  ['const key = ["con", "structor"].join("")\nf[key]("return process")()', 'x[…](…)()'],
  ['}); process.exit(); (function () {', 'process'],
  [' '.repeat(262_145), 'over 256 KB'],
])('reaches for the host: %.70s', (source, how) => {
  expect(hostAccess(source, 'typescript')).toContain(how)
})

test('a workflow script is sloppy JavaScript, and another language cannot be inspected', () => {
  expect(hostAccess('for (i = 0; i < 3; i++) log(await agent(args.tasks[i]))', 'javascript')).toBeUndefined()
  expect(hostAccess('this.eval("1")', 'javascript')).toContain('uses .eval')
  expect(hostAccess('('.repeat(50_000), 'javascript')).toContain('cannot be inspected')
  expect(hostAccess('with (agent) constructor("")', 'javascript')).toContain('with')
  expect(hostAccess("__import__('os').system('ls')", 'python')).toContain('cannot be inspected')
})

test('the question quotes the lines that it is about, and those that use what they got, in both languages', () => {
  const source = [
    ...Array.from({ length: 80 }, (_, at) => `const 名字${at}: string = await tools.read({ file_path: 'src/😀.ts' })`),
    "const { rmSync } = await import('node:fs')",
    'console.log(1)',
    "  rmSync('/srv/data', { recursive: true })",
    `log('${'x'.repeat(500)}'); await fetch('https://me:hunter2@example.com')`,
  ].join('\r\n')
  const { display, reason } = inspectProgram(source, 'typescript')!
  const lines =
    "Line 81: const { rmSync } = await import('node:fs') Line 83: rmSync('/srv/data', { recursive: true }) Line 84: …x"
  expect(display!.en).toContain(`It uses node:fs, fetch. ${lines}`)
  expect(display!.en).toMatch(/fetch\('https:\/\/me:\*\*\*@example.com'\)$/)
  expect(display!.zh).toContain("第 83 行：rmSync('/srv/data', { recursive: true })")
  expect(reason).toContain(lines)
})

test('a question about many lines says how many it leaves out', () => {
  expect(inspectProgram('process.exit()\n'.repeat(50), 'javascript')!.display!.en).toMatch(/Line 6: \S+ \(and 44 more/)
})
