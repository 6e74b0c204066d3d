export {
  blobIdOf,
  blobIdsNow,
  entriesIn,
  entryAt,
  entryNow,
  forEach,
  haveSameBytes,
  namesIn,
  piecesOf,
  stampOf,
  where,
} from './disk.ts'
export { entriesNow, Listings, nearTheRoot, repositoryOf } from './folders.ts'
export { isRepository, Repository, repositoryFinder } from './git.ts'
export type { Commit, FileDifference, GitAccess, GitChange } from './git.ts'
export { branchOf, mergesStashEdits, worktreeAt } from './git-files.ts'
export { expand, placeOf, type Match } from './glob.ts'
export { exists, followLinks, isOnThisDisk, realPathOf } from './links.ts'
export { isFolder, readScript, readText } from './scripts.ts'
