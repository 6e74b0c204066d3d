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
export { isRepository, Repository, type Commit, type FileDifference, type GitAccess, type GitChange } from './git.ts'
export { expand, placeOf, type Match } from './glob.ts'
export { exists, followLinks, isOnThisDisk, realPathOf } from './links.ts'
export { isFolder, readScript } from './scripts.ts'
