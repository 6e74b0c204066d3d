export type * from './gate.ts'
export type { ConfigProblem } from './config/problem.ts'
export { defineGate, type CommonConfig, type GateDefinition, type GatePlugin } from './mount.ts'
