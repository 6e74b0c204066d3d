// What this project's own gates share. The published package does not export it.
export { cached } from '../cached.ts'
export { Options, wordSet } from '../shell/programs/options.ts'
export { isWithin, programName, resolvePath, upFrom } from '../shell/paths.ts'
export { childrenOf, parseProgram, stringOf, type SyntaxNode } from '../shell/languages/inline/syntax.ts'
export { NEW_TERMINAL, readInput, withoutClientLines, type Terminal } from '../shell/terminal.ts'
export { hasWildcard, wildcard } from '../shell/wildcard.ts'
export { counted, fromHome, inBoth, shellQuoted, WordedError } from '../text.ts'
