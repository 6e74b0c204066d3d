export { restoreCopy, type Restored } from './restore.ts'
export { listCopies, type Copy } from './store.ts'
