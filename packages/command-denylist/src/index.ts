export { ConfigError, type Verdict } from '@dsh-gates/rules-core'
export type { DenylistConfig, UserRule } from './config/schema.ts'
export type { Context } from './engine/context.ts'
export {
  createDenylist,
  type Assessed,
  type Denylist,
  type DenylistOptions,
  type InputState,
  type Judgement,
} from './denylist.ts'
