export { followLinks, isOnThisDisk } from './links.ts'
