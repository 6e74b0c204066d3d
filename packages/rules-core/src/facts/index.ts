export { followLinks, isOnThisDisk } from './links.ts'
export { blobIdOf, entryAt, entryNow, forEach, haveSameBytes, namesIn, piecesOf } from './disk.ts'
