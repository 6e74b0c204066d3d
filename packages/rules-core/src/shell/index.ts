export type {
  Effect,
  FileEffect,
  FileOperation,
  GitCommand,
  GitEffect,
  GitOperation,
  MayReplaceEffect,
  PathSet,
  RequestEffect,
  RunEffect,
  SignalEffect,
  SqlEffect,
  UnreadableEffect,
  UploadEffect,
} from './effects.ts'
export { fileEffect, mayTouch } from './path-sets.ts'
export { read } from './read.ts'
export type {
  Dialect,
  Gap,
  Invocation,
  Language,
  Machine,
  Reading,
  Redirect,
  Shell,
  StartingPoint,
  Unknown,
} from './types.ts'
