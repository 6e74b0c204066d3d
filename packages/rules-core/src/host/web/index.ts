// What the bundle's banner and page use of the host.
export { patchFiles } from '../config/paths.ts'
export { configSource } from '../config/problems.ts'
export { Control, type ShownDecision } from '../control/control.ts'
export type { Status } from '../control/status.ts'
export type { LoggedFinding } from '../decisions/log.ts'
export type { DshContext } from '../dsh/types.ts'
export { editableRow, editRow, serve, workspacesOf } from '../dsh/web.ts'
export { hubOf } from '../shared-hub.ts'
