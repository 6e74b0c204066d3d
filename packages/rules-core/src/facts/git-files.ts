// What git's own files say plainly, read with no process. Each answer gives way to git wherever it is in doubt.
import { resolvePath } from '../shell/paths.ts'
import { userGitConfigs } from '../shell/programs/git-aliases.ts'
import { readScript } from './scripts.ts'

export interface Head {
  /** Such as `refs/heads/main`, or `HEAD` if it is on no branch. */
  readonly ref: string
  readonly id: string
}

const ID = /^[\da-f]{40,64}$/m
const ENTRY_BYTES = 62
const SUBMODULE_MODE = 0o160000
/** Any greater value of an entry's flags says more than the length of its name. */
const MAX_PLAIN_FLAGS = 0xffe

/** In a worktree or a submodule, `.git` is a file that names the folder. */
export function gitFolderAt(dotGit: string): string {
  return resolvePath(/^gitdir: (.*)/.exec(readScript(dotGit) ?? '')?.[1] ?? dotGit, resolvePath('..', dotGit))
}

/** The folder with the refs, which a worktree shares with its repository. */
function sharedFolderOf(gitFolder: string): string {
  return resolvePath(readScript(`${gitFolder}/commondir`)?.trim() ?? '.', gitFolder)
}

const refIn = (gitFolder: string): string => /^ref: (.*)/.exec(readScript(`${gitFolder}/HEAD`) ?? '')?.[1] ?? 'HEAD'

export function headOf(gitFolder: string): Head | undefined {
  const ref = refIn(gitFolder)
  const id = ref === 'HEAD' ? ID.exec(readScript(`${gitFolder}/HEAD`) ?? '')?.[0] : commitOf(ref, gitFolder)
  return id === undefined ? undefined : { ref, id }
}

/** The branch that is checked out, even if it has no commit yet. */
export function branchOf(dotGit: string): string | undefined {
  return /^refs\/heads\/(.*)/.exec(refIn(gitFolderAt(dotGit)))?.[1]
}

/** With `merge.autoStash`, a merge takes the edits away and puts them back, and does not stop at them. */
export function mergesStashEdits(top: string, home: string): boolean {
  const configs = [`${sharedFolderOf(gitFolderAt(`${top}/.git`))}/config`, ...userGitConfigs(home)]
  return configs.some((path) => /\[merge\][^[]*autostash/i.test(readScript(path) ?? ''))
}

/** For a folder that `git worktree add` has made: the repository's own git folder, and what is checked out here. */
export function worktreeAt(top: string): (Head & { readonly shared: string }) | undefined {
  const own = gitFolderAt(`${top}/.git`)
  const [head, shared] = [headOf(own), sharedFolderOf(own)]
  return head && shared !== own ? { ...head, shared } : undefined
}

/** `ref` is a full name. */
export function commitOf(ref: string, gitFolder: string): string | undefined {
  const shared = sharedFolderOf(gitFolder)
  const loose = readScript(`${shared}/${ref}`)
  if (loose !== undefined) return ID.exec(loose)?.[0]
  const packed = readScript(`${shared}/packed-refs`) ?? ''
  const end = packed.indexOf(` ${ref}\n`)
  return end < 0 ? undefined : packed.slice(packed.lastIndexOf('\n', end) + 1, end)
}

/** Whether an index has the usual form and only ordinary files: no submodule, and none that git is told to overlook. */
export function isPlainIndex(index: Buffer): boolean {
  if (index.toString('latin1', 0, 8) !== 'DIRC\0\0\0\x02') return false
  const view = new DataView(index.buffer, index.byteOffset, index.length)
  let at = 12
  for (let left = view.getUint32(8); left > 0; left--) {
    if (at + ENTRY_BYTES > index.length || view.getUint32(at + 24) === SUBMODULE_MODE) return false
    const nameLength = view.getUint16(at + ENTRY_BYTES - 2)
    if (nameLength > MAX_PLAIN_FLAGS || index[at + ENTRY_BYTES + nameLength] !== 0) return false
    at += (ENTRY_BYTES + nameLength + 8) & ~7
  }
  // The extension `link` follows the entries if more of them are in another file.
  return !index.includes('link\0', at)
}
