export { restoreCopy } from './restore.ts'
export { listCopies, type Copy } from './store.ts'
