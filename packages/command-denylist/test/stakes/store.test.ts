import { spawn } from 'node:child_process'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { listCopies, restoreCopy } from '../../src/undo/index.ts'
import { undo } from '../../src/undo/command.ts'
import { makeCopy, tidy } from '../../src/undo/store.ts'

let root: string
const at = (path: string) => join(root, 'shop', path)
const dshHome = () => join(root, '.dsh')
const store = () => join(dshHome(), 'gates/undo')
const modeOf = (path: string) => fs.lstatSync(path).mode & 0o7777
const ids = async () => (await listCopies(dshHome())).map(({ id }) => id)

function write(path: string, content: string | Uint8Array, mode = 0o644) {
  fs.mkdirSync(join(at(path), '..'), { recursive: true })
  fs.writeFileSync(at(path), content, { mode })
}

function copy(paths: string[], { own = false, maxMb = 1, workspace = at('.') } = {}) {
  const request = { workspace, subject: 'rm', own, commands: [], paths: paths.map(at) }
  return makeCopy(dshHome(), request, { days: 7, maxMb })
}

beforeEach(() => void (root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'undo-')))))
afterEach(() => {
  vi.useRealTimers()
  fs.rmSync(root, { recursive: true })
})

describe('restoring', () => {
  it('brings back bytes, modes, times, links and folders', async () => {
    const bytes = Buffer.from(Array.from({ length: 100_000 }, (_, index) => index % 251))
    write('keys/a b\n.bin', bytes, 0o600)
    write('keys/run.sh', 'echo', 0o755)
    fs.utimesSync(at('keys/run.sh'), 1000, 1000)
    fs.mkdirSync(at('keys/empty'))
    fs.symlinkSync('../nowhere', at('keys/link'))
    fs.chmodSync(at('keys'), 0o710)
    const { id } = await copy(['keys/a b\n.bin', 'keys/run.sh', 'keys/link', 'keys/empty'])
    fs.rmSync(at('.'), { recursive: true })

    const { lines } = await restoreCopy(dshHome(), id)
    expect(lines[0]).toEqual({
      en: 'Restored keys/a b\\n.bin, keys/run.sh and keys/link.',
      zh: '已恢复 keys/a b\\n.bin、keys/run.sh、keys/link。',
    })
    expect(fs.readFileSync(at('keys/a b\n.bin')).equals(bytes)).toBe(true)
    expect(['keys/a b\n.bin', 'keys/run.sh', 'keys'].map(at).map(modeOf)).toEqual([0o600, 0o755, 0o710])
    expect(fs.statSync(at('keys/run.sh')).mtimeMs).toBe(1_000_000)
    expect(fs.readlinkSync(at('keys/link'))).toBe('../nowhere')
    expect(fs.readdirSync(at('keys/empty'))).toEqual([])
    expect((await listCopies(dshHome()))[0]!.restored).toBeDefined()
  })

  it('first copies what it replaces, and does nothing a second time', async () => {
    write('a', 'old')
    const { id } = await copy(['a'])
    write('a', 'new')
    const { replaced } = await restoreCopy(dshHome(), id)
    expect(fs.readFileSync(at('a'), 'utf8')).toBe('old')
    expect((await restoreCopy(dshHome(), id)).paths).toEqual([])
    await restoreCopy(dshHome(), replaced!)
    expect(fs.readFileSync(at('a'), 'utf8')).toBe('new')
  })

  it('replaces a link that took the place of a file, and leaves what it points to', async () => {
    write('a', 'mine')
    write('elsewhere', 'theirs')
    const { id } = await copy(['a'])
    fs.rmSync(at('a'))
    fs.symlinkSync('elsewhere', at('a'))
    await restoreCopy(dshHome(), id)
    expect([at('a'), at('elsewhere')].map((path) => fs.readFileSync(path, 'utf8'))).toEqual(['mine', 'theirs'])
  })

  it('changes nothing while a link stands in for a folder, and works once it is moved', async () => {
    write('src/deep/a', 'mine')
    write('b', 'mine')
    const { id } = await copy(['b', 'src/deep/a'])
    fs.rmSync(at('.'), { recursive: true })
    fs.mkdirSync(at('elsewhere/deep'), { recursive: true })
    fs.symlinkSync('elsewhere', at('src'))
    await expect(restoreCopy(dshHome(), id)).rejects.toThrow(`now at ${at('src')}. Move it away`)
    expect([fs.readdirSync(at('elsewhere/deep')), fs.existsSync(at('b'))]).toEqual([[], false])
    fs.rmSync(at('src'))
    expect((await restoreCopy(dshHome(), id)).paths).toHaveLength(2)
  })

  it('refuses a damaged copy, a later format and an unknown id', async () => {
    write('a', 'mine')
    const { id } = await copy(['a'])
    const folder = join(store(), fs.readdirSync(store())[0]!)
    fs.truncateSync(join(folder, '0'), 1)
    await expect(restoreCopy(dshHome(), id)).rejects.toThrow('is damaged')
    fs.writeFileSync(join(folder, 'copy.json'), '{"version":2}')
    await expect(restoreCopy(dshHome(), id)).rejects.toThrow('newer version')
    await expect(restoreCopy(dshHome(), '../x')).rejects.toThrow('There is no copy "../x"')
    expect(fs.readFileSync(at('a'), 'utf8')).toBe('mine')
  })

  it('takes `last` from this workspace only', async () => {
    write('a', 'mine')
    await copy(['a'], { workspace: '/other' })
    const place = { dshHome: dshHome(), command: 'undo', limit: 9, isHere: ({ workspace }) => workspace === at('.') }
    await expect(undo('last', place)).rejects.toThrow('no copy for this workspace')
    const { id } = await copy(['a'])
    fs.rmSync(at('a'))
    expect(await undo('last', place)).toMatchObject([{ en: 'Restored a.' }])
    expect((await undo('', place))[1]!.en).toMatch(new RegExp(`^${id} .*shop: a, from before: rm \\(restored\\)$`))
  })
})

