import { buildGate } from '../../tsdown.base.ts'

export default buildGate({ index: 'src/index.ts' })
