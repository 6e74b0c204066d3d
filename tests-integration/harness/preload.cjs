// Runs in dsh before DSH does.
const { enableCompileCache, registerHooks } = require('node:module')
const { isSea } = require('node:sea')

// The commands that the agent runs must not load this file.
delete process.env.NODE_OPTIONS

enableCompileCache(`${__dirname}/../../.cache/compiled`)

// The wheel holds this package, but not where its web profile looks for it, so no workspace would open.
const PICKER = '@deepseek-ai/dsh-host-directory-picker'
const url = `file:///snapshot/node/node_modules/@deepseek-ai/dsh/node_modules/${PICKER}-browse/node_modules/${PICKER}/lib/index.js`
if (isSea() && process.argv.includes('web')) {
  registerHooks({
    resolve: (specifier, context, next) =>
      specifier === PICKER ? { url, format: 'module', shortCircuit: true } : next(specifier, context),
  })
}
