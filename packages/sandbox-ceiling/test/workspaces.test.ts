import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, relative } from 'node:path'
import { followLinks } from '@dsh-gates/rules-core/facts'
import type { Session } from '@dsh-gates/rules-core/host'
import { afterAll, expect, test } from 'vitest'
import { Ceiling } from '../src/ceiling.ts'
import { FolderPattern, MAX_SEARCHED } from '../src/workspaces.ts'

const home = realpathSync(mkdtempSync(join(tmpdir(), 'ceiling (1) ')))
const host = { home, realPath: (path: string) => followLinks(path) }
const at = (path: string) => join(home, path)
const make = (...folders: string[]) => folders.forEach((folder) => mkdirSync(at(folder), { recursive: true }))
afterAll(() => rmSync(home, { recursive: true }), 120_000)

make('prod/api', 'production', 'clients/a/live', 'clients/b/src', 'app/node_modules/x/live', 'disk/shop')
make('[old] site/www', 'backup+(2)/db', '{a,b}', 'team1')
symlinkSync(at('disk'), at('linked'))
symlinkSync(at('prod'), at('app/to-prod'))

test.each([
  ['~/prod/**', 'prod/api', true],
  ['~/prod', 'production', false],
  ['~/prod/**', 'app/to-prod', true],
  ['~/linked/*', 'disk/shop', true],
  ['~/[old] site', '[old] site/www', true],
  ['~/[old] site/*', '[old] site/www', true],
  ['~/backup+(2)/**', 'backup+(2)', true],
  ['~/{a,b}', '{a,b}', true],
  ['~/{prod,[old] site}', '[old] site', true],
  ['~/team[0-9]', 'team1', true],
  ['**/live', 'clients/a/live', true],
])('%s covers %s: %s', (glob, folder, covers) => {
  expect(new FolderPattern(glob, host).covers(at(folder))).toBe(covers)
})

test.each([
  ['~/prod/**', '', 'prod'],
  ['~/prod/', '', 'prod'],
  ['~/prod/**', 'production', undefined],
  ['~/prod/**', 'app', undefined],
  ['~/missing/**', '', undefined],
  ['~/linked/*', 'disk', 'disk/shop'],
  ['~/clients/*/live', '', 'clients/a/live'],
  ['~/clients/*/live', 'clients/a', 'clients/a/live'],
  ['~/clients/*/live', 'clients/b', undefined],
  ['**/live/**', 'clients', 'clients/a/live'],
  ['**/live', 'app', undefined],
  ['~/[old] site/**', '', '[old] site'],
  ['~/team[0-9]', '', 'team1'],
  ['~/{clients/a,nothing}/live', '', 'clients/a/live'],
])('%s inside "%s" is %s', (glob, folder, expected) => {
  const found = new FolderPattern(glob, host).findInside(at(folder)) as { folder: string } | undefined
  expect(found && relative(home, found.folder)).toBe(expected)
})

const ceilingFor = (path: string) =>
  new Ceiling({ session: 'workspace-write', subagent: 'read-only', workspaces: [{ path, session: 'read-only' }] }, host)
const sessionIn = (folder: string, ...more: string[]) =>
  ({ workspace: at(folder), extraFolders: more.map(at) }) as unknown as Session

test('a capped folder that was added to the workspace, or made later, counts too', () => {
  const ceiling = ceilingFor('~/prod/**')
  expect(ceiling.capsOf(sessionIn('app')).session).toBe('workspace-write')
  expect(ceiling.capsOf(sessionIn('app', 'prod/api')).session).toBe('read-only')

  const later = ceilingFor('~/app/later')
  expect(later.capsOf(sessionIn('app')).session).toBe('workspace-write')
  make('app/later')
  later.forgetFolders()
  expect(later.capsOf(sessionIn('app')).session).toBe('read-only')
})

test('a workspace that is too large to search takes the cap, and says so', () => {
  for (let index = 0; index < MAX_SEARCHED; index++) make(`large/${index}`)
  const { mode, display } = ceilingFor('**/secret').explain(sessionIn('large'), 'session')
  expect([mode, display.en]).toEqual(['read-only', expect.stringContaining('too many to search for **/secret')])
  expect(ceilingFor('~/*/secret').capsOf(sessionIn('large')).session).toBe('workspace-write')
})
