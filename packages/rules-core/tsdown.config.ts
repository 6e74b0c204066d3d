import { build } from '../../tsdown.base.ts'

export default build({
  index: 'src/index.ts',
  shell: 'src/shell/index.ts',
  facts: 'src/facts/index.ts',
  internal: 'src/internal/index.ts',
  host: 'src/host/index.ts',
  testing: 'src/testing/index.ts',
  'host-config': 'src/host/config/index.ts',
})
