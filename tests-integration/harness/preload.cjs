// The wheel holds this package, but not where its web profile looks for it, so no workspace would open.
// Loaded with `NODE_OPTIONS=--require`, since a plugin would come too late.
const { registerHooks } = require('node:module')

const PICKER = '@deepseek-ai/dsh-host-directory-picker'
const url = `file:///snapshot/node/node_modules/@deepseek-ai/dsh/node_modules/${PICKER}-browse/node_modules/${PICKER}/lib/index.js`

registerHooks({
  resolve: (specifier, context, next) =>
    specifier === PICKER ? { url, format: 'module', shortCircuit: true } : next(specifier, context),
})

// The commands that the agent runs must not load this file.
delete process.env.NODE_OPTIONS