describe('the store', () => {
  it('is private to the user', async () => {
    write('a', 'secret', 0o666)
    await copy(['a'])
    const inside = fs.readdirSync(store(), { recursive: true, encoding: 'utf8' }).map((path) => join(store(), path))
    expect([store(), ...inside].map((path) => modeOf(path) & 0o077)).toEqual([0, 0, 0, 0])
  })

  it('does not copy through a link', async () => {
    write('real/a', 'secret')
    fs.symlinkSync('real', at('link'))
    await expect(copy(['link/a'])).rejects.toThrow('is a link')
  })

  it('forgets a copy after its days', async () => {
    write('a', 'mine')
    await copy(['a'])
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 7 * 86_400_000 })
    expect(await ids()).toEqual([])
    await tidy(dshHome())
    expect(fs.readdirSync(store())).toEqual([])
  })

  it("makes room from the agent's own files first, and never from the user's work for their sake", async () => {
    write('a', Buffer.alloc(400_000))
    const first = await copy(['a'])
    await copy(['a'], { own: true })
    const second = await copy(['a'])
    expect(await ids()).toEqual([second.id, first.id])
    await expect(copy(['a'], { own: true })).rejects.toThrow('does not fit in the 1 MB')
    const third = await copy(['a'])
    expect(await ids()).toEqual([third.id, second.id])
  })

  it('keeps every copy of many that are made at once', async () => {
    write('a', 'mine')
    const made = await Promise.all(Array.from({ length: 20 }, () => copy(['a'])))
    expect((await ids()).toSorted()).toEqual(made.map(({ id }) => id).toSorted())
  })

  it('clears what a dead host left unfinished, but not what a live one is writing', async () => {
    const child = spawn(process.execPath, ['-e', ''])
    await once(child, 'exit')
    for (const pid of [child.pid, process.pid]) fs.mkdirSync(join(store(), `partial-${pid}-1`), { recursive: true })
    await tidy(dshHome())
    expect(fs.readdirSync(store())).toEqual([`partial-${process.pid}-1`])
  })
})
