export type {
  Effect,
  FileEffect,
  FileOperation,
  GitEffect,
  GitOperation,
  PathSet,
  RequestEffect,
  RunEffect,
  SignalEffect,
  SqlEffect,
  UnreadableEffect,
  UploadEffect,
} from './effects.ts'
export { fileEffect, mayTouch } from './path-sets.ts'
export { LimitError, LIMITS } from './limits.ts'
export { contentsOf, hasUnknown, isLiteral, PROCESSES, replaceUnknown, showMarks, SOME_NAME, UNKNOWN } from './marks.ts'
export { byName, Options, wordSet } from './programs/options.ts'
export { baseName, isWindowsPath, programName, resolvePath } from './paths.ts'
export { CmdletArgs } from './languages/pwsh/parameters.ts'
export { childrenOf, parseProgram, stringOf, type SyntaxNode } from './languages/inline/syntax.ts'
export { read } from './read.ts'
export { NEW_TERMINAL, readInput, withoutClientLines, type Terminal } from './terminal.ts'
export type { Dialect, Gap, Invocation, Language, Machine, Reading, Redirect, Shell, StartingPoint } from './types.ts'
export { hasWildcard, wildcard } from './wildcard.ts'
