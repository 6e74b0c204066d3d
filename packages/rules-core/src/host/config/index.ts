// DSH's config files, for programs that run with no DSH around them.
export { DSH_CONFIG_NAMES, isDshNote, PATCH_FILE } from './names.ts'
export { readPatchFile } from './patch-file.ts'
export { located, problemAt, type ConfigProblem } from './problem.ts'
export { expressionsIn, isOff, savedConfig, withoutComputed, type SavedConfig } from './saved.ts'
export { parseYaml, problemOf } from './yaml.ts'
export { dshHome, profileNames } from './paths.ts'
export { trialStart, type RunDsh, type StartedGate } from './trial-start.ts'
