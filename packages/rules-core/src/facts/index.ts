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
} from './disk.ts'
export { branchOf, entriesNow, fewFilesBelow, Listings, nearTheRoot, repositoryOf } from './folders.ts'
export { isRepository, Repository, type Commit, type FileDifference, type GitAccess, type GitChange } from './git.ts'
export { worktreeAt } from './git-files.ts'
export { expand, placeOf, type Match } from './glob.ts'
export { exists, followLinks, isOnThisDisk, realPathOf } from './links.ts'
export { isFolder, readScript, readText } from './scripts.ts'
