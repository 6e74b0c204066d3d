import { build } from '../../tsdown.base.ts'

// The other folders with an `index.ts` serve only this project's gates, which are built from the source.
export default build({
  index: 'src/index.ts',
  shell: 'src/shell/index.ts',
  host: 'src/host/index.ts',
  testing: 'src/testing/index.ts',
})
